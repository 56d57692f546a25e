#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "reel/format/module_table.h"

namespace reel::instrumenter {

/// Fetches the text of the user's files, for the module table.
class SourceFiles {
 public:
  /// `names` are all files that the preprocessed text mentions.
  explicit SourceFiles(const std::set<std::string, std::less<>>& names) : names_(names) {}

  /// A file that exists only in `#line` directives, as the parts of an amalgamation do, is put together from the
  /// lines that claim to be its own.
  format::SourceFile load(const std::string& name);

 private:
  void findClaimedLines();

  const std::set<std::string, std::less<>>& names_;
  std::optional<std::map<std::string, std::vector<std::string>>> claimed_;
};

}  // namespace reel::instrumenter
