#pragma once

#include "values/view.h"

namespace reel::replay {

/// A value as a C++ programmer reads it, with a mark on each part that is not exact. It follows no plain pointer but
/// one to text, and stops after about `most` scalars, so its time is bounded whatever the value.
Shown show(View& view, const Value& value, std::size_t most);

}  // namespace reel::replay
