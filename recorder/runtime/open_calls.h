// C++ has no hook right after a call: any text there could end a temporary early, or stop an elision. So hooks note
// what a statement is about to do, and the runtime records its outcome before the next read, entry or step.
#pragma once

#include <array>
#include <cstdint>

#include "reel/format/records.h"
#include "shared/hooks.h"

namespace reel::runtime {

/// The calls and writes that one stream's frames have noted, and whose outcome has no record yet.
class OpenCalls {
 public:
  void reset() { owner_ = nullptr, flags_ = first_ = count_ = 0, deepestBirth = UINTPTR_MAX; }
  [[nodiscard]] bool isIdle() const { return flags_ == 0 && count_ == first_; }
  /// Whether anything may have been written that has no record yet.
  [[nodiscard]] bool hasOutcome() const { return (flags_ & format::kReachFlags) != 0 || count_ != first_; }
  [[nodiscard]] __reel_cxx_frame* owner() const { return owner_; }
  [[nodiscard]] unsigned flags() const { return flags_; }

  void raise(unsigned flags);
  void add(format::NoteKind kind, const volatile void* pointer, std::uint64_t size);
  /// A function with hooks is entered, so the call that expected its name needs no more attention. Returns whether
  /// there was one.
  bool arrive(unsigned name);
  /// Removes the latest count, and returns it.
  std::uint64_t takeCount();

  /// Before a read, so that replay does not predict it from what was there before.
  void beforeRead(const volatile void* address, unsigned size, bool isOperand);
  /// The statement is over, and so is all on the stack below `stackEnd`, if that is given.
  void settle(const void* stackEnd = nullptr) {
    if (hasOutcome()) recordOutcome(stackEnd);
    if ((flags_ & format::kGoesDark) != 0) __reel_live = 1;
    hasReadSecret = false;
    flags_ = 0;
    count_ = first_;
  }
  /// Library code records again, though the statement that went dark is not over.
  void light() {
    flags_ &= ~format::kGoesDark;
    __reel_live = 1;
  }
  void recordTouched();
  void beforeFree();

  /// Whether beforeEntry() has anything to do.
  [[nodiscard]] bool holdsUpEntry() const { return hasOutcome() || owner_ == nullptr; }
  void beforeEntry();
  /// The frame keeps its caller's calls, and starts with none.
  void enter(__reel_cxx_frame& frame) {
    frame.caller = owner_;
    frame.flags = owner_ != nullptr ? flags_ : flags_ | format::kHidesBirths;
    frame.first_note = first_;
    frame.own_first_note = first_ = count_;
    owner_ = &frame;
    flags_ = 0;
  }
  void leave(const __reel_cxx_frame& frame) {
    owner_ = frame.caller;
    flags_ = frame.flags;
    first_ = frame.first_note;
  }
  /// After a jump, or a change of fiber.
  void returnTo(__reel_cxx_frame& frame);

  /// Outlives steps, since a string may be returned through several frames before it is recorded.
  bool hasUnseenString = false;
  bool hasReadSecret = false;       // so what the statement stores or returns may be one
  std::uintptr_t deepestBirth = 0;  // on the stack, since replay last heard which frames have returned

 private:
  struct Note {
    const char* pointer;
    std::uint64_t size : 48;
    format::NoteKind kind : 8;
    bool hasEscaped : 1;
    bool mayBeFreed : 1;
  };

  /// A call that is still expected has gone to unrecorded code.
  void giveUpExpecting();
  void recordOutcome(const void* stackEnd);
  void recordUnrecorded();
  void recordWrites(unsigned index);

  __reel_cxx_frame* owner_ = nullptr;
  std::uint16_t flags_ = 0;
  std::uint16_t first_ = 0;  // of the owner's notes
  std::uint16_t count_ = 0;
  std::array<Note, 128> notes_{};
};

/// Records the text of a std::string that unrecorded code may have written.
void recordString(const volatile void* string);

}  // namespace reel::runtime
