// Times questions at random moments of an open dump, and prints the figures as JSON. Times are in milliseconds.
#include <algorithm>
#include <cstdio>
#include <random>

#include "reel/replay/history.h"
#include "reel/replay/hits.h"
#include "reel/replay/why.h"
#include "times.h"
#include "values/types.h"

namespace {

using namespace reel::replay;
using reel::bench::Times;

/// A scalar that a local or a global is, or leads to.
NamedValue someObject(const State& state, std::mt19937_64& random) {
  std::vector<NamedValue> all = state.locals(0);
  if (all.empty() || random() % 8 == 0) all = state.globals(0);
  NamedValue object = all.empty() ? NamedValue() : all[random() % all.size()];
  for (int level = 0; !all.empty() && level < 4 && state.childCount(object.value) != 0; ++level)
    object = state.child(object.value, random() % std::min<std::uint64_t>(state.childCount(object.value), 1000));
  return object;
}

/// The line whose hits are nearest above a million, or else the most, and a condition on one of its locals.
void printBusyLine(const Recording& recording) {
  constexpr std::uint64_t kWanted = 1'000'000;
  std::vector<std::tuple<std::uint64_t, const Source*, std::uint32_t>> lines;
  for (const Source* source : recording.sources()) {
    for (const auto& [line, count] : hitCounts(recording, *source)) {
      if (count != 0) lines.emplace_back(count >= kWanted ? count : UINT64_MAX - count, source, line);
    }
  }
  std::ranges::sort(lines);
  for (const auto& [rank, source, line] : lines) {
    const Hits hits = Hits::ofLine(recording, *source, line);
    const auto state = State::at(recording, hits.at(0));
    for (const auto& [name, value] : state->locals(0)) {
      if (!value.type->isInteger() || state->show(value).certainty != Certainty::Exact) continue;
      return fmt::print(R"("line": "{}", "hits": {}, "condition": "{} + 1 == 123456")",
                        recording.placeOf({source, line}), hits.count(), name);
    }
  }
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape)
int main(int argc, char** argv) {
  const auto opened = Recording::open(argc >= 2 ? argv[1] : "");
  if (!opened) {
    fmt::print(stderr, "{}\n", opened.error().message);
    return 2;
  }
  const Recording& recording = **opened;
  std::mt19937_64 random(1);
  Times moments;
  Times writes;
  Times trails;
  for (int round = 0; round < 300; ++round) {
    const Moment moment{random() % (recording.end().step + 1)};
    moments.add([&] {
      const auto state = State::at(recording, moment);
      for (std::size_t frame = 0; frame < state->depth(); ++frame) static_cast<void>(state->callText(frame));
      for (const NamedValue& local : state->locals(0)) static_cast<void>(state->show(local.value, 16));
    });
    const auto state = State::at(recording, {random() % (recording.end().step + 1)});
    // The expressions after the dump are asked for in turn with the random objects.
    const int named = round % (argc - 1);
    const NamedValue object =
        named == 0 ? someObject(*state, random) : NamedValue{"", state->evaluate(argv[named + 1]).value()};
    if (object.value.type == nullptr) continue;
    writes.add([&] { return nextUse(*state, 0, object.value, Use::Write, Direction::Backward).has_value(); });
    if (round % 15 == 0) trails.add([&] { return whyValue(*state, 0, object).has_value(); });
  }
  fmt::print("{{");
  moments.print("moment");
  writes.print("write");
  trails.print("why");
  printBusyLine(recording);
  fmt::print("}}\n");
}
