// The decoder inside a function. This loop sets the speed of every query, so it keeps its state in local variables.
#include <algorithm>

#include "decode/machine.h"
#include "reel/format/arithmetic.h"

namespace reel::replay {

using format::Instruction;
using format::kNoSlot;
using format::Op;

namespace {

std::uint64_t bitsAt(const char* bytes, format::Scalar type) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, bytes, sizeof bits);
  return format::convert(bits, type);
}

std::uint64_t truncated(std::uint64_t bits, format::Scalar type) {
  return format::convert(bits, format::scalarOf(sizeOf(type), false));
}

bool writesBeforeNextRecord(const Instruction* next) {
  while (next->op != Op::Step && next->op != Op::Record && next->op < Op::Jump) {
    if (next->op == Op::Store || next->op == Op::StoreBlock || next->op == Op::Clobber) return true;
    ++next;
  }
  return false;
}

/// The slots of one frame.
struct Registers {
  std::uint64_t* values;
  SlotState* states;

  [[nodiscard]] bool isKnown(format::Slot slot) const { return states[slot] == SlotState::Known; }
  [[nodiscard]] bool hasB(const Instruction& in) const { return in.b == kNoSlot || isKnown(in.b); }
  [[nodiscard]] std::uint64_t b(const Instruction& in) const { return in.b == kNoSlot ? in.imm : values[in.b]; }
  void set(format::Slot slot, std::uint64_t value, bool isDefined = true) const {
    values[slot] = value;
    states[slot] = isDefined ? SlotState::Known : SlotState::Undefined;
  }
  template <Op Operation>
  [[gnu::always_inline]] void compute(const Instruction& in) const {
    const format::Computed result = format::compute(Operation, in.type, values[in.a], b(in));
    set(in.to, result.bits, !result.undefined && isKnown(in.a) && hasB(in));
  }
};

}  // namespace

bool Machine::locateThreadLocal(const Function& function, std::uint32_t global, std::uint64_t& address) {
  const format::ModuleTable& table = *function.module->table;
  const format::AddressEntry* entry = program_.threadLocal(*function.module, global, chunk_.thread);
  address = entry != nullptr ? entry->address : 0;
  if (entry == nullptr) return false;
  if (entry->stream == chunk_.stream && entry->sequence == chunk_.sequence &&
      std::ranges::find(announced_, entry) == announced_.end()) {
    announced_.push_back(entry);
    const std::uint32_t before = out_.events.size();
    const std::uint64_t size = table.types[table.globals[global].type].size;
    emit(table.globals[global].isDefined ? EventKind::Declare : EventKind::Lend, address, size);
    emit(EventKind::Clobber, address, size);
    emitBytes(EventKind::Provide, address, entry->firstBytes.size(), entry->firstBytes.data());
    // It had that value when its step began.
    if (stepCount() > out_.cuts.back().step) {
      std::uint32_t& first = out_.steps.back().event;
      std::rotate(out_.events.begin() + first, out_.events.begin() + before, out_.events.end());
      first += out_.events.size() - before;
    }
  }
  return true;
}

