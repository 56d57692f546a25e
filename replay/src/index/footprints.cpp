#include "index/footprints.h"

#include <algorithm>

#include "parallel.h"

namespace reel::replay {
namespace {

constexpr std::size_t kFanOut = 32;

RangeSet unionOf(std::span<const FootprintTree::Node> nodes, PackedRanges Footprint::* kind) {
  if (nodes.size() == 1) return (nodes[0].footprint->*kind).unpacked();
  const std::size_t half = nodes.size() / 2;
  return RangeSet::unite(unionOf(nodes.first(half), kind), unionOf(nodes.subspan(half), kind));
}

}  // namespace

FootprintTree::FootprintTree(const Timeline& timeline, std::span<const ChunkSummary> summaries,
                             std::deque<Footprint> merged)
    : levels_(1), merged_(std::move(merged)) {
  for (auto chunk = timeline.chunksBackwards().rbegin(); chunk != timeline.chunksBackwards().rend(); ++chunk) {
    const Segment& last = timeline.segments()[timeline.segmentsOf(*chunk).back()];
    levels_[0].push_back({&summaries[*chunk].footprint, timeline.segments()[timeline.segmentsOf(*chunk).front()].tick,
                          last.endTick(), last.to, *chunk});
  }
  for (std::size_t first = 0; levels_.back().size() > 2 * kFanOut; first += levels_.back().size()) {
    const std::span<const Node> below = levels_.back();
    std::vector<Node> level((below.size() + kFanOut - 1) / kFanOut);
    const bool isKnown = merged_.size() >= first + level.size();
    if (!isKnown) merged_.resize(first + level.size());
    inParallel(level.size(), [&] {
      return [&](std::size_t i) {
        const auto nodes = below.subspan(i * kFanOut, std::min(kFanOut, below.size() - i * kFanOut));
        Footprint& footprint = merged_[first + i];
        for (std::size_t part = 0; !isKnown && part < kFootprintParts.size(); ++part)
          footprint.*kFootprintParts[part] = PackedRanges(unionOf(nodes, kFootprintParts[part]));
        level[i] = {&footprint, std::ranges::min(nodes, {}, &Node::firstTick).firstTick, nodes.back().endTick,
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
