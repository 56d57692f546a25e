// What a reel.toml says. docs/configuration.md describes it.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "reel/instrumenter/effects.h"

namespace reel::instrumenter {

/// Patterns that include or skip names. Of those that match, the longest decides.
class Selection {
 public:
  void add(std::string pattern, bool includes) { rules_.push_back({std::move(pattern), includes}); }
  [[nodiscard]] bool isEmpty() const { return rules_.empty(); }
  /// Nothing if no pattern matches.
  [[nodiscard]] std::optional<bool> includes(const std::string& name) const;

 private:
  struct Rule {
    std::string pattern;
    bool includes = false;
  };
  std::vector<Rule> rules_;
};

struct Configuration {
  EffectTable effects = EffectTable::builtIn();
  Selection paths;
  Selection functions;

  /// An error names the file, the line and the cause.
  [[nodiscard]] Result<void> load(const std::filesystem::path& file);
  /// `path` is a file's, as the compiler names it.
  [[nodiscard]] std::optional<bool> includesFile(const std::string& path) const;
};

}  // namespace reel::instrumenter
