#pragma once

#include <deque>
#include <functional>
#include <span>

#include "index/timeline.h"

namespace reel::replay {

/// The chunks in the order of their ends, as the leaves of a tree in which each node has the bytes of all below it.
class FootprintTree {
 public:
  struct Node {
    const Footprint* footprint = nullptr;
    Tick firstTick = 0;
    Tick endTick = 0;
    std::uint64_t lastStamp = 0;
    std::uint32_t chunk = kNoChunk;  // of a leaf
  };

  /// `merged` is empty, or what merged() gave for the same summaries.
  FootprintTree(const Timeline& timeline, std::span<const ChunkSummary> summaries, std::deque<Footprint> merged);

  /// Those of the nodes above the leaves.
  [[nodiscard]] const std::deque<Footprint>& merged() const { return merged_; }

  /// Visits the leaves that `matters` accepts, with all their ancestors. It may change its mind between visits.
  void search(bool backwards, const std::function<bool(const Node&)>& matters,
              const std::function<void(std::uint32_t chunk)>& visit) const;

 private:
  std::vector<std::vector<Node>> levels_;
  std::deque<Footprint> merged_;
};

}  // namespace reel::replay
