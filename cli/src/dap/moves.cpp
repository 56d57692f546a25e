#include "dap/session.h"
#include "reel/replay/output.h"

namespace reel::cli::dap {
namespace {

constexpr std::size_t kMostLinesPerMove = 10'000;

}  // namespace

Session::Answer Session::move(const Json& arguments, std::optional<replay::Stride> stride,
                              replay::Direction direction) {
  afterResponse_ = [=, this, thread = arguments.value("threadId", 0U)] {
    const replay::Moment edge = direction == replay::Direction::Forward ? recording_->end() : replay::Moment();
    try {
      const auto next = stride ? replay::step(*recording_, moment_, *stride, direction, thread) : std::nullopt;
      travel({moment_, next.value_or(edge)}, stride ? "step" : "pause");
    } catch (const replay::Cancelled&) {
      printed_.clear();
      arrive(moment_, "pause");
    }
  };
  return Json::object();
}

void Session::travel(Passage passage, const char* reason) {
  if (passage.from == passage.to) return arrive(moment_, reason);
  std::vector<int> hitIds;
  for (const auto& [group, all] : breakpoints_) {
    for (const Breakpoint& breakpoint : all) {
      const auto found = breakpoint.stop ? breakpoint.stop(passage) : std::nullopt;
      if (!found) print(passage.from, "console", found.error().message);
      if (!found || !*found) continue;
      if (std::exchange(passage.to, **found) != **found) hitIds.clear();
      hitIds.push_back(breakpoint.id);
      reason = breakpoint.reason;
    }
  }
  for (const auto& [group, all] : breakpoints_) {
    for (const Breakpoint& breakpoint : all) {
      if (breakpoint.log) breakpoint.log(passage);
    }
  }
  if (passage.isForward()) {
    const auto show = [&](const replay::OutputLine& line) {
      return print(line.moment, line.isError ? "stderr" : "stdout", line.isRedacted ? "<redacted>" : line.text);
    };
    replay::forEachOutputLine(*recording_, passage.from, show, passage.to);
  }
  arrive(passage.to, reason, hitIds);
}

bool Session::print(replay::Moment moment, const char* category, std::string_view text) {
  if (printed_.size() > kMostLinesPerMove) return false;
  if (printed_.size() == kMostLinesPerMove) {
    moment = recording_->end();
    category = "console";
    text = "There are more lines; `reel output` and `reel hits` list them all.";
  }
  printed_.emplace(moment, Json{{"category", category}, {"output", printableLine(text) + "\n"}});
  return true;
}

void Session::arrive(replay::Moment moment, const char* reason, const std::vector<int>& hitIds) {
  for (auto& [when, line] : std::exchange(printed_, {})) channel_.tell("output", std::move(line));
  moment_ = moment;
  handles_.clear();
  states_.clear();
  const replay::Summary& summary = recording_->summary();
  Json stop{{"reason", reason},
            {"allThreadsStopped", true},
            {"hitBreakpointIds", hitIds},
            {"description", fmt::format("At @{}", moment.step)}};
  if (moment == recording_->end()) stop["description"] = stop["text"] = "Ended by " + printable(summary.ending());
  if (moment == recording_->end() && summary.signal() != 0) stop["reason"] = "exception";
  stop["threadId"] = recording_->threadOf(moment);
  channel_.tell("stopped", std::move(stop));
}

}  // namespace reel::cli::dap
