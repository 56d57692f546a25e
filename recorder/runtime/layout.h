// What a snapshot needs to know of the program's memory, since the records that told of it may have been dropped.
#pragma once

#include <cstdint>

#include "shared/shared_memory.h"

namespace reel::runtime {

/// From now on, the blocks that code with hooks allocates are tracked. No library call changes those unnoticed.
void trackBlocks();
void ownBlock(std::uint64_t start, std::uint64_t size);
void disown(std::uint64_t start, std::uint64_t size);
/// From here to the end of the block, in whole words; 0 outside all that are tracked.
std::uint64_t restOfBlock(std::uint64_t address);

void addExtent(recorder::ExtentList& list, std::uint64_t start, std::uint64_t size);

}  // namespace reel::runtime
