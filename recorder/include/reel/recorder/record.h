#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "reel/format/result.h"

namespace reel::recorder {

inline constexpr std::uint64_t kSmallestLimit = std::uint64_t{1} << 20;
inline constexpr std::uint64_t kLargestRing = std::uint64_t{16} << 30;

struct RecordOptions {
  std::filesystem::path dump;
  std::vector<std::string> command;
  /// Shell patterns. The hooks of a function stay off if one matches its name, or the end of its file's path.
  std::vector<std::string> off;
  /// Each process keeps nothing from before its first call of this function, which needs no namespace or class.
  std::string from;
  /// If not 0, each process keeps only so much of its latest records, in memory until it ends.
  std::uint64_t ringBytes = 0;
  /// Of the dump; without it, half of the free disk.
  std::optional<std::uint64_t> mostBytes;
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
