// The runtime's part in switching hooks: the budget, scopes, and the calls that the collector wants to hear of.
#pragma once

#include <cstdint>

#include "runtime/writer.h"

namespace reel::runtime {

/// A function whose word has kAsksRuntime is entered. This call is recorded, and the next may not be.
void admit(Writer& writer, std::uint32_t id);

/// Takes what has been recorded since the last time from the budget. At the end of a chunk, a call that has filled
/// all of it counts as many.
void chargeBudget(Writer& writer, bool endsChunk);

/// Whether the budget has no room for the chunk that has just been filled. A call cannot lose its hooks while it is
/// under way, so a long one is sampled by the chunk.
bool isChunkOverBudget(Writer& writer);

/// Whether the calling thread records all functions.
bool isInScope();
void restoreScopesInChild();

}  // namespace reel::runtime
