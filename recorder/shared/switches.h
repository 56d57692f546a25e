// When a function's hooks are on. The runtime switches them off as a budget runs out, and the collector on again.
#pragma once

#include "shared/shared_memory.h"

namespace reel::recorder {

enum FunctionFlags : std::uint16_t {
  kIsKnown = 1 << 0,
  kIsC = 1 << 1,
  kIsUnchecked = 1 << 2,  // its hooks would record a secret
  kIsPinned = 1 << 3,     // it marks secrets or opens a scope, and so is never off
  kStarts = 1 << 4,       // the recording starts from its first call
  kIsWatched = 1 << 5,    // its calls must not be slow; the top bits say which watch is its own
  // Why it is off now.
  kIsLeftOff = 1 << 6,  // by --off
  kIsHeldOff = 1 << 7,  // by reel ctl or reel_stop
  kIsBarred = 1 << 8,   // it is unchecked, and the process has secrets
  // Why it has been.
  kWasLeftOff = 1 << 9,
  kWasHeldOff = 1 << 10,
  kWasOverBudget = 1 << 11,
};
inline constexpr unsigned kWatchShift = 14;
static_assert(kMostWatches << kWatchShift == 1 << 16);

/// From now on, project code may run with no hook at all.
inline void noteDark(SharedMemory& memory) {
  if (std::uint64_t none = 0; memory.darkSince == 0) memory.darkSince.compare_exchange_strong(none, ++memory.stamps);
}

/// If the function may have been off before, `switchings` must count up first.
inline void switchOn(SharedMemory& memory, std::uint32_t id) {
  const unsigned flags = memory.functions[id].flags;
  if ((flags & (kIsKnown | kIsBarred)) != kIsKnown) return;
  const bool asks = memory.callQuota != 0 || (flags & (kStarts | kIsWatched | kWasLeftOff | kWasHeldOff)) != 0;
  memory.functionIds[id] = id << 8 | static_cast<std::uint32_t>(format::Tag::Enter) | (asks ? format::kAsksRuntime : 0);
}

/// `why` is added to its flags.
inline void switchOff(SharedMemory& memory, std::uint32_t id, unsigned why) {
  FunctionState& function = memory.functions[id];
  if ((function.flags & (kIsKnown | kIsPinned)) != kIsKnown) return;
  const unsigned flags = function.flags |= why;
  if ((flags & kIsC) != 0 || (flags & kIsLeftOff) == 0 || (why & kIsHeldOff) != 0) noteDark(memory);
  // A caller in C++ may have looked at the flag just now, and be on its way here.
  if ((flags & kIsC) != 0 && memory.isCOff.exchange(1) == 0 && (why & kIsHeldOff) != 0) {
    const timespec moment{0, kMillisecondNs};
    syscall(SYS_nanosleep, &moment, nullptr);
  }
  memory.functionIds[id] = 0;
}

inline std::uint32_t functionCountOf(const SharedMemory& memory) {
  return std::min<std::size_t>(memory.functionCount, memory.functions.size());
}

/// What `reel ctl` and reel.h do to one function.
inline void hold(SharedMemory& memory, std::uint32_t id, bool isOff) {
  if (isOff) return switchOff(memory, id, kIsHeldOff | kWasHeldOff);
  if ((memory.functions[id].flags.fetch_and(~(kIsHeldOff | kIsLeftOff)) & (kIsHeldOff | kIsLeftOff)) == 0) return;
  ++memory.switchings;
  switchOn(memory, id);
}

}  // namespace reel::recorder
