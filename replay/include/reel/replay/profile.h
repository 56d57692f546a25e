// Where the time went. It is the recorded run's wall time, with waits and the hooks' own work in it.
#pragma once

#include <functional>
#include <vector>

#include "reel/replay/recording.h"

namespace reel::replay {

struct TimedCall {
  const Location* function = nullptr;  // where it is defined; the same pointer for each of its calls
  const Location* caller = nullptr;    // the frame outside it, if that is known
  std::uint32_t thread = 0;
  std::uint64_t startNs = 0;
  std::uint64_t endNs = 0;
  std::uint64_t selfNs = 0;  // outside its callees with hooks
  bool isEntered = false;    // its start is in the recording and the span
  bool isLeft = false;       // and its end
  bool isRecursive = false;  // another call of its function is round it
};

/// Visits the calls of functions with hooks as they end, each cut to the span.
void forEachTimedCall(const Recording& recording, Moment from, Moment to,
                      const std::function<void(const TimedCall&)>& visit);

struct FunctionProfile {
  Location function;
  std::uint64_t calls = 0;
  std::uint64_t totalNs = 0;  // recursion counts once
  std::uint64_t selfNs = 0;
  std::uint64_t leastNs = UINT64_MAX;
  std::uint64_t meanNs = 0;
  std::uint64_t greatestNs = 0;
};

/// Of those that ran, the greatest self time first.
std::vector<FunctionProfile> profile(const Recording& recording, Moment from, Moment to);

/// Each function with hooks, and how often it was entered. The copies of one in a header count as one.
std::vector<std::pair<Location, std::uint64_t>> callCounts(const Recording& recording);

}  // namespace reel::replay
