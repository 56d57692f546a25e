#pragma once

#include "values/view.h"

namespace reel::replay {

/// Members or elements. A pointer has those of its class, or else the one thing that it leads to.
std::uint64_t childCountOf(View& view, const Value& value);
NamedValue childOf(View& view, const Value& value, std::uint64_t index);

}  // namespace reel::replay
