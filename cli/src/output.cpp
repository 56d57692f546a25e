#include "output.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>

namespace reel::cli {
namespace {

std::atomic<int> shownPercent = -1;

}  // namespace

void printJson(const Json& json) {
  hideProgress();
  fmt::print("{}\n", json.dump(2, ' ', false, Json::error_handler_t::replace));
}

std::string lineOf(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

Json toJson(const replay::Location& location) {
  return {{"function", location.function},
          {"file", location.source != nullptr ? location.source->path : ""},
          {"line", location.line}};
}

Json toJson(const replay::Recording& recording, replay::Moment moment, std::uint32_t thread) {
  return {{"step", moment.step}, {"time_ns", recording.timeNsOf(moment)}, {"thread", thread}};
}

std::string momentText(const replay::Recording& recording, replay::Moment moment, std::uint32_t thread) {
  return fmt::format("@{}  {}  thread {}", moment.step, replay::formatTime(recording.timeNsOf(moment)), thread);
}

std::string printable(std::string_view text) {
  const std::string quoted = fmt::format("{:?}", text);
  return quoted.substr(1, quoted.size() - 2);
}

std::string printableLine(std::string_view text) {
  std::string line;
  for (std::size_t end = 0; !text.empty(); text.remove_prefix(std::min(end + 1, text.size()))) {
    end = std::min(text.find_first_of("\"\\\t"), text.size());
    line.append(printable(text.substr(0, end))).append(text.substr(end, 1));
  }
  return line;
}

std::string placeText(const replay::Recording& recording, const replay::Location& location) {
  return printable(recording.placeOf(location));
}

void note(std::string_view text) {
  hideProgress();
  static_cast<void>(std::fflush(stdout));
  fmt::print(stderr, "reel: {}\n", text);
}

void showProgress(const char* job, double share) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds kUnnoticed(500);
  static const Clock::time_point kFirst =
      isatty(STDERR_FILENO) != 0 ? Clock::now() + kUnnoticed : Clock::time_point::max();
  const int percent = static_cast<int>(100 * share);
  if (Clock::now() >= kFirst && shownPercent.exchange(percent) != percent)
    fmt::print(stderr, "\r\x1b[K{}: {}%", job, percent);
}

void hideProgress() {
  if (shownPercent.exchange(-1) >= 0) static_cast<void>(std::fputs("\r\x1b[K", stderr));
}

bool Rows::add(const Json& row) {
  fmt::print("{}\n  {}", count_ == 0 ? fmt::format("{{\"{}\": [", name_) : ",", lineOf(row));
  return ++count_ < query_.rows;
}

bool Rows::addText(std::string_view row) {
  hideProgress();
  fmt::print("{}\n", row);
  return ++count_ < query_.rows;
}

int Rows::finish(const Json& more) {
  hideProgress();
  if (query_.json) {
    fmt::print("{}]", count_ == 0 ? fmt::format("{{\"{}\": [", name_) : "\n");
    for (const auto& [key, value] : more.items()) fmt::print(", \"{}\": {}", key, value.dump());
    fmt::print("}}\n");
  }
  return count_ != 0 ? kDone : kAnswerIsNo;
}

}  // namespace reel::cli
