// The records of C++ functions. Each has a tag, so the decoder stays as it is while a call is under way.
#include <algorithm>
#include <utility>

#include "decode/machine.h"

namespace reel::replay {

using format::kNoVariable;
using format::Tag;

std::uint64_t Machine::takeNumber(unsigned bytes) {
  std::uint64_t number = 0;
  std::memcpy(&number, skip(bytes), sizeof number);  // the records are padded
  return bytes == sizeof number ? number : number & ((std::uint64_t{1} << 8 * bytes) - 1);
}

Machine::Frame& Machine::cxxFrame() {
  if (frames_.empty() || !frames_.back().function->table->isTagged()) throw Damaged("a record has no frame");
  return frames_.back();
}

void Machine::beginCxxFrame(Frame& frame, bool isNew) {
  std::fill_n(&states_[frame.base], frame.function->table->frameSlots, SlotState::Uninitialised);
  frame.scope = frame.function->table->sites.front().scope;
  for (unsigned slot = 1; isNew && slot <= frame.function->table->entrySlots; ++slot)
    setCxx(frame, slot, take<std::uint64_t>());
  isInCall_ = true;
}

void Machine::setCxx(const Frame& frame, std::uint64_t slot, std::uint64_t value) {
  values_[frame.base + slot] = value;
  states_[frame.base + slot] = value == format::kPoison ? SlotState::Uninitialised : SlotState::Known;
}

void Machine::leaveCxx() {
  Frame& frame = cxxFrame();
  enterScope(frame, kNoVariable);
  leave(states_[frame.base + format::kResultSlot] == SlotState::Known ? format::kResultSlot : format::kNoSlot);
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
    if (variables[inner].storage == format::Storage::Object && states_[slot] == SlotState::Known) {
      emit(EventKind::Release, values_[slot], values_[slot + 1]);
      states_[slot] = SlotState::Uninitialised;
    }
    inner = variables[inner].outer;
  }
}

void Machine::stepCxx(std::uint64_t site) {
  Frame& frame = cxxFrame();
  const auto& sites = frame.function->table->sites;
  if (site >= sites.size()) throw Damaged("a step has no site");
  if (frame.scope != sites[site].scope) enterScope(frame, sites[site].scope);
  frame.site = site;
  if (inFlight_ == InFlight::Call) inFlight_ = InFlight::Record;
  if (stepCount() == options_.stopAtStep) {
    isStopped_ = true;
    return;
  }
  out_.steps.push_back(
      {frame.function->firstSite + frame.site, static_cast<std::uint32_t>(out_.events.size()), depth()});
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
  const std::uint32_t slot = frame.base + variables[record.variable].place;
  values_[slot] = record.address;
  values_[slot + 1] = record.size;
  states_[slot] = states_[slot + 1] = SlotState::Known;
  emit(EventKind::Declare, record.address, record.size);
}

void Machine::readShortRecord() {
  const auto tag = static_cast<std::uint8_t>(*next_++);
  if (tag >= format::kStepTag) return stepCxx(tag - format::kStepTag);
  if (tag < format::kShortRangeTag) {
    const Frame& frame = cxxFrame();
    const std::uint64_t slot = takeNumber(2);
    const unsigned bytes = tag - format::kSetTag;
    if (slot >= frame.function->table->frameSlots || bytes > sizeof(std::uint64_t))
      throw Damaged("a value has no slot");
    return setCxx(frame, slot, takeNumber(bytes));
  }
  if (tag >= format::kReturnTag && tag < format::kLoadTag) {
    setCxx(cxxFrame(), format::kResultSlot, takeNumber(tag - format::kReturnTag));
    return leaveCxx();
  }
  const std::uint64_t address = takeNumber(format::kShortAddressBytes);
  if (tag < format::kLoadTag) return addRange({static_cast<Tag>(tag - format::kShortRangeTag), address, takeNumber(1)});
  const unsigned size = tag % sizeof(std::uint64_t) + 1;
  emit(tag < format::kStoreTag ? EventKind::Read : EventKind::Write, address, size, takeNumber(size));
}

void Machine::readCxxRecord(Tag tag) {
  if (tag == Tag::Declare) return declareCxx();
  ++next_;
  if (tag == Tag::Step) return stepCxx(takeNumber(sizeof(std::uint32_t)));
  if (tag == Tag::Writing) {
    writingAt_ = next_;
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
