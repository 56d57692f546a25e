// The process's chunks: which a writer gets next, and where it goes when it is full.
#pragma once

#include "shared/shared_memory.h"

namespace reel::runtime {

/// May wait for the collector. In a ring that is full it is an old one, whose records are lost. Null if
/// tmpfs has no room for a first.
recorder::Chunk* takeChunk();
/// Marks the chunk that a forked child goes on with.
void reclaimChunk(const recorder::Chunk* chunk);
void handOver(const recorder::Chunk* chunk);
void discardChunk(const recorder::Chunk* chunk);
/// Lets its writer fill an open chunk again, unless a dump is reading it.
bool withdrawChunk(recorder::Chunk& chunk);

/// Returns false if nothing is kept any more.
bool waitForCollector();
/// Drops the full chunks, and keeps those that follow.
void beginKeeping();

template <class Number>
void raiseTo(std::atomic<Number>& mark, Number value) {
  for (Number seen = mark; seen < value && !mark.compare_exchange_weak(seen, value);) {
  }
}

}  // namespace reel::runtime
