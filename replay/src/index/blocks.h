// free() and realloc() are not told a block's size, so the index finds it by going through all allocations in order.
#pragma once

#include <span>

#include "index/timeline.h"

namespace reel::replay {

/// A chunk's events that make, end or change a block, packed.
struct BlockList {
  void add(std::uint32_t index, const Event& event);

  std::string bytes;
  std::uint64_t lastAddress = 0;
  std::uint32_t lastIndex = 0;
};

/// Fills in each summary's blockSizes, and adds the blocks that end or change to its lifetimes.
void findBlockSizes(const Timeline& timeline, std::span<ChunkSummary> summaries);

/// Turns the events that need a block's size into plain ones.
void applyBlockSizes(const ChunkSummary& summary, DecodedChunk& chunk);

}  // namespace reel::replay
