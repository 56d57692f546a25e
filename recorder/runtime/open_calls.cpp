#include "runtime/open_calls.h"

#include <sys/single_threaded.h>
#include <algorithm>
#include <cerrno>
#include <span>
#include <utility>

#include "runtime/connection.h"
#include "runtime/switching.h"
#include "runtime/thread.h"

namespace reel::runtime {

using format::NoteKind;
using format::Reach;
using format::Tag;

namespace {

/// Of an object that unrecorded code was given, at most this much is recorded again.
constexpr std::uint64_t kLargestRecapture = std::uint64_t{64} * 1024;

void addUnrecorded(unsigned reach) {
  currentWriter().add(format::UnrecordedRecord{.reach = static_cast<Reach>(reach)});
}

void endCalm() { slotOf(*__reel_current).calmLimit = nullptr; }

void addStamp() {
  if (__libc_single_threaded == 0) currentWriter().stamp();
}

}  // namespace

void recordString(const volatile void* string) {
  struct {
    const char* text;
    std::uint64_t length;
    std::uint64_t capacity;  // unless the text is here
  } head{};
  const auto* object = static_cast<const char*>(const_cast<const void*>(string));
  if (readCarefully(&head, object, sizeof head) != sizeof head) return;
  currentWriter().addBytes(isOnLiveStack(object, 1) ? Tag::Born : Tag::Recaptured, object, 4 * sizeof(void*), true);
  if (head.text == object + 2 * sizeof(void*) || head.length > head.capacity) return;
  // The string may be gone by now, so nothing is claimed but the bytes that are there.
  constexpr std::uint64_t kLongest = std::uint64_t{1} << 30;
  if (head.length >= kLongest) return;
  const std::uint64_t size = std::min(head.capacity, 2 * head.length + 64) + 1;
  currentWriter().add(format::RangeRecord{Tag::Reclaimed, reinterpret_cast<std::uintptr_t>(head.text), size});
  currentWriter().addBytes(Tag::Born, head.text, size, true);
}

void OpenCalls::raise(unsigned flags) {
  const unsigned reach = flags & format::kReachFlags;
  if (flags == static_cast<unsigned>(Reach::Library)) return addUnrecorded(reach);  // it writes errno at most
  endCalm();
  if (reach > (flags_ & format::kReachFlags)) flags_ = (flags_ & ~format::kReachFlags) | reach;
  flags_ |= flags & ~format::kReachFlags;
  hasUnseenString = hasUnseenString || (flags & format::kMakesString) != 0;
  if ((flags & format::kGoesDark) != 0) __reel_live = -1;
  if (reach == 0) return;
  recordTouched();
  addStamp();
  addUnrecorded(reach);  // in case it never returns
}

void OpenCalls::add(NoteKind kind, const volatile void* pointer, std::uint64_t size) {
  const Note note{static_cast<const char*>(const_cast<const void*>(pointer)), size, kind, false, false};
  if (pointer == nullptr && kind != NoteKind::Expected && kind != NoteKind::Count) return;
  if (count_ == notes_.size() && first_ < count_) {  // library code in a long loop; the older half is over
    const unsigned half = first_ + (count_ - first_ + 1) / 2;
    const unsigned end = std::exchange(count_, half);
    const unsigned flags = flags_;
    settle();
    count_ = std::copy(notes_.begin() + half, notes_.begin() + end, notes_.begin() + first_) - notes_.begin();
    flags_ = flags;
  }
  if (count_ == notes_.size()) {
    raise(static_cast<unsigned>(Reach::Anything));
    return;
  }
  notes_[count_++] = note;
  endCalm();
  const bool escapes = kind == NoteKind::Kept || kind == NoteKind::Shown;
  if (escapes && (flags_ & format::kReachFlags) != 0) recordUnrecorded();
}

void OpenCalls::giveUpExpecting() {
  const std::span notes(notes_.begin() + first_, notes_.begin() + count_);
  if (std::ranges::none_of(notes, [](const Note& note) { return note.kind == NoteKind::Expected; })) return;
  for (Note& note : notes) {
    if (note.kind >= NoteKind::MayKeep && note.kind != NoteKind::Expected)
      note.kind = note.kind == NoteKind::MayKeep ? NoteKind::Kept : NoteKind::Shown;
  }
  raise(static_cast<unsigned>(Reach::Linked));
}

bool OpenCalls::arrive(unsigned name) {
  for (unsigned i = count_; i-- > first_;) {
    if (notes_[i].kind != NoteKind::Expected) continue;
    if (notes_[i].size != name && notes_[i].size != format::kAnyName) return false;
    const auto isOperand = [](const Note& note) { return note.kind >= NoteKind::MayKeep; };
    count_ = std::remove_if(notes_.begin() + i, notes_.begin() + count_, isOperand) - notes_.begin();
    return true;
  }
  return false;
}

std::uint64_t OpenCalls::takeCount() {
  for (unsigned i = count_; i-- > first_;) {
    if (notes_[i].kind != NoteKind::Count) continue;
    const std::uint64_t count = notes_[i].size;
    count_ = std::copy(notes_.begin() + i + 1, notes_.begin() + count_, notes_.begin() + i) - notes_.begin();
    return count;
  }
  return 0;
}

void OpenCalls::recordUnrecorded() {
  for (unsigned i = first_; i < count_; ++i) {
    Note& note = notes_[i];
    if ((note.kind != NoteKind::Kept && note.kind != NoteKind::Shown) || note.hasEscaped) continue;
    note.hasEscaped = true;
    // A local of library code has no record yet, and the pointers in it escape too.
    if (note.size != 0 && isOnLiveStack(note.pointer, note.size))
      __reel_made(note.pointer, std::min<std::uint64_t>(note.size, kLargestRecapture));
    __reel_keeps(note.pointer);
  }
  addUnrecorded(flags_ & format::kReachFlags);
}

void OpenCalls::recordWrites(unsigned index) {
  const Note note = notes_[index];
  std::uint64_t size = note.size;
  switch (note.kind) {
    case NoteKind::String:
      hasUnseenString = true;  // it may have been moved from
      return recordString(note.pointer);
    case NoteKind::Touched: break;
    case NoteKind::Kept: size = std::min(size, kLargestRecapture); break;
    case NoteKind::Buffer: {  // compilers evaluate arguments in either order
      const auto countAt = [this](unsigned i) {
        return i >= first_ && i < count_ && notes_[i].kind == NoteKind::Count ? notes_[i].size : std::uint64_t{0};
      };
      size *= std::max<std::uint64_t>(countAt(index - 1), countAt(index + 1));
      break;
    }
    default: return;
  }
  const bool isSure = (note.kind == NoteKind::Touched && !note.mayBeFreed) || isOnLiveStack(note.pointer, size);
  currentWriter().addBytes(Tag::Recaptured, note.pointer, size, !isSure);
}

void OpenCalls::recordTouched() {
  for (unsigned i = first_; i < count_; ++i) {
    if (notes_[i].kind == NoteKind::Touched) recordWrites(i);
  }
}

void OpenCalls::beforeFree() {
  for (unsigned i = 0; i < count_; ++i) notes_[i].mayBeFreed = true;
}

void OpenCalls::beforeRead(const volatile void* address, unsigned size, bool isOperand) {
  if (!isOperand) giveUpExpecting();
  if ((flags_ & format::kReachFlags) != 0) {
    recordUnrecorded();
    currentWriter().addErrno(errno);
    addStamp();
  }
  const auto* start = static_cast<const char*>(const_cast<const void*>(address));
  const auto mayBeWritten = [&](const Note& note) {
    return note.kind == NoteKind::Buffer || note.kind == NoteKind::String ||
           (note.kind == NoteKind::Touched && start < note.pointer + note.size && note.pointer < start + size);
  };
  for (unsigned i = first_; i < count_; ++i) {
    if (mayBeWritten(notes_[i])) recordWrites(i);
  }
  if ((flags_ & format::kHidesBirthsInHeap) != 0 ||
      ((flags_ & format::kHidesBirths) != 0 && isOnLiveStack(address, size)))
    __reel_made(address, size);
}

void OpenCalls::beforeEntry() {
  if (owner_ == nullptr) {  // no step will come
    settle();
    return;
  }
  const bool hasRun = (flags_ & format::kReachFlags) != 0;
  if (hasRun) {
    recordUnrecorded();
    addStamp();
  }
  for (unsigned i = first_; i < count_; ++i) {
    if (hasRun || notes_[i].kind == NoteKind::Touched) recordWrites(i);
  }
}

void OpenCalls::recordOutcome(const void* stackEnd) {
  giveUpExpecting();
  const bool hasRun = (flags_ & format::kReachFlags) != 0;
  if (hasRun) {
    recordUnrecorded();
    currentWriter().addErrno(errno);
    addStamp();
  }
  for (unsigned i = first_; i < count_; ++i) {
    if (hasRun || notes_[i].kind == NoteKind::Touched) recordWrites(i);
  }
  // A local of library code that has escaped must not pass that on to the next owner of its bytes.
  const auto end = reinterpret_cast<std::uintptr_t>(stackEnd);
  if (hasRun && deepestBirth < end && isOnOwnStack(stackEnd)) {
    currentWriter().add(format::RangeRecord{Tag::Popped, deepestBirth, end - deepestBirth});
    deepestBirth = end;
  }
}

void OpenCalls::returnTo(__reel_cxx_frame& frame) {
  // The frames that were left may have had calls under way. Another fiber's notes are lost.
  first_ = std::min(frame.own_first_note, count_);
  frame.own_first_note = first_;
  frame.first_note = std::min(frame.first_note, first_);
  owner_ = &frame;
  beforeFree();
}

}  // namespace reel::runtime

using namespace reel;
using runtime::currentWriter;
using runtime::isInScope;

int __reel_calls(unsigned flags) noexcept {
  currentWriter().calls.raise(isInScope() ? flags & ~format::kGoesDark : flags);
  return 0;
}

int __reel_note(unsigned kind, const volatile void* pointer, unsigned long size) noexcept {
  currentWriter().calls.add(static_cast<format::NoteKind>(kind), pointer, size);
  return 0;
}

int __reel_arrive(unsigned name) noexcept {
  __reel_live = 1;
  currentWriter().calls.arrive(name);
  return 0;
}

int __reel_writing() noexcept {
  currentWriter().add(format::Tag::Writing);
  return 0;
}

int __reel_ran_library() noexcept {
  runtime::addUnrecorded(static_cast<unsigned>(format::Reach::Library));
  currentWriter().addErrno(errno);
  return 0;
}
