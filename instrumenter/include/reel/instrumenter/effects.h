// What functions without hooks do to the program's memory. docs/configuration.md describes the notation.
#pragma once

#include <cstdint>
#include <filesystem>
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

  /// Adds those of a reel.toml. An error names the file, the line and the cause.
  [[nodiscard]] Result<void> load(const std::filesystem::path& file);

  /// Also finds `__builtin_memcpy`, `open64` and their like under the plain name.
  [[nodiscard]] const Effects* find(std::string_view function) const;

 private:
  [[nodiscard]] Result<void> add(std::string_view toml, const std::string& file, bool isBuiltIn);

  std::map<std::string, Effects, std::less<>> functions_;
};

}  // namespace reel::instrumenter
