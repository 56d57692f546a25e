#pragma once

#include <chrono>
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
inline constexpr std::uint64_t kUsualRing = std::uint64_t{256} << 20;
/// So many dumps can follow one another before the rate limit holds the next back.
inline constexpr unsigned kDumpBurst = 5;

using Warn = std::function<void(const std::string&)>;

struct SlowCall {
  std::string function;
  std::chrono::nanoseconds limit{};
};

struct RecordOptions {
  /// Gets all of the run, or each ring as its process ends. Empty for none.
  std::filesystem::path dump;
  /// The program to run. For collect(), only its name.
  std::vector<std::string> command;
  /// Shell patterns. The hooks of a function stay off if one matches its name, or the end of its file's path.
  std::vector<std::string> off;
  /// Each process keeps nothing from before its first call of this function, which needs no namespace or class.
  std::string from;
  /// If not 0, each process keeps only so much of its latest records, in memory until it ends.
  std::uint64_t ringBytes = 0;
  /// Of the dump, and of all in the folder together; without it, half of the free disk.
  std::optional<std::uint64_t> mostBytes;
  /// Where a stripped program's tables are, for the options that name functions.
  std::vector<std::filesystem::path> symbols;

  // These need a ring.
  /// For the dumps of crashes and triggers. Without it, a trigger's goes beside `dump`.
  std::filesystem::path folder;
  unsigned mostDumps = 20;
  std::chrono::nanoseconds dumpInterval = std::chrono::minutes(1);
  std::vector<std::string> throwTypes;
  std::vector<SlowCall> slowCalls;
  /// If not 0, the share of CPU time that recording may take.
  double budget = 0;
  /// If not 0, how far back the ring should reach.
  std::chrono::nanoseconds history{};

  /// For what the user should hear while the program runs. Called from any thread.
  Warn warn;
};

struct Outcome {
  int status = 0;  // the command's; 128 + N after signal N
  bool hasDump = false;
};

/// Runs the command, and collects the records of every process with hooks that it starts, until all have ended.
[[nodiscard]] Result<Outcome> record(const RecordOptions& options);

/// The same for a program that runs already, and has started us for its REEL_RECORD.
[[nodiscard]] Result<Outcome> collect(const RecordOptions& options);

/// Saves each of this user's rings whose collector has died, and returns the dumps. Without `folder`, each goes to the
/// folder that its recording had, or else to the current one.
[[nodiscard]] Result<std::vector<std::filesystem::path>> recover(const std::filesystem::path& folder, const Warn& warn);

}  // namespace reel::recorder
