// Results go to standard output; progress and errors go to standard error.
#pragma once

#include <nlohmann/json.hpp>

#include <atomic>
#include <chrono>
#include <memory>
#include <string_view>

#include "commands.h"
#include "reel/replay/state.h"

namespace reel::cli {

using Json = nlohmann::ordered_json;

void printJson(const Json& json);
Json toJson(const replay::Location& location);
/// The step, time and thread of a moment.
Json toJson(const replay::Recording& recording, const replay::State& state);

inline double secondsOf(std::uint64_t ns) {
  return std::chrono::duration<double>(std::chrono::nanoseconds(ns)).count();
}

/// Recorded text, such as a path, with whatever a terminal would act on escaped.
std::string printable(std::string_view text);
/// FILE:LINE, with as much of the path as tells the file from the others.
std::string placeText(const replay::Recording& recording, const replay::Location& location);

/// On a terminal, shows how far a job has come once it takes long enough to notice.
class Progress {
 public:
  explicit Progress(std::string job);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();
  /// May be called from any thread.
  void show(double share);

 private:
  std::string job_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::atomic<int> percent_ = -1;
  bool isOnTerminal_;
};

struct Opened {
  std::unique_ptr<replay::Recording> recording;
  replay::Moment moment;
};
Result<Opened> open(const Query& query);

}  // namespace reel::cli
