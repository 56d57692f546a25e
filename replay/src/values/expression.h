#pragma once

#include "values/names.h"

namespace reel::replay {

/// Evaluates C++ without side effects, and with no calls but those that only look at a container.
[[nodiscard]] Result<Value> evaluate(View& view, const Names& names, std::string_view expression);

}  // namespace reel::replay