bool Machine::runInstructions() {
  Frame& frame = frames_.back();
  const Function& function = *frame.function;
  const Instruction* const code = function.code.data();
  const Registers slots{&values_[frame.base], &states_[frame.base]};
  const std::uint32_t frameDepth = depth();
  const char* record = next_;
  std::uint32_t site = function.firstSite + frame.site;
  // No function jumps this often without a record, unless its table is damaged.
  std::size_t jumpsLeft = function.code.size();

  const auto access = [&](EventKind kind, std::uint64_t address, std::uint64_t size, std::uint64_t data) {
    out_.events.push_back({address, size, data, site, kind});
  };
  const auto writeAnywhere = [&] { access(EventKind::Unrecorded, 0, 0, static_cast<std::uint64_t>(Reach::Anything)); };
  const auto openRecord = [&](std::size_t size) {
    if (size == 0) return true;
    if (next_ + size > pause_ && !takeInterrupts(size)) return false;
    record = next_;
    next_ += size;
    jumpsLeft = function.code.size();
    return true;
  };
  const auto compare = [&](format::Slot slot, std::uint64_t derived, std::uint64_t recorded) {
    if (!slots.isKnown(slot)) return;
    ++out_.audited;
    if (derived != recorded) access(EventKind::Mismatch, derived, 0, recorded);
  };
  const auto jump = [&](const Instruction* target) {
    if (jumpsLeft-- == 0) throw Damaged("a loop has no record");
    return target;
  };

  for (const Instruction* next = frame.next;;) {
    const Instruction& in = *next++;
    switch (in.op) {
      case Op::Step:
        frame.site = in.imm;
        site = function.firstSite + in.imm;
        if (stepCount() == options_.stopAtStep) return isStopped_ = true, false;
        out_.steps.push_back({site, static_cast<std::uint32_t>(out_.events.size()), frameDepth});
        [[fallthrough]];
      case Op::Record:
        if (openRecord(in.b)) break;
        // The program lives on, and the step that it left may have made its writes.
        if (!isStopped_ && chunk_.ending >= format::ChunkEnding::Abandoned && writesBeforeNextRecord(next))
          writeAnywhere();
        return false;
      case Op::Const: slots.set(in.to, in.imm); break;
      case Op::Global: {
        std::uint64_t address = 0;
        const bool isKnown = locateThreadLocal(function, in.imm, address);
        slots.set(in.to, address, isKnown);
        break;
      }
      case Op::Move: slots.set(in.to, format::convert(slots.values[in.a], in.type), slots.isKnown(in.a)); break;
      case Op::Take: slots.set(in.to, bitsAt(record + in.b, in.type)); break;
      case Op::Poison: slots.states[in.to] = SlotState::Uninitialised; break;
      case Op::Pass:
        passedValues_[in.to] = slots.b(in);
        passedStates_[in.to] = slots.hasB(in) ? SlotState::Known : SlotState::Undefined;
        break;
      case Op::Passed: slots.set(in.to, passedValues_[in.imm], passedStates_[in.imm] == SlotState::Known); break;
      case Op::Add: slots.compute<Op::Add>(in); break;
      case Op::Sub: slots.compute<Op::Sub>(in); break;
      case Op::Mul: slots.compute<Op::Mul>(in); break;
      case Op::Div: slots.compute<Op::Div>(in); break;
      case Op::Rem: slots.compute<Op::Rem>(in); break;
      case Op::And: slots.compute<Op::And>(in); break;
      case Op::Or: slots.compute<Op::Or>(in); break;
      case Op::Xor: slots.compute<Op::Xor>(in); break;
      case Op::Shl: slots.compute<Op::Shl>(in); break;
      case Op::Shr: slots.compute<Op::Shr>(in); break;
      case Op::Eq: slots.compute<Op::Eq>(in); break;
      case Op::Ne: slots.compute<Op::Ne>(in); break;
      case Op::Lt: slots.compute<Op::Lt>(in); break;
      case Op::Le: slots.compute<Op::Le>(in); break;
      case Op::Gt: slots.compute<Op::Gt>(in); break;
      case Op::Ge: slots.compute<Op::Ge>(in); break;
      case Op::Index:
        slots.set(in.to, slots.values[in.a] + slots.values[in.b] * in.imm, slots.isKnown(in.a) && slots.isKnown(in.b));
        break;
      case Op::Load: {
        const std::uint64_t bits = bitsAt(record + in.b, in.type);
        if (slots.isKnown(in.a)) access(EventKind::Read, slots.values[in.a] + in.imm, sizeOf(in.type), bits);
        slots.set(in.to, bits);
        break;
      }
      case Op::Store:
        if (!slots.isKnown(in.a)) {
          writeAnywhere();
          break;
        }
        access(slots.isKnown(in.b) ? EventKind::Write : EventKind::Undefine, slots.values[in.a] + in.imm,
               sizeOf(in.type), slots.values[in.b]);
        break;
      case Op::LoadBlock:
      case Op::StoreBlock:
        if (slots.isKnown(in.a)) {
          emitBytes(in.op == Op::LoadBlock ? EventKind::Read : EventKind::Write, slots.values[in.a] + in.imm, in.to,
                    record + in.b);
        } else if (in.op == Op::StoreBlock) {
          writeAnywhere();
        }
        break;
      case Op::Clobber:
      case Op::Declare:
      case Op::Release:
        if (slots.isKnown(in.a) && slots.hasB(in)) {
          const EventKind kind = in.op == Op::Clobber   ? EventKind::Clobber
                                 : in.op == Op::Declare ? EventKind::Declare
                                                        : EventKind::Release;
          access(kind, slots.values[in.a], slots.b(in), 0);
        } else if (in.op != Op::Release) {
          writeAnywhere();
        }
        break;
      case Op::Locate:
        if (!slots.isKnown(in.to)) access(EventKind::Declare, slots.values[in.a], slots.b(in), 0);
        slots.set(in.to, slots.values[in.a]);
        break;
      case Op::Audit:
        compare(in.a, truncated(slots.values[in.a], in.type), truncated(bitsAt(record + in.b, in.type), in.type));
        break;
      case Op::Jump: next = jump(code + in.imm); break;
      case Op::Branch:
        if (static_cast<unsigned char>(record[in.b]) > 1) throw Damaged("a branch has no outcome");
        if (in.a != kNoSlot) compare(in.a, slots.values[in.a] != 0 ? 1 : 0, record[in.b]);
        if (record[in.b] == 0) next = jump(code + in.imm);
        break;
      case Op::Dispatch: {
        if (next_ == end_) return takeInterrupts(1);
        const std::uint64_t target = bitsAt(next_, in.type);
        if (target >= static_cast<std::uint64_t>(in.imm)) throw Damaged("a jump has no target");
        next += target;
        break;
      }
      case Op::Check:
        frame.site = in.imm;
        if (next_ == end_ && chunk_.ending == format::ChunkEnding::AtCheck && chunk_.endSite == in.imm)
          return takeInterrupts(0), false;
        break;
      case Op::Call:
        frame.next = next;
        beginCall(frame, in);
        return true;
      case Op::Return: leave(in.a); return true;
    }
  }
}

}  // namespace reel::replay
