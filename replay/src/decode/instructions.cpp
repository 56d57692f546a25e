// The decoder inside a function of C: the way into its handlers, and the rare paths that they leave to it.
#include <algorithm>

#include "decode/machine.h"

namespace reel::replay {

using format::Op;

namespace {

/// Handlers come back after so many, lest the stack grow where their jumps are compiled as calls.
constexpr std::size_t kMostStepsAtOnce = 1024;

bool writesBeforeNextRecord(const Action* next) {
  while (next->op != Op::Step && next->op != Op::Record && next->op < Op::Jump) {
    if (next->op == Op::Store || next->op == Op::StoreBlock || next->op == Op::Clobber) return true;
    ++next;
  }
  return false;
}

}  // namespace

std::uint64_t Machine::locateThreadLocal(const Function& function, std::uint32_t global) {
  const format::ModuleTable& table = *function.module->table;
  const format::AddressEntry* entry = program_.threadLocal(*function.module, global, chunk_.thread);
  if (entry == nullptr) return kUndefined;
  const std::uint64_t address = entry->address;
  if (entry->stream == chunk_.stream && entry->sequence == chunk_.sequence &&
      std::ranges::find(announced_, entry) == announced_.end()) {
    announced_.push_back(entry);
    const std::uint32_t before = out_.events.size();
    const std::uint64_t size = table.types[table.globals[global].type].size;
    emit(table.globals[global].isDefined ? EventKind::Declare : EventKind::Lend, address, size);
    emit(EventKind::Clobber, address, size);
    std::uint64_t data = reinterpret_cast<std::uintptr_t>(entry->firstBytes.data());
    if (entry->firstBytes.size() <= sizeof data) std::memcpy(&data, entry->firstBytes.data(), entry->firstBytes.size());
    emit(EventKind::Provide, address, entry->firstBytes.size(), data);
    // It had that value when its step began.
    if (stepCount() > out_.cuts.back().step) {
      std::uint32_t& first = out_.steps.back().event;
      std::rotate(out_.events.begin() + first, out_.events.begin() + before, out_.events.end());
      first += out_.events.size() - before;
    }
  }
  return address;
}

bool Machine::runInstructions() {
  const Frame& frame = frames_.back();
  out_.events.makeRoom();
  firstEvent_ = out_.events.begin();
  eventLimit_ = out_.events.limit();
  const std::size_t room = out_.steps.limit() - out_.steps.end();
  stepLimit_ = out_.steps.end() + std::min({room, kMostStepsAtOnce, std::size_t{options_.stopAtStep - stepCount()}});
  callLimit_ = options_.acts == nullptr ? pause_ : next_;
  site_ = frame.function->firstSite + frame.site;
  depth_ = depth();
  const bool isTraced = options_.acts != nullptr && options_.acts->hasSets && frame.next->run != endlessLoopHandler();
  return (isTraced ? tracingHandler() : frame.next->run)(frame.next, &slots_[frame.base], next_, out_.events.end(),
                                                         out_.steps.end(), *this);
}

bool Machine::leaveHandlers(const Action* action, std::uint64_t* /*slots*/, const char* next, Event* event, Step* step,
                            Machine& machine) {
  Frame& frame = machine.frames_.back();
  frame.next = action + 1;
  frame.site = machine.site_ - frame.function->firstSite;
  machine.next_ = next;
  machine.out_.events.setEnd(event);
  machine.out_.steps.setEnd(step);
  return machine.runSlowly(frame, *action);
}

bool Machine::runSlowly(Frame& frame, const Action& in) {
  switch (in.op) {
    case Op::Step:
      if (!beginStep(frame, in.imm - frame.function->firstSite)) return false;
      [[fallthrough]];
    case Op::Record:
      if (in.b == 0 || next_ + in.b <= pause_ || takeInterrupts(in.b)) return next_ += in.b, true;
      // The program lives on, and the step that it left may have made its writes.
      if (!isStopped_ && chunk_.ending >= format::ChunkEnding::Abandoned && writesBeforeNextRecord(frame.next))
        emit(EventKind::Unrecorded, 0, 0, static_cast<std::uint64_t>(Reach::Anything));
      return false;
    case Op::Global: setSlot(frame, in.to, locateThreadLocal(*frame.function, in.imm)); return true;
    case Op::Dispatch:
      if (next_ != end_) throw Damaged("a jump has no target");
      return takeInterrupts(1);
    case Op::Check:
      frame.site = in.imm;
      if (chunk_.ending == format::ChunkEnding::AtCheck && chunk_.endSite == in.imm) return takeInterrupts(0), false;
      return true;
    case Op::Call: beginCall(frame, in.imm); return true;
    case Op::Return: leave(in.a); return true;
    default:
      if (!out_.events.isFull()) throw Damaged("a branch has no outcome");
      frame.next = &in;  // once more, with room for its event
      return true;
  }
}

}  // namespace reel::replay
