#pragma once

#include <map>

#include "reel/replay/recording.h"

namespace reel::replay {

/// How often a condition went each way. Way 0 is on to the next statement in the text. A `switch` has another for each
/// further case that ran, and any other condition has way 1.
using Ways = std::map<std::uint32_t, std::uint64_t>;

/// Of the test of each `if`, `switch` and loop in a file: by its line, and its place among those on the line.
using Branches = std::map<std::pair<std::uint32_t, std::uint32_t>, Ways>;

std::map<const Source*, Branches> branchCounts(const Recording& recording);

}  // namespace reel::replay
