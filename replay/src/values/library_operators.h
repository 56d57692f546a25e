// What expressions can do with the standard library's objects. Each throws ExpressionError where it has no meaning.
#pragma once

#include <optional>
#include <string>

#include "values/contents.h"

namespace reel::replay {

struct Text {
  std::string letters;
  Mark mark;
};

/// That of a std::string, a view, a literal or a pointer to char; nothing for any other value.
std::optional<Text> textOf(View& view, const Value& value);

/// `v[2]` or `m["key"]`.
Value elementOf(View& view, const Value& container, const Contents& contents, const Value& index);

/// `v.size()`, and the few others that only look.
Value callMethod(View& view, const Value& object, std::string_view name);

}  // namespace reel::replay
