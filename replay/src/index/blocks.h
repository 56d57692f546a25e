// free() and realloc() are not told a block's size, so the index finds it by going through all allocations in order.
#pragma once

#include <span>

#include "index/timeline.h"

namespace reel::replay {

/// Fills in each summary's blockSizes, and adds the blocks that end or change to its lifetimes.
void findBlockSizes(const Timeline& timeline, std::span<ChunkSummary> summaries);

/// Turns the events that need a block's size into plain ones.
void applyBlockSizes(const ChunkSummary& summary, DecodedChunk& chunk);

}  // namespace reel::replay
