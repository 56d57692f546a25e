#include "index/footprints.h"

#include <algorithm>

#include "parallel.h"

namespace reel::replay {
namespace {

constexpr std::size_t kFanOut = 64;

RangeSet unionOf(std::span<const FootprintTree::Node> nodes, RangeSet Footprint::* kind) {
  if (nodes.size() == 1) return nodes[0].footprint->*kind;
  const std::size_t half = nodes.size() / 2;
  return RangeSet::unite(unionOf(nodes.first(half), kind), unionOf(nodes.subspan(half), kind));
}

}  // namespace

FootprintTree::FootprintTree(const Timeline& timeline, std::span<const ChunkSummary> summaries) : levels_(1) {
  for (auto chunk = timeline.chunksBackwards().rbegin(); chunk != timeline.chunksBackwards().rend(); ++chunk) {
    const Segment& last = timeline.segments()[timeline.segmentsOf(*chunk).back()];
    levels_[0].push_back({&summaries[*chunk].footprint, timeline.segments()[timeline.segmentsOf(*chunk).front()].tick,
                          last.endTick(), last.to, *chunk});
  }
  while (levels_.back().size() > 4 * kFanOut) {
    const std::span<const Node> below = levels_.back();
    std::vector<Node> level((below.size() + kFanOut - 1) / kFanOut);
    std::vector<Footprint>& footprints = merged_.emplace_back(level.size());
    inParallel(level.size(), [&] {
      return [&](std::size_t i) {
        const auto nodes = below.subspan(i * kFanOut, std::min(kFanOut, below.size() - i * kFanOut));
        for (const auto kind : {&Footprint::read, &Footprint::seen, &Footprint::written, &Footprint::lifetimes})
          footprints[i].*kind = unionOf(nodes, kind);
        level[i] = {&footprints[i], std::ranges::min(nodes, {}, &Node::firstTick).firstTick, nodes.back().endTick,
                    std::ranges::max(nodes, {}, &Node::lastStamp).lastStamp};
        return true;
      };
    });
    levels_.push_back(std::move(level));
  }
}

void FootprintTree::search(bool backwards, const std::function<bool(const Node&)>& matters,
                           const std::function<void(std::uint32_t)>& visit) const {
  const auto descend = [&](const auto& self, std::size_t level, std::size_t first, std::size_t most) -> void {
    const std::size_t count = std::min(most, levels_[level].size() - first);
    for (std::size_t turn = 0; turn < count; ++turn) {
      const std::size_t i = first + (backwards ? count - 1 - turn : turn);
      if (!matters(levels_[level][i])) continue;
      level == 0 ? visit(levels_[0][i].chunk) : self(self, level - 1, i * kFanOut, kFanOut);
    }
  };
  descend(descend, levels_.size() - 1, 0, SIZE_MAX);
}

}  // namespace reel::replay
