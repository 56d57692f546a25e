#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "reel/replay/recording.h"

namespace reel::replay {

struct CallNode {
  Moment moment;  // the callee's first step; for unrecorded code, the step that calls it
  std::uint32_t depth = 0;
  std::string text;  // the function with its arguments
  bool isUnrecorded = false;
  bool hasReturned = false;
  std::string result;  // empty if there is none, or it was not recorded
};

/// The first `most` calls that the moment's thread makes from then on, in order; a call's depth is its place in the
/// tree. Calls into unrecorded code are there too, and under them their callbacks. A signal handler's calls are
/// listed from a moment inside it.
std::vector<CallNode> callsFrom(const Recording& recording, Moment start, std::size_t most);

}  // namespace reel::replay
