// A function's instructions as the decoder runs them. Each has a handler, which ends in a jump to the next one's.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "reel/format/arithmetic.h"

namespace reel::replay {

class Machine;
struct Event;
struct Step;

/// The instruction of the same index, but that
/// - offsets into a record count from its end, and a Step has its number in the program,
/// - jumps are relative, and pass over other jumps; a Branch whose byte is 1 goes on as far as `to` says.
struct Action : format::Instruction {
  /// The arguments are the state that stays in registers. Returns false when decoding is over.
  using Handler = bool (*)(const Action* action, std::uint64_t* slots, const char* next, Event* event, Step* step,
                           Machine& machine);
  mutable Handler run = nullptr;  // a breakpoint replaces it for a while
  format::Width width = format::widthOf(type);
  std::uint64_t size = sizeOf(type);
};

/// `code` is valid. If a loop in it has no record, all handlers report the damage.
std::vector<Action> actionsFor(std::span<const format::Instruction> code, std::uint32_t firstSite);

/// One that runs the first of the instructions, and as many of the next as it can.
Action::Handler handlerFor(std::span<const format::Instruction> run);
Action::Handler endlessLoopHandler();
/// One that runs all instructions from here on singly, and notes each slot that they set.
Action::Handler tracingHandler();

constexpr bool setsSlot(format::Op op) {
  using format::Op;
  return (op >= Op::Const && op <= Op::Load && op != Op::Pass) || op == Op::Locate;
}

}  // namespace reel::replay
