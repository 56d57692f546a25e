#include "output.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "reel/replay/navigation.h"

namespace reel::cli {

void printJson(const Json& json) { fmt::print("{}\n", json.dump(2, ' ', false, Json::error_handler_t::replace)); }

Json toJson(const replay::Location& location) {
  return {{"function", location.function},
          {"file", location.source != nullptr ? location.source->path : ""},
          {"line", location.line}};
}

Json toJson(const replay::Recording& recording, const replay::State& state) {
  return {{"step", state.moment().step}, {"time_ns", recording.timeNsOf(state.moment())}, {"thread", state.thread()}};
}

std::string printable(std::string_view text) {
  const std::string quoted = fmt::format("{:?}", text);
  return quoted.substr(1, quoted.size() - 2);
}

std::string placeText(const replay::Recording& recording, const replay::Location& location) {
  return printable(recording.placeOf(location));
}

Progress::Progress(std::string job) : job_(std::move(job)), isOnTerminal_(isatty(STDERR_FILENO) != 0) {}

Progress::~Progress() {
  if (percent_ >= 0) static_cast<void>(std::fputs("\r\x1b[K", stderr));
}

void Progress::show(double share) {
  constexpr std::chrono::milliseconds kUnnoticed(500);
  const int percent = static_cast<int>(100 * share);
  if (!isOnTerminal_ || percent <= percent_ || std::chrono::steady_clock::now() - start_ < kUnnoticed) return;
  percent_ = percent;
  fmt::print(stderr, "\r{}: {}%", job_, percent);
}

Result<Opened> open(const Query& query) {
  Progress progress("indexing");
  const auto report = [&](double share) {
    progress.show(share);
    return true;
  };
  auto recording = replay::Recording::open(query.dump, {query.pid, report, query.symbols});
  if (!recording) return failure(recording);
  const auto moment =
      query.at.empty() ? replay::defaultMoment(**recording) : replay::resolveMoment(**recording, query.at);
  if (!moment) return failure(moment);
  return Opened{std::move(*recording), *moment};
}

}  // namespace reel::cli
