// The records of C++ functions. Each has a tag, so the decoder stays as it is while a call is under way.
#include <algorithm>
#include <utility>

#include "decode/machine.h"

namespace reel::replay {

using format::kNoVariable;
using format::Tag;

inline std::uint64_t Machine::takeNumber(unsigned bytes) {
  std::uint64_t number = 0;
  std::memcpy(&number, skip(bytes), sizeof number);  // the records are padded
  return number & (((std::uint64_t{1} << 4 * bytes) << 4 * bytes) - 1);
}

inline Machine::Frame& Machine::cxxFrame() {
  if (frames_.empty() || !frames_.back().function->actions.empty()) throw Damaged("a record has no frame");
  return frames_.back();
}

void Machine::beginCxxFrame(Frame& frame, bool isNew) {
  const format::Function& table = *frame.function->table;
  const unsigned words = isNew ? table.entrySlots : 0;
  const char* entry = skip(words * sizeof(std::uint64_t));
  for (unsigned slot = 0; slot < table.frameSlots; ++slot) {
    const bool isGiven = slot - 1 < words;
    slots_[frame.base + slot] =
        isGiven ? dataOf(entry + (slot - 1) * sizeof(std::uint64_t), sizeof(std::uint64_t)) : format::kPoison;
  }
  frame.scope = table.sites.front().scope;
  isInCall_ = true;
}

void Machine::leaveCxx() {
  Frame& frame = cxxFrame();
  if (frame.function->hasObjects) enterScope(frame, kNoVariable);
  leave(slots_[frame.base + format::kResultSlot] != format::kPoison ? format::kResultSlot : format::kNoSlot);
}

// No record tells of the end of a scope, but the next step is outside it.
void Machine::enterScope(Frame& frame, std::int32_t scope) {
  const auto& variables = frame.function->table->variables;
  for (std::int32_t inner = std::exchange(frame.scope, scope);
       inner > scope || (inner != scope && inner != kNoVariable);) {
    if (inner < scope) {
      scope = variables[scope].outer;
      continue;
    }
    const std::uint32_t slot = frame.base + variables[inner].place;
    if (variables[inner].storage == format::Storage::Object && isKnown(slots_[slot])) {
      emit(EventKind::Release, slots_[slot], slots_[slot + 1]);
      slots_[slot] = format::kPoison;
    }
    inner = variables[inner].outer;
  }
}

inline void Machine::stepCxx(std::uint64_t site) {
  Frame& frame = cxxFrame();
  const Function& function = *frame.function;
  if (site >= function.entryCounter - function.firstSite) throw Damaged("a step has no site");
  if (function.hasObjects && frame.scope != function.table->sites[site].scope)
    enterScope(frame, function.table->sites[site].scope);
  if (inFlight_ == InFlight::Call) inFlight_ = InFlight::Record;
  beginStep(frame, site);
}

void Machine::declareCxx() {
  const auto record = take<format::DeclareRecord>();
  Frame& frame = cxxFrame();
  const auto& variables = frame.function->table->variables;
  if (record.variable >= variables.size() || variables[record.variable].storage != format::Storage::Object)
    throw Damaged("a declaration has no variable");
  // Parameters are all in scope from the start.
  if (record.variable >= frame.function->table->parameterCount) {
    enterScope(frame, variables[record.variable].outer);
    frame.scope = record.variable;
  }
  const auto slot = static_cast<format::Slot>(variables[record.variable].place);
  setSlot(frame, slot, record.address);
  setSlot(frame, static_cast<format::Slot>(slot + 1), record.size);
  emit(EventKind::Declare, record.address, record.size);
}

[[gnu::always_inline]] inline void Machine::readShortRecord(std::uint8_t tag) {
  if (tag >= format::kStepTag) return stepCxx(tag - format::kStepTag);
  if (tag < format::kShortRangeTag) {
    const Frame& frame = cxxFrame();
    const std::uint64_t slot = takeNumber(2);
    const unsigned bytes = tag - format::kSetTag;
    if (slot >= frame.function->frameSlots || bytes > sizeof(std::uint64_t)) throw Damaged("a value has no slot");
    return setSlot(frame, static_cast<format::Slot>(slot), takeNumber(bytes));
  }
  if (tag >= format::kReturnTag && tag < format::kLoadTag) {
    slots_[cxxFrame().base + format::kResultSlot] = takeNumber(tag - format::kReturnTag);
    return leaveCxx();
  }
  const std::uint64_t address = takeNumber(format::kShortAddressBytes);
  if (tag < format::kLoadTag) return addRange({static_cast<Tag>(tag - format::kShortRangeTag), address, takeNumber(1)});
  const unsigned size = tag % sizeof(std::uint64_t) + 1;
  emit(tag < format::kStoreTag ? EventKind::Read : EventKind::Write, address, size, takeNumber(size));
}

void Machine::readShortRecords() {
  do {
    readShortRecord(static_cast<std::uint8_t>(*next_++));
  } while (next_ < pause_ && static_cast<std::uint8_t>(*next_) >= format::kSetTag && !isStopped_);
}

void Machine::readCxxRecord(Tag tag) {
  if (tag == Tag::Declare) return declareCxx();
  ++next_;
  if (tag == Tag::Step) return stepCxx(takeNumber(sizeof(std::uint32_t)));
  if (tag == Tag::Writing) {
    writingAt_ = next_;
  } else if (tag == Tag::Skipped) {
    const Function* function = program_.functionWithId(takeNumber(3));
    if (function != nullptr) note({.kind = Act::Kind::Skip, .name = &function->table->name});
  } else if (tag == Tag::Unrecorded) {
    const auto reach =
        static_cast<Reach>(std::min<std::uint64_t>(takeNumber(1), static_cast<std::uint64_t>(Reach::Anything)));
    emit(EventKind::Unrecorded, 0, 0,
         static_cast<std::uint64_t>(reach >= Reach::Foreign ? program_.widened(reach) : reach));
  } else {
    leaveCxx();
  }
}

}  // namespace reel::replay
