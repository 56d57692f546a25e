#pragma once

#include <string>
#include <vector>

#include "reel/replay/recording.h"

namespace reel::replay {

/// What reel_event() and its like have recorded.
struct NamedEvent {
  Moment moment;  // the step that was running, or the thread's last before that
  std::uint64_t timeNs = 0;
  std::uint32_t thread = 0;
  std::string name;
  std::string value;  // as values print
};

/// The first `most` whose name matches a shell pattern, in order.
std::vector<NamedEvent> namedEvents(const Recording& recording, const std::string& pattern, std::size_t most);

}  // namespace reel::replay
