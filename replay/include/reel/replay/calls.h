#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "reel/replay/recording.h"

namespace reel::replay {

struct CallNode {
  Moment moment;  // the callee's first step; for unrecorded code, the step that calls it
  Moment end;     // the thread's next step after it, or the end
  std::uint32_t thread = 0;
  std::uint32_t nesting = 0;  // greater than that of each call round it
  std::uint32_t depth = 0;    // its place in the tree
  std::string name;
  std::string text;  // the function with its arguments
  bool isUnrecorded = false;
  bool hasReturned = false;
  bool hasCalls = false;
  std::string result;            // empty if there is none, or it was not recorded
  std::uint64_t durationNs = 0;  // up to the end if it never returned; time between two stamps is spread over the steps
};

struct CallOptions {
  Moment from;
  Moment to{UINT64_MAX};
  /// Without it: the thread of `from`, or with a filter all.
  std::uint32_t thread = 0;
  std::uint32_t levels = UINT32_MAX;  // of the tree
  // The filters.
  std::string function;  // a shell pattern
  std::uint64_t slowerThanNs = 0;
  std::size_t most = 200;
  std::uint32_t inside = 0;  // the nesting of a call, for only those in it
};

struct CallPage {
  std::vector<CallNode> calls;
  std::optional<Moment> next;  // the `from` of the next page
};

/// In order. Calls into unrecorded code are there too, and under them their callbacks. Without a filter, a signal
/// handler's calls are listed from a moment inside it.
[[nodiscard]] Result<CallPage> listCalls(const Recording& recording, const CallOptions& options);

}  // namespace reel::replay
