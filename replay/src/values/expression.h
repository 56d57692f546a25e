#pragma once

#include "values/names.h"

namespace reel::replay {

/// Evaluates C without calls or side effects.
[[nodiscard]] Result<Value> evaluate(View& view, const Names& names, std::string_view expression);

}  // namespace reel::replay
