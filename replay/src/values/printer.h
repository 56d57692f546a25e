#pragma once

#include "values/view.h"

namespace reel::replay {

/// A value as a C programmer reads it, with a mark on each part that is not exact. It follows no pointer but one to
/// text, and stops after about `most` scalars, so its time is bounded whatever the value.
Shown show(View& view, const Value& value, std::size_t most);

/// Members or elements. A pointer has those of its struct, or else the one thing that it leads to.
std::uint64_t childCountOf(View& view, const Value& value);
NamedValue childOf(View& view, const Value& value, std::uint64_t index);

}  // namespace reel::replay
