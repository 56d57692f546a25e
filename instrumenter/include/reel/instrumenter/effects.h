// What functions without hooks do to the program's memory. docs/configuration.md describes the notation.
#pragma once

#include <cstdint>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "reel/format/result.h"

namespace reel::instrumenter {

struct Verb;

/// `if (condition) verb(operands)`, where condition and operands are C with `$1`, `$result` and `old(...)` in it.
struct Clause {
  std::string condition;
  const Verb* verb = nullptr;
  std::vector<std::string> operands;
  unsigned line = 0;
};

struct Effects {
  static constexpr unsigned kMostOldValues = 4;

  std::vector<Clause> clauses;
  std::string file;    // that describes them
  unsigned arity = 0;  // the highest $N
  bool isBuiltIn = false;
  bool isContained = false;  // the function touches no memory of its own library either
  bool writes = false;
};

/// Effects do not fit the function that they describe. The message names their file and line.
class BadEffects : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class EffectTable {
 public:
  /// The effects of libc and of the compilers' builtins.
  static EffectTable builtIn();

  void set(std::string function, Effects effects) {
    functions_.insert_or_assign(std::move(function), std::move(effects));
  }

  /// Also finds `__builtin_memcpy`, `open64` and their like under the plain name.
  [[nodiscard]] const Effects* find(std::string_view function) const;

 private:
  std::map<std::string, Effects, std::less<>> functions_;
};

}  // namespace reel::instrumenter
