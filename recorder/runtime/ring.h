// The full chunks of a process that keeps only its latest. Each stream has its own row of them, and the longest row
// gives up its oldest, so that a busy thread does not evict a quiet one's history.
#pragma once

#include "shared/shared_memory.h"

namespace reel::runtime {

/// All of these need the SharedLock.
bool isPinned(const recorder::Chunk& chunk);
void addToRing(const recorder::Chunk& chunk);
/// Null if a dump needs all that there are.
recorder::Chunk* takeFromRing();
void forgetRing();

}  // namespace reel::runtime
