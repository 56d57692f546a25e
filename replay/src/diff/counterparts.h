#pragma once

#include <array>
#include <vector>

#include "decode/program.h"

namespace reel::replay {

/// For each of two builds, a number for each step and function entry, by its site. Those that stand for each other in
/// the two sources have the same, and in a function the numbers rise in the order of its text.
std::array<std::vector<std::uint32_t>, 2> numberCounterparts(const Program& good, const Program& bad);

}  // namespace reel::replay
