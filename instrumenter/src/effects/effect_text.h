#pragma once

#include <string>
#include <vector>

#include "reel/instrumenter/effects.h"

namespace reel::instrumenter {

/// C expressions without effects, for the names in a clause.
struct EffectOperands {
  std::vector<std::string> arguments;
  std::string result;
  std::string old;                    // an array of words, for values from before the call
  std::string rest;                   // the variadic arguments: an array of words, a comma and their count
  std::vector<std::string> counters;  // those of them that printf's %n could write through
};

struct EffectText {
  std::string before;
  std::string after;
  unsigned oldCount = 0;
};

/// The statements that record a call's effects. They are marked with the lines that describe them, so that the
/// compiler reports a mistake there.
EffectText effectText(const Effects& effects, const EffectOperands& operands);

/// The offset of the parenthesis that closes the one at `open`, or npos.
std::size_t closingParenthesis(std::string_view text, std::size_t open);

}  // namespace reel::instrumenter
