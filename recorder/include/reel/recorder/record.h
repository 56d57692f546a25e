#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "reel/format/result.h"

namespace reel::recorder {

struct RecordOptions {
  std::filesystem::path dump;
  std::vector<std::string> command;
  /// Shell patterns. The hooks of a function stay off if one matches its name, or the end of its file's path.
  std::vector<std::string> off;
  /// For what the user should hear while the program runs. Called from any thread.
  std::function<void(const std::string&)> warn;
};

struct Outcome {
  int status = 0;  // the command's; 128 + N after signal N
  bool hasDump = false;
};

/// Runs the command, and collects the records of every process with hooks that it starts, until all have ended.
[[nodiscard]] Result<Outcome> record(const RecordOptions& options);

}  // namespace reel::recorder
