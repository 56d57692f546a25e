#pragma once

#include <functional>

#include "values/names.h"

namespace reel::replay {

/// C++ without side effects, and with no calls but those that only look at a container. It is parsed once, and can be
/// evaluated at each hit of one place in one thread. Both throw ExpressionError.
class Expression {
 public:
  Expression(Types& types, const Names& names, std::string_view text);
  Value evaluate(View& view, const Names& names);

  /// Takes its operands from the end of the stack.
  using Operation = std::function<Value(View&, const Names&, std::span<const Value> operands)>;
  struct Instruction {
    std::size_t operandCount = 0;
    Operation run;
  };

 private:
  std::vector<Instruction> code_;
  std::vector<Value> stack_;
};

[[nodiscard]] Result<Value> evaluate(View& view, const Names& names, std::string_view expression);

/// As a condition takes it.
Number truthOf(View& view, const Value& value);

}  // namespace reel::replay
