// The decoder while a call is under way, or outside all frames. Here it learns whether the callee had hooks, and so
// what may have changed without a record.
#include <algorithm>
#include <utility>

#include "decode/machine.h"

namespace reel::replay {

using format::CallKind;
using format::Tag;

void Machine::findCallee(Frame& frame, std::size_t call) {
  const CallSite& site = frame.function->calls[call];
  frame.beginCall(site, site.table->kind == CallKind::Indirect
                            ? program_.calleeAt(slots_[frame.base + site.table->target])
                            : site.callee);
  isInCall_ = true;
}

void Machine::beginCall(Frame& frame, std::size_t index) {
  findCallee(frame, index);
  const format::Call& call = *frame.call->table;
  if (frame.callee.name != 0 || call.kind == CallKind::Runtime) return;
  const std::uint64_t* slots = &slots_[frame.base];
  if (options_.acts != nullptr) {
    std::vector<std::uint64_t>& words = options_.acts->words;
    note({.kind = Act::Kind::CallOut, .value = words.size(), .function = frame.function, .call = &call});
    words.push_back(call.kind == CallKind::Indirect ? slots[call.target] : 0);
    for (const format::Argument& argument : call.arguments)
      words.push_back(argument.slot != format::kNoSlot ? slots[argument.slot] : 0);
  }
  if (frame.callee.reach < Reach::Foreign) return;
  for (const format::Argument& argument : call.arguments) {
    if (argument.mayBePointer && argument.slot != format::kNoSlot && slots[argument.slot] != 0)
      emit(EventKind::Escape, slots[argument.slot], 0);
  }
}

void Machine::ranUnrecorded(bool isOver) {
  const bool isOutermost = frames_.empty() && missing_ == 0;
  // Nothing runs before a signal handler, or before a main that has hooks.
  if (isOutermost && program_.unknownReach() == Reach::Foreign &&
      (chunk_.level != 0 || (isAtThreadStart_ && chunk_.thread == 1)))
    return;
  isOver = isOver || (isOutermost && isAtThreadStart_);
  const Reach reach = frames_.empty() ? program_.unknownReach() : frames_.back().callee.reach;
  if (reach != Reach::Nothing) emit(EventKind::Unrecorded, 0, isOver ? 1 : 0, static_cast<std::uint64_t>(reach));
}

/// Also notes the answer in the top frame. A tail call may have put another function in the callee's place.
bool Machine::isCalledDirectly(const Function& function) {
  if (frames_.empty()) return false;
  Frame& caller = frames_.back();
  if (caller.isInDoubt) return caller.hasEntered = false;
  return caller.hasEntered =
             caller.callee.name == function.name || (caller.hasEntered && program_.unknownReach() != Reach::Anything);
}

void Machine::leaveByTailCall() {
  if (frames_.empty() || frames_.back().call == nullptr) throw Damaged("a tail call has no caller");
  const Callee callee = frames_.back().callee;
  releaseObjects(frames_.back());
  frames_.removeLast();
  noteDepth();
  if (callee.name == 0) emit(EventKind::Unrecorded, 0, 0, static_cast<std::uint64_t>(callee.reach));
  if (frames_.empty()) return;
  Frame& caller = frames_.back();
  if (caller.call == nullptr) return;
  if (caller.hasEntered) caller.callee = callee;
  caller.callee.reach = std::max(caller.callee.reach, callee.name == 0 ? callee.reach : Reach::Nothing);
  caller.hasEntered = false;
}

void Machine::readPasses() {
  const auto record = take<format::PassesRecord>();
  if (record.wordCount > passed_.size()) throw Damaged("a call passes too many words");
  called_ = program_.functionWithId(record.function);
  if (called_ == nullptr && record.function != 0) throw Damaged("a function has no module table");
  for (unsigned i = 0; i < record.wordCount; ++i) passed_[i] = take<std::uint64_t>();
}

void Machine::readEvent() {
  const char* start = next_;
  const auto record = take<format::EventRecord>();
  skip(record.nameSize + record.valueSize);
  emit(EventKind::Named, 0, 0, reinterpret_cast<std::uintptr_t>(start));
}

const Function* Machine::takeCalled() {
  if (called_ != nullptr || frames_.empty() || frames_.back().call == nullptr) return std::exchange(called_, nullptr);
  return frames_.back().call->named;
}

void Machine::enter(const Function* function, bool isNew) {
  if (function == nullptr) throw Damaged("a function has no module table");
  if (!isCalledDirectly(*function)) ranUnrecorded();
  isAtThreadStart_ = isInCall_ = false;
  Frame& frame = push(*function);
  if (function->table->isTagged()) {
    skip(sizeof(std::uint32_t));
    beginCxxFrame(frame, isNew);
  }
  if (isNew) out_.entries.add({function->entryCounter, stepCount(), progress().event, depth()});
  note({.kind = Act::Kind::Enter, .function = function});
  if (options_.acts == nullptr || !options_.acts->hasEntrySets || !isNew) return;
  for (unsigned slot = 1; slot <= function->table->entrySlots; ++slot)
    note({.slot = static_cast<format::Slot>(slot), .value = slots_[frame.base + slot]});
}

void Machine::leave(format::Slot result) {
  const Frame left = frames_.back();
  note({.kind = Act::Kind::Leave, .slot = result, .value = result != format::kNoSlot ? slots_[left.base + result] : 0});
  frames_.removeLast();
  noteDepth();
  isInCall_ = true;
  // What calls C++ outside all frames is the initialiser of a global, unless main has no hooks.
  const bool isInitialiser = left.function->table->isTagged() && program_.unknownReach() == Reach::Foreign;
  const bool returnsToForeign =
      frames_.empty() ? missing_ == 0 && chunk_.level == 0 && !isInitialiser
                      : !isCalledDirectly(*left.function) && frames_.back().callee.reach >= Reach::Foreign;
  if (returnsToForeign && result != format::kNoSlot && slots_[left.base + result] > UINT16_MAX)
    emit(EventKind::Escape, slots_[left.base + result], 0);
}

void Machine::noteReturn() {
  if (frames_.empty()) return;
  Frame& frame = frames_.back();
  if (!frame.hasEntered && !frame.hasReturned) ranUnrecorded();
  frame.hasReturned = true;
}

void Machine::noteEnd() {
  if (chunk_.ending == format::ChunkEnding::Last)
    cut({.order = chunk_.endStamp, .stamp = chunk_.endStamp, .timeNs = chunk_.endNs});
  if (chunk_.ending == format::ChunkEnding::Last || chunk_.ending == format::ChunkEnding::Abandoned) {
    for (std::size_t i = frames_.size(); i > 0 && missing_ + i > chunk_.endDepth; --i) releaseObjects(frames_[i - 1]);
  }
  if (chunk_.ending == format::ChunkEnding::Last) {  // the next thread may get the same memory for its variables
    for (const Range variable : program_.threadLocalsOf(chunk_.thread))
      emit(EventKind::Release, variable.begin, variable.size());
  }
  const bool hasFaulted =
      chunk_.ending == format::ChunkEnding::Faulted || chunk_.ending == format::ChunkEnding::Abandoned;
  // A library call that faults may have done half of its writes.
  if (hasFaulted && writingAt_ == end_) emit(EventKind::Unrecorded, 0, 0, static_cast<std::uint64_t>(Reach::Anything));
  const bool isCutOff = chunk_.ending != format::ChunkEnding::InCall;
  if (isCutOff && depth() == 0 && chunk_.level == 0 && program_.unknownReach() == Reach::Anything) ranUnrecorded();
  if (!isInCall_ || !isCutOff || frames_.empty()) return;
  Frame& frame = frames_.back();
  if (frame.callee.name != 0 && program_.unknownReach() != Reach::Anything) return;  // it was about to be entered
  if (frame.call != nullptr && frame.call->table->writes && hasFaulted) frame.callee.reach = Reach::Anything;
  noteReturn();
}

void Machine::releaseObjects(const Frame& frame) {
  const format::Function& table = *frame.function->table;
  for (std::int32_t next = table.sites[frame.site].scope; next != format::kNoVariable;
       next = table.variables[next].outer) {
    const std::uint32_t slot = frame.base + table.variables[next].place;
    if (table.variables[next].storage == format::Storage::Object && isKnown(slots_[slot]))
      emit(EventKind::Release, slots_[slot], slots_[slot + 1]);
  }
}

void Machine::readKeyframe() {
  const bool startsChunk = offset() == 0;
  const auto keyframe = take<format::KeyframeRecord>();
  if (keyframe.frameCount > keyframe.depth) throw Damaged("a keyframe has more frames than its stack");
  if (!startsChunk && !frames_.empty() && frames_.back().callee.name == 0) noteReturn();
  for (; keyframe.unwinds != 0 && !frames_.empty() && depth() > keyframe.depth; frames_.removeLast())
    releaseObjects(frames_.back());
  // Frames below those that follow are as this chunk left them.
  const std::uint32_t below = keyframe.depth - keyframe.frameCount;
  if (below > depth() || below < missing_) missing_ = below;
  frames_.setEnd(frames_.begin() + (below - missing_));

  std::vector<std::pair<format::FrameRecord, const char*>> records;
  for (unsigned i = 0; i < keyframe.frameCount; ++i) {
    const auto record = take<format::FrameRecord>();
    records.emplace_back(record, skip(record.slotCount * sizeof(std::uint64_t)));
  }
  isInCall_ = true;
  for (auto next = records.rbegin(); next != records.rend(); ++next) {
    const auto& [record, slots] = *next;
    const Function* function = program_.functionWithId(record.function);
    if (function == nullptr || record.slotCount != function->table->frameSlots ||
        record.site >= function->table->sites.size()) {
      throw Damaged("a keyframe has a frame of no known function");
    }
    const format::Site& site = function->table->sites[record.site];
    const bool mayBeAtCheck = startsChunk && next + 1 == records.rend();
    if (!function->table->isTagged() && site.kind != format::SiteKind::Call &&
        (site.kind != format::SiteKind::Check || !mayBeAtCheck))
      throw Damaged("a keyframe has a frame in mid-step");
    Frame& frame = push(*function);
    frame.site = record.site;
    frame.scope = site.scope;
    if (!function->table->isTagged()) frame.next += site.instruction + 1;
    std::memcpy(&slots_[frame.base], slots, record.slotCount * sizeof(std::uint64_t));
    if (function->table->isTagged()) continue;
    if (site.kind == format::SiteKind::Call) findCallee(frame, function->actions[site.instruction].imm);
    isInCall_ = site.kind == format::SiteKind::Call;
    frame.hasEntered = frame.callee.name != 0;  // if not, the chunk before has said so
    frame.isInDoubt = program_.switchesOn() && frame.callee.name != 0;
  }
  noteDepth();
  for (unsigned i = 0; i < keyframe.objectCount; ++i) addRange(take<format::RangeRecord>());
}

void Machine::addRange(format::RangeRecord record) {
  const auto withBytes = [&](EventKind kind) { emitBytes(kind, record.address, record.size, skip(record.size)); };
  const auto plain = [&](EventKind kind, std::uint64_t data = 0) { emit(kind, record.address, record.size, data); };
  switch (record.tag) {
    case Tag::Wrote: withBytes(EventKind::Write); break;
    case Tag::Provided: withBytes(EventKind::Provide); break;
    case Tag::Recaptured: withBytes(EventKind::Recapture); break;
    case Tag::Read: withBytes(EventKind::Read); break;
    case Tag::Saw: withBytes(EventKind::Saw); break;
    case Tag::Born: withBytes(EventKind::Born); break;
    case Tag::Filled: plain(EventKind::Fill, take<std::uint8_t>()); break;
    case Tag::Changed: plain(EventKind::Clobber); break;
    case Tag::Hidden: plain(EventKind::Redact); break;
    case Tag::Allocated: plain(EventKind::Allocate, record.address); break;
    case Tag::Freed:
      plain(record.size == 0 ? EventKind::FreeBlock : EventKind::Free);
      // A block whose allocation has no record counts as the library's, and the allocator writes in it.
      emit(EventKind::Unrecorded, 0, 1, static_cast<std::uint64_t>(Reach::Library));
      break;
    case Tag::Resized: plain(EventKind::Resize); break;
    case Tag::Inherited: plain(EventKind::Inherit); break;
    case Tag::Escaped: plain(EventKind::Escape); break;
    case Tag::Lent: plain(EventKind::Lend); break;
    case Tag::Reclaimed: plain(EventKind::Reclaim); break;
    case Tag::Popped: plain(EventKind::Pop); break;
    case Tag::Loaded: plain(EventKind::Load); break;
    case Tag::Shared: plain(EventKind::Share); break;
    default: throw Damaged("a record has an unknown tag");
  }
}

bool Machine::readTaggedRecords() {
  while (isInCall_) {
    if (isStopped_) return false;
    const auto tag = next_ == end_ ? Tag::Returned : static_cast<Tag>(*next_);
    // The tags that open a function's record are taken with that record.
    const bool opensRecord = tag == Tag::Enter || tag == Tag::Called || tag == Tag::Resume;
    if (next_ >= pause_ && !opensRecord && !takeInterrupts(1)) return false;
    if (static_cast<std::uint8_t>(tag) >= format::kSetTag) {
      readShortRecords();
      continue;
    }
    switch (tag) {
      case Tag::Reenter:
      case Tag::Enter: {
        std::uint32_t word = 0;
        std::memcpy(&word, next_, sizeof word);
        enter(program_.functionWithId(word >> 8), tag == Tag::Enter);
        break;
      }
      case Tag::Called: enter(takeCalled(), true); break;
      case Tag::Passes: readPasses(); break;
      case Tag::Event: readEvent(); break;
      case Tag::Exposed: readExposure(); break;
      case Tag::Switched:
        ++next_;
        if (!frames_.empty() && frames_.back().callee.name != 0) frames_.back().isInDoubt = true;
        break;
      case Tag::CleanedUp:
        if (frames_.empty() || frames_.back().call == nullptr || !frames_.back().call->table->isCleanup) {
          ++next_;
          break;
        }
        [[fallthrough]];
      case Tag::Resume:
        if (frames_.empty() || frames_.back().call == nullptr) throw Damaged("a call ends that never began");
        if (const Frame& frame = frames_.back(); frame.callee.name != 0 && !frame.hasEntered && !frame.isInDoubt)
          note({.kind = Act::Kind::Skip, .name = &frame.call->table->callee});
        noteReturn();
        note({.kind = Act::Kind::Resume,
              .value = dataOf(next_ + 1, sizeof(std::uint64_t)),
              .call = frames_.back().call->table});
        isInCall_ = false;
        break;
      case Tag::Returned:
        ++next_;
        noteReturn();
        break;
      case Tag::TailCall:
        ++next_;
        leaveByTailCall();
        break;
      case Tag::Errno: {
        const auto record = take<format::ErrnoRecord>();
        if (errno_ != 0) emit(EventKind::Provide, errno_, sizeof record.value, record.value);
        break;
      }
      case Tag::Keyframe: readKeyframe(); break;
      case Tag::Stamp: {
        const auto record = take<format::StampRecord>();
        inFlight_ = InFlight::Nothing;
        cut({.order = record.stamp, .stamp = record.stamp, .timeNs = record.timeNs});
        // What other threads saw while the call ran may be out of date too.
        if (!frames_.empty() && frames_.back().hasReturned && !frames_.back().hasEntered) ranUnrecorded(true);
        break;
      }
      case Tag::Leave:
      case Tag::Step:
      case Tag::Declare:
      case Tag::Unrecorded:
      case Tag::Skipped:
      case Tag::Writing: readCxxRecord(tag); break;
      default: addRange(take<format::RangeRecord>());
    }
  }
  called_ = nullptr;  // the handlers' own way into a call does not look at it
  return true;
}

}  // namespace reel::replay
