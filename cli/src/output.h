// Results go to standard output; progress and errors go to standard error.
#pragma once

#include <nlohmann/json.hpp>

#include <chrono>
#include <memory>
#include <ranges>
#include <string_view>

#include "commands.h"
#include "open.h"

namespace reel::cli {

using Json = nlohmann::ordered_json;

void printJson(const Json& json);
std::string lineOf(const Json& json);
Json toJson(const replay::Location& location);
/// The step, time and thread of a moment.
Json toJson(const replay::Recording& recording, replay::Moment moment, std::uint32_t thread);
std::string momentText(const replay::Recording& recording, replay::Moment moment, std::uint32_t thread);

/// A stack, in both forms. The text has at most so many frames, and each line of it starts with the indent.
Json toJson(const replay::Recording& recording, const replay::State& state, const std::vector<replay::Frame>& frames);
void printFrames(const replay::Recording& recording, const replay::State& state, std::size_t most,
                 std::string_view indent = "");

inline double secondsOf(std::uint64_t ns) {
  return std::chrono::duration<double>(std::chrono::nanoseconds(ns)).count();
}

/// Recorded text, such as a path, with whatever a terminal would act on escaped.
std::string printable(std::string_view text);
/// The same for a line of source or output, whose quotes, backslashes and tabs stay as they are.
std::string printableLine(std::string_view text);
/// FILE:LINE, with as much of the path as tells the file from the others.
std::string placeText(const replay::Recording& recording, const replay::Location& location);

/// Prints to standard error, after the results so far.
void note(std::string_view text);

/// On a terminal, shows how far a job has come once it takes long enough to notice. Any thread may call these.
void showProgress(const char* job, double share);
void hideProgress();

/// Prints a list as its rows are found.
class Rows {
 public:
  /// `name` is the list's in JSON.
  Rows(const Query& query, std::string name) : query_(query), name_(std::move(name)) {}
  /// Both return whether more are wanted.
  bool add(const Json& row);
  bool addText(std::string_view row);
  /// Returns the exit status, which says whether there were any.
  int finish(const Json& more = Json::object());

 private:
  const Query& query_;
  std::string name_;
  std::size_t count_ = 0;
};

}  // namespace reel::cli
