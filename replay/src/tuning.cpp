#include "reel/replay/tuning.h"

#include <algorithm>
#include <map>
#include <set>

#include "engine.h"
#include "reel/format/patterns.h"

namespace reel::replay {
namespace {

/// In nanoseconds, from bench/run, and rounded up.
struct Prices {
  double step;
  double call;
};
constexpr Prices kPricesOfC{2, 8};
constexpr Prices kPricesOfCxx{10, 25};
constexpr double kEventNs = 5;
constexpr double kDarkEventNs = 0.5;
/// No program runs its steps faster.
constexpr double kNativeStepNs = 0.2;
/// The rest is for the errors of these guesses.
constexpr double kShareToSpend = 0.5;

struct Tally {
  Tuning::Function function;
  std::set<std::pair<const Source*, std::uint32_t>> lines;
  double costNs = 0;
  bool isKept = false;
};

/// Over the part of the run that the dump has.
double cpuNsOf(const Summary& summary) {
  const std::uint64_t startNs = summary.startNs + summary.durationNs - summary.windowNs;
  if (summary.samples.size() < 2) return static_cast<double>(summary.windowNs);
  const format::SampleEntry& last = *summary.samples.back();
  const auto after = std::find_if(summary.samples.begin() + 1, summary.samples.end() - 1,
                                  [&](const format::SampleEntry* next) { return next->timeNs > startNs; });
  const format::SampleEntry& first = **std::prev(after);
  return static_cast<double>(last.cpuNs - first.cpuNs) /
         std::max(static_cast<double>(last.timeNs - first.timeNs), 1.0) * static_cast<double>(summary.windowNs);
}

std::vector<Tally> talliesOf(const Engine& engine, const std::vector<std::string>& kept) {
  const std::vector<std::uint64_t>& counts = engine.index->totalCounts();
  // reel.toml names all overloads and instantiations at once.
  std::map<std::string_view, Tally> byName;
  for (const Function& function : engine.program->functions()) {
    Tally& tally = byName[function.table->name];
    const Prices prices = function.table->isTagged() ? kPricesOfCxx : kPricesOfC;
    tally.function.name = function.table->name;
    tally.function.calls += counts[function.entryCounter];
    tally.costNs += prices.call * static_cast<double>(counts[function.entryCounter]);
    for (std::uint32_t site = function.firstSite; site < function.entryCounter; ++site) {
      const Location location = function.locationOf(site - function.firstSite);
      if (counts[site] != 0) tally.lines.emplace(location.source, location.line);
      tally.function.steps += counts[site];
      tally.costNs += prices.step * static_cast<double>(counts[site]);
    }
    tally.function.lines = tally.lines.size();
    const std::string& file = function.module->table->files[function.table->file].path;
    tally.isKept = tally.isKept || std::ranges::any_of(kept, [&](const std::string& pattern) {
                     return format::matchesFunction(pattern, function.table->name, file);
                   });
  }
  std::vector<Tally> tallies;
  tallies.reserve(byName.size());
  for (auto& [name, tally] : byName) tallies.push_back(std::move(tally));
  std::ranges::stable_sort(tallies, std::greater(), &Tally::costNs);
  return tallies;
}

/// Those that cost a hook of their own.
double eventsOf(const Engine& engine) {
  const bool hasCxx =
      std::ranges::any_of(engine.program->modules(), [](const Module& module) { return module.table->isCxx; });
  return hasCxx ? static_cast<double>(engine.index->segments().back().tick) : 0;
}

void add(Tuning::Function& total, const Tuning::Function& function) {
  total.calls += function.calls;
  total.steps += function.steps;
  total.lines += function.lines;
}

}  // namespace

Tuning tune(const Recording& recording, double budget, const std::vector<std::string>& kept) {
  const Engine& engine = recording.engine();
  const std::vector<Tally> tallies = talliesOf(engine, kept);
  Tuning tuning;
  double allNs = 0;
  double choiceNs = 0;  // of those that may be dropped
  for (const Tally& tally : tallies) {
    add(tuning.all, tally.function);
    allNs += tally.costNs;
    choiceNs += tally.isKept ? 0 : tally.costNs;
  }
  const double events = eventsOf(engine);
  const double nativeNs = std::max({cpuNsOf(recording.summary()) - 2 * (allNs + kEventNs * events),
                                    kNativeStepNs * static_cast<double>(tuning.all.steps), kDarkEventNs * events, 1.0});
  const double allowedNs = kShareToSpend * budget * nativeNs;
  for (const Tally& tally : tallies) {
    if (choiceNs <= allowedNs || tally.costNs == 0) break;
    if (tally.isKept) continue;
    tuning.dropped.push_back(tally.function);
    add(tuning.allDropped, tally.function);
    choiceNs -= tally.costNs;
    allNs -= tally.costNs;
  }
  tuning.dropsLibrary = kDarkEventNs * events > allowedNs;
  tuning.cost = allNs / nativeNs;
  return tuning;
}

Precision precisionOf(const Recording& recording) {
  constexpr double kMostOverhead = 0.95;
  const Engine& engine = recording.engine();
  double hooksNs = kEventNs * eventsOf(engine);
  for (const Tally& tally : talliesOf(engine, {})) hooksNs += tally.costNs;
  std::map<std::uint64_t, std::uint64_t> stepsByInterval;
  for (const Segment& segment : engine.index->segments())
    stepsByInterval[segment.endNs - segment.startNs] += segment.stepCount;
  std::uint64_t steps = 0;
  const auto median = std::ranges::find_if(
      stepsByInterval, [&](const auto& entry) { return 2 * (steps += entry.second) >= recording.end().step; });
  return {median->first, std::min(hooksNs / std::max(cpuNsOf(recording.summary()), 1.0), kMostOverhead)};
}

std::string Precision::text() const {
  return fmt::format(
      "Times are spread evenly over the steps between readings of the clock, about {} apart. Recording took roughly "
      "{:.0f}% of the CPU time.",
      formatDuration(intervalNs), 100 * overhead);
}

}  // namespace reel::replay
