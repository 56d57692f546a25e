// What a reel.toml says. docs/configuration.md describes it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "reel/instrumenter/effects.h"

namespace reel::instrumenter {

enum class Choice : std::uint8_t {
  Include,
  Skip,  // no steps, frames or variables; in C++ it records its stores, as library code does
  Drop,  // no hooks at all
};

/// Patterns that choose for names. Of those that match, the longest decides.
class Selection {
 public:
  void add(std::string pattern, Choice choice) { rules_.push_back({std::move(pattern), choice}); }
  [[nodiscard]] bool isEmpty() const { return rules_.empty(); }
  /// Nothing if no pattern matches.
  [[nodiscard]] std::optional<Choice> choiceFor(const std::string& name) const;
  /// Empty unless it drops any, and otherwise the same only for the same rules.
  [[nodiscard]] std::string dropsText() const;

 private:
  struct Rule {
    std::string pattern;
    Choice choice = Choice::Include;
  };
  std::vector<Rule> rules_;
};

/// Shell patterns, for names with or without their scopes.
struct SecretNames {
  std::vector<std::string> variables;
  std::vector<std::string> fields;
  std::vector<std::string> types;
  std::vector<std::string> functions;
};

struct Configuration {
  EffectTable effects = EffectTable::builtIn();
  Selection paths;
  Selection functions;
  std::optional<SecretNames> secrets;

  /// An error names the file, the line and the cause.
  [[nodiscard]] Result<void> load(const std::filesystem::path& file);
  /// `path` is a file's, as the compiler names it.
  [[nodiscard]] std::optional<Choice> choiceForFile(const std::string& path) const;
  [[nodiscard]] std::string dropsText() const { return paths.dropsText() + functions.dropsText(); }
};

}  // namespace reel::instrumenter
