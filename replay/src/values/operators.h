// C's operators on values. A result is as doubtful as the least sure of its operands.
#pragma once

#include <stdexcept>
#include <string_view>

#include "values/view.h"

namespace reel::replay {

/// The expression has no meaning here. Caught where expressions enter the library.
class ExpressionError : public std::runtime_error {
 public:
  template <class... Args>
  explicit ExpressionError(fmt::format_string<Args...> text, Args&&... args)
      : std::runtime_error(fmt::format(text, std::forward<Args>(args)...)) {}
};

/// It has none at any hit of this place.
class UnknownName : public ExpressionError {
 public:
  using ExpressionError::ExpressionError;
};

/// What a smart pointer, an optional or their like holds; any other value stays as it is.
Value unwrapped(View& view, const Value& value);
Value convert(View& view, const Value& value, const Type& type);
/// `op` is one of - + ! ~ * &
Value applyUnary(View& view, char op, const Value& operand);
Value applyBinary(View& view, std::string_view op, const Value& left, const Value& right);
Value choose(View& view, const Value& condition, const Value& ifTrue, const Value& ifFalse);
Value member(View& view, const Value& object, std::string_view name);
Value element(View& view, const Value& base, const Value& index);

}  // namespace reel::replay
