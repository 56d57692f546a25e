#include "reel/replay/check.h"

#include "output.h"

namespace reel::cli {

Result<int> runCheck(const Query& query, const std::string& rules) {
  using Event = replay::Violation::Event;
  const auto opened = open(query);
  if (!opened) return failure(opened);
  const replay::Recording& recording = *opened->recording;
  const auto jsonOf = [&](const Event& event) {
    Json json = toJson(recording, event.moment, event.thread);
    json.update(toJson(recording.locationOf(event.moment)));
    json["event"] = event.text;
    return json;
  };
  const auto textOf = [&](const Event& event) {
    return fmt::format("{}  {}  {}", momentText(recording, event.moment, event.thread),
                       placeText(recording, recording.locationOf(event.moment)), printableLine(event.text));
  };
  Rows rows(query, "violations");
  const auto undecided = replay::check(recording, rules, [&](const replay::Violation& violation) {
    if (query.json) {
      Json row{{"rule", violation.rule}, {"values", violation.values}};
      row.update(jsonOf(violation.event));
      row["causes"] = violation.causes | std::views::transform(jsonOf) | std::ranges::to<std::vector>();
      return rows.add(row);
    }
    std::string text = printableLine(violation.title()) + "\n";
    for (const Event& cause : violation.causes) text += fmt::format("  after  {}\n", textOf(cause));
    return rows.addText(fmt::format("{}  by     {}", text, textOf(violation.event)));
  });
  if (!undecided) return failure(undecided);
  const bool isBroken = rows.finish({{"undecided", undecided->count}}) == kDone;
  if (!isBroken && !query.json) fmt::print("No rule is broken.\n");
  if (undecided->count != 0)
    note(fmt::format("{} events were passed over, since an expression has no exact value there; at @{}, {}",
                     undecided->count, undecided->first.step, undecided->reason));
  if (!recording.summary().isWhole()) note("the dump lacks parts of the run, and the rules do not see their events");
  return isBroken ? kAnswerIsNo : kDone;
}

}  // namespace reel::cli
