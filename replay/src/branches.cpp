#include "reel/replay/branches.h"

#include <algorithm>

#include "engine.h"
#include "trail/terms.h"

namespace reel::replay {
namespace {

/// For each condition, the steps that its frame ran next; kNoSite where it returned.
using Successors = std::vector<std::vector<std::pair<std::uint32_t, std::uint64_t>>>;

/// Follows one stream.
class Follower {
 public:
  Follower(std::span<const TermKind> kinds, Successors& successors) : kinds_(kinds), successors_(successors) {}

  void take(const Segment& segment, const DecodedChunk& chunk) {
    const Entry* entry = std::ranges::lower_bound(chunk.entries, segment.firstStep, {}, &Entry::step);
    for (std::uint32_t i = segment.firstStep; i < segment.firstStep + segment.stepCount; ++i) {
      const Step& step = chunk.steps[i];
      if (kinds_[step.site] == TermKind::Catch)
        std::erase_if(open_, [&](const Step& test) { return test.depth >= step.depth; });
      for (; entry != chunk.entries.end() && entry->step == i; ++entry) leaveTo(entry->depth - 1);
      leaveTo(step.depth);
      if (!open_.empty() && open_.back().depth == step.depth) decide(step.site);
      if (kinds_[step.site] == TermKind::Condition) open_.push_back(step);
    }
    if (segment.firstStep + segment.stepCount != chunk.steps.size()) return;
    for (; entry != chunk.entries.end(); ++entry) leaveTo(entry->depth - 1);
  }

  void leaveTo(std::uint32_t depth) {
    while (!open_.empty() && open_.back().depth > depth) decide(kNoSite);
  }

 private:
  void decide(std::uint32_t next) {
    auto& known = successors_[open_.back().site];
    open_.pop_back();
    const auto same = std::ranges::find_if(known, [&](const auto& one) { return one.first == next; });
    ++(same != known.end() ? *same : known.emplace_back(next, 0)).second;
  }

  std::span<const TermKind> kinds_;
  Successors& successors_;
  std::vector<Step> open_;
};

/// The test of `while (1)` has no choice, and that of a loop over a range has a step only where it goes on.
TermKind kindOfStep(Term root) {
  const std::vector<Term> terms = root.all();
  const bool isChoice = std::ranges::count(terms, TermKind::Computed, &Term::kind) + 1 < std::ssize(terms) &&
                        !std::ranges::contains(terms, TermKind::Element, &Term::kind);
  return root.kind() == TermKind::Condition && !isChoice ? TermKind::Step : root.kind();
}

Successors successorsOf(Index& index, std::span<const TermKind> kinds) {
  Successors successors(kinds.size());
  std::unordered_map<std::uint32_t, Follower> followers;
  index.sweep(index.timeline().chunksBackwards(), 0, [&](const Segment& segment, const DecodedChunk& chunk) {
    Follower& follower = followers.try_emplace(segment.stream, kinds, successors).first->second;
    follower.take(segment, chunk);
    if (index.endsRun(segment)) {
      follower.leaveTo(chunk.depthAtEnd);
      followers.erase(segment.stream);
    }
    return true;
  });
  return successors;
}

}  // namespace

std::map<const Source*, Branches> branchCounts(const Recording& recording) {
  const Program& program = *recording.engine().program;
  std::vector<TermKind> kinds(program.siteCount(), TermKind::Unknown);
  for (const Function& function : program.functions()) {
    for (std::uint32_t site = 0; site < function.table->sites.size(); ++site) {
      if (function.table->sites[site].kind <= format::SiteKind::LineStep)
        kinds[function.firstSite + site] = Term::ofSite(function, site).transform(kindOfStep).value_or(TermKind::Step);
    }
  }
  const Successors successors = successorsOf(*recording.engine().index, kinds);
  std::map<const Source*, Branches> counts;
  for (const Function& function : program.functions()) {
    std::map<std::uint32_t, std::uint32_t> onLine;
    for (std::uint32_t site = function.firstSite; site < function.entryCounter; ++site) {
      if (kinds[site] != TermKind::Condition) continue;
      const auto stepsUpTo = [&](std::uint32_t next) {
        return static_cast<std::uint32_t>(
            std::count_if(&kinds[site + 1], &kinds[next], [](TermKind kind) { return kind != TermKind::Unknown; }));
      };
      const auto isOnward = [&](std::uint32_t next) {
        return next > site && stepsUpTo(std::min(next, function.entryCounter)) == 0;
      };
      const Location place = function.locationOf(site - function.firstSite);
      Ways& ways = counts[place.source][{place.line, onLine[place.line]++}];
      const bool hasMany =
          std::ranges::count_if(successors[site], [&](const auto& one) { return !isOnward(one.first); }) > 1;
      ways.try_emplace(0);
      for (const auto& [next, count] : successors[site])
        ways[isOnward(next)           ? 0
             : hasMany && next > site ? stepsUpTo(std::min(next, function.entryCounter)) + 1
                                      : 1] += count;
      if (ways.size() == 1) ways.try_emplace(1);
    }
  }
  return counts;
}

}  // namespace reel::replay
