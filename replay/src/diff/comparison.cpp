#include "reel/replay/comparison.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "diff/counterparts.h"
#include "diff/thread_comparison.h"

namespace reel::replay {
namespace {

struct Role {
  std::string_view function;
  Both<std::vector<std::uint32_t>> firstChunks;  // in the order in which the threads were made
};

/// By the number of the first function that a thread runs. The first thread is a role of its own.
std::map<std::uint32_t, Role> rolesIn(const Runs& runs) {
  std::map<std::uint32_t, Role> roles;
  for (const int side : {0, 1}) {
    Engine& engine = runs.recordings[side]->engine();
    std::map<std::uint32_t, const Segment*> firsts;
    for (const Segment& segment : engine.index->segments()) {
      if (segment.stepCount != 0 && engine.index->entryOf(segment.chunk).level == 0)
        firsts.try_emplace(segment.thread, &segment);
    }
    std::vector<ThreadSummary> threads = runs.recordings[side]->summary().threads;
    std::ranges::stable_sort(threads, {}, &ThreadSummary::tid);
    for (const ThreadSummary& thread : threads) {
      const auto first = firsts.find(thread.number);
      if (first == firsts.end()) continue;
      const Function& function = engine.program->functionOfSite(engine.index->stepAt({first->second->step}).site);
      Role& role = roles[thread.number == 1 ? 0 : runs.numbers[side][function.entryCounter] + 1];
      role.function = function.table->name;
      role.firstChunks[side].push_back(first->second->chunk);
    }
  }
  return roles;
}

}  // namespace

std::vector<Difference> compare(const Recording& good, const Recording& bad, std::size_t most) {
  Runs runs{{&good, &bad},
            numberCounterparts(*good.engine().program, *bad.engine().program),
            {Addresses(good.engine()), Addresses(bad.engine())},
            Taint(*bad.engine().program)};
  std::vector<Difference> all;
  for (const auto& [number, role] : rolesIn(runs)) {
    const auto& [goods, bads] = role.firstChunks;
    for (const auto& [one, other] : std::views::zip(goods, bads))
      all.append_range(compareThreads(runs, {one, other}, most));
    if (goods.size() == bads.size()) continue;
    const auto sideOf = [&](const Recording& recording, const std::vector<std::uint32_t>& chunks, std::size_t paired) {
      Difference::Side side{.text = fmt::to_string(chunks.size())};
      if (paired < chunks.size()) side.moment = recording.engine().index->timeline().momentOf(chunks[paired], 0);
      return side;
    };
    all.push_back({Difference::Kind::Flow, fmt::format("the count of threads that run {}", role.function),
                   sideOf(good, goods, bads.size()), sideOf(bad, bads, goods.size())});
  }
  std::ranges::stable_sort(all, {}, [&](const Difference& one) { return one.bad.moment.value_or(bad.end()); });
  // Each thread may have found the same place.
  std::set<std::tuple<const Source*, std::uint32_t, std::string>> places;
  std::erase_if(all, [&](const Difference& one) {
    const Location place = bad.locationOf(one.bad.moment.value_or(bad.end()));
    return !places.emplace(place.source, place.line, one.subject).second;
  });
  const auto statusOf = [](const Summary& summary) {
    const format::EndEntry end = summary.processes[summary.process].end.value_or({});
    return std::pair(end.signal, end.exitCode);
  };
  if (all.empty() && statusOf(good.summary()) != statusOf(bad.summary()))
    all.push_back({Difference::Kind::Flow,
                   "the end",
                   {good.end(), good.summary().ending()},
                   {bad.end(), bad.summary().ending()}});
  all.resize(std::min(all.size(), most));
  return all;
}

}  // namespace reel::replay
