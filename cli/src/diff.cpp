#include "output.h"
#include "reel/replay/comparison.h"

namespace reel::cli {
namespace {

using replay::Difference;
using replay::Recording;

struct Run {
  const char* name;
  const Recording& recording;
  Difference::Side Difference::* side;
};

Json jsonOf(const Run& run, const Difference& difference, std::size_t frames) {
  const Difference::Side& side = difference.*run.side;
  const auto state = side.moment ? replay::State::at(run.recording, *side.moment) : noAnswer("");
  Json json = state ? toJson(run.recording, *state, state->frames(frames)) : Json::object();
  if (side.moment) json.update(toJson(run.recording.locationOf(*side.moment)));
  json["text"] = side.text;
  return json;
}

void print(const Run& run, const Difference& difference, std::size_t frames) {
  const Difference::Side& side = difference.*run.side;
  const Recording& recording = run.recording;
  fmt::print("  {:<5} {}", run.name, printableLine(side.text));
  if (!side.moment) return fmt::print("\n");
  fmt::print("  {}  {}\n", momentText(recording, *side.moment, recording.threadOf(*side.moment)),
             placeText(recording, recording.locationOf(*side.moment)));
  if (const auto state = replay::State::at(recording, *side.moment); state && frames != 0) {
    fmt::print("        {}\n", printableLine(recording.locationOf(*side.moment).text()));
    printFrames(recording, *state, frames, "        ");
  }
}

}  // namespace

Result<int> runDiff(const Query& query, const std::string& goodDump, std::size_t most) {
  const auto good = open({.dump = goodDump, .symbols = query.symbols});
  if (!good) return failure(good);
  const auto bad = open(query);
  if (!bad) return failure(bad);
  const std::array runs{Run{"good", *good->recording, &Difference::good},
                        Run{"bad", *bad->recording, &Difference::bad}};
  const std::vector<Difference> differences = replay::compare(runs[0].recording, runs[1].recording, most);
  const std::array figures{figuresOf(runs[0].recording.summary()), figuresOf(runs[1].recording.summary())};
  hideProgress();
  if (query.json) {
    Json json{{"differences", Json::array()}};
    for (const Difference& one : differences) {
      Json& row = json["differences"].emplace_back(
          Json{{"kind", one.kind == Difference::Kind::Value ? "value" : "flow"}, {"subject", one.subject}});
      for (const Run& run : runs) row[run.name] = jsonOf(run, one, query.limit);
    }
    for (const auto& [run, own] : std::views::zip(runs, figures)) {
      for (const replay::Figure& figure : own)
        json[run.name][figure.key] = figure.number ? Json(*figure.number) : Json();
    }
    printJson(json);
  } else {
    for (const Difference& one : differences) {
      const bool isFirst = &one == differences.data();
      fmt::print("{} {}:\n", isFirst ? "The runs part in" : "Later, in", printableLine(one.subject));
      for (const Run& run : runs) print(run, one, isFirst ? query.limit : 0);
    }
    fmt::print("{}\n{:<12} {:>14} {:>14}\n", differences.empty() ? "The runs do not part.\n" : "", "", runs[0].name,
               runs[1].name);
    for (const auto& [one, other] : std::views::zip(figures[0], figures[1]))
      fmt::print("{:<12} {:>14} {:>14}\n", one.name, one.text, other.text);
  }
  for (const Run& run : runs) {
    if (!run.recording.summary().isWhole())
      note(fmt::format(
          "the {} dump lacks parts of its run; each thread is compared from its first recorded step to its next gap",
          run.name));
  }
  return differences.empty() ? kDone : kAnswerIsNo;
}

}  // namespace reel::cli
