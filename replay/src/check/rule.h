#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "reel/format/result.h"

namespace reel::replay {

struct Atom {
  enum class Kind : std::uint8_t { Call, Return, Line, Throw, Catch, Event, Expression };
  Kind kind = Kind::Expression;
  std::string name;
  std::vector<std::string> conditions;
  std::vector<std::string> bindings;  // an expression for each of the rule's variables, or none
  std::string text;
  std::size_t line = 0;
};

/// The other operators are written with these.
struct Formula {
  enum class Kind : std::uint8_t { True, Atom, Not, And, Previously, Since };
  Kind kind = Kind::True;
  std::uint32_t left = 0;  // an earlier formula; for an Atom, which one
  std::uint32_t right = 0;
  std::uint64_t withinNs = UINT64_MAX;
};

struct Rule {
  static constexpr std::size_t kMostAtoms = 64;
  std::string name;
  std::vector<std::string> variables;
  std::vector<Atom> atoms;
  std::vector<Formula> formulas;  // the last is the whole
};

/// An error starts with its line and a colon.
[[nodiscard]] Result<std::vector<Rule>> parseRules(std::string_view text);

}  // namespace reel::replay
