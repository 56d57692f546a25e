#pragma once

#include <span>
#include <string>
#include <string_view>

namespace reel::replay {

/// "; did you mean ...?" with the few names that are most like `wanted`, or nothing if none is.
std::string suggestion(std::string_view wanted, std::span<const std::string_view> names);

}  // namespace reel::replay
