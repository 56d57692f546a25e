#pragma once

#include <map>

#include "output.h"

namespace reel::cli::dap {

/// Matches the editor's files with the dump's. A file stands for a recorded one only if it has the same lines, so the
/// editor never shows a moment in other text than what ran.
class Sources {
 public:
  explicit Sources(const replay::Recording& recording) : recording_(recording), all_(recording.sources()) {}

  /// With a path if the editor can open it, or else with a number by which it asks for the text.
  Json describe(const replay::Source& source);
  Result<const replay::Source*> find(const Json& described);

 private:
  const replay::Recording& recording_;
  std::vector<const replay::Source*> all_;
  std::map<const replay::Source*, std::string> paths_;  // empty where there is no such file
};

}  // namespace reel::cli::dap
