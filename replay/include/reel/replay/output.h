#pragma once

#include <functional>
#include <string>

#include "reel/replay/recording.h"

namespace reel::replay {

struct OutputLine {
  Moment moment;  // the step that began it
  std::uint32_t thread = 0;
  Location location;
  bool isError = false;     // it went to stderr
  bool isRedacted = false;  // the program has secrets, so its text was not recorded
  std::string text;         // the bytes as they were written, without the line break
};

/// Visits the lines of stdout and stderr in the order of their ends, as long as `visit` returns true. Of those that
/// `from` or `until` cut, it gives the part in between.
void forEachOutputLine(const Recording& recording, Moment from, const std::function<bool(const OutputLine&)>& visit,
                       Moment until = {UINT64_MAX});

}  // namespace reel::replay
