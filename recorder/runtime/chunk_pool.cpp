#include "runtime/chunk_pool.h"

#include <algorithm>
#include <cstring>

#include "runtime/connection.h"
#include "runtime/ring.h"

namespace reel::runtime {

using namespace recorder;

namespace {

std::uint32_t indexOf(const Chunk* chunk) { return chunk - connection.memory->chunks.data(); }

bool hasFewFullChunks(std::uint32_t /*unused*/) {
  return connection.memory->fullChunks < kMostFullChunks || connection.memory->isDraining == 0;
}

bool isRingFull() {
  const SharedMemory& memory = *connection.memory;
  const std::uint32_t most = memory.hasBegun != 0 ? std::max(connection.welcome.ringChunks, 1U) : 1;
  return memory.isDraining == 0 && memory.fullChunks >= most;
}

bool isRingGrowing() {
  const std::uint32_t full = connection.memory->fullChunks;
  return full > kMostFullChunks && full < connection.welcome.ringChunks;
}

/// Needs the SharedLock. Null if there is none to drop.
Chunk* dropOldest(ChunkState next) {
  SharedMemory& memory = *connection.memory;
  Chunk* chunk = takeFromRing();
  if (chunk == nullptr) return nullptr;
  raiseTo(memory.lastDroppedStamp, chunk->endStamp);
  raiseTo(memory.lastDroppedNs, chunk->endNs);
  chunk->streamSlot = kMostStreams;  // if the process dies now, it is no stream's open chunk
  memory.states[indexOf(chunk)] = next;
  --memory.fullChunks;
  return chunk;
}

/// The lowest free one, whose pages are the likeliest to be in the cache. There are more chunks than streams.
Chunk& takeFreeChunk() {
  SharedMemory& memory = *connection.memory;
  const std::uint32_t count = connection.chunkCount();
  for (std::uint32_t i = isRingGrowing() ? memory.fullChunks % count : 0;; i = (i + 1) % count) {
    ChunkState state = memory.states[i].load(std::memory_order_relaxed);
    const bool isAvailable = state == ChunkState::Free || (state != ChunkState::Filling && !isKeeping());
    if (isAvailable && memory.states[i].compare_exchange_strong(state, ChunkState::Filling)) return memory.chunks[i];
    if (i + 1 == count) waitForCollector();
  }
}

}  // namespace

Chunk* takeChunk() {
  SharedMemory& memory = *connection.memory;
  const auto takeOldest = [] {
    const SharedLock lock;
    return dropOldest(ChunkState::Filling);
  };
  if (Chunk* oldest = isRingFull() && isKeeping() ? takeOldest() : nullptr) return oldest;
  Chunk& chunk = takeFreeChunk();
  if (connection.isRing() && !populate(&chunk, sizeof chunk)) {
    discardChunk(&chunk);
    return takeOldest();
  }
  raiseTo(memory.chunksUsed, indexOf(&chunk) + 1);
  // The collector's core has read these bytes. A fill takes them from its cache at once, where hooks would wait for
  // each line.
  std::memset(chunk.records.data(), 0, std::min(chunk.size, format::kChunkBytes));
  return &chunk;
}

void reclaimChunk(const Chunk* chunk) {
  connection.memory->states[indexOf(chunk)] = ChunkState::Filling;
  raiseTo(connection.memory->chunksUsed, indexOf(chunk) + 1);
}

void handOver(const Chunk* chunk) {
  SharedMemory& memory = *connection.memory;
  ++memory.fullChunks;
  memory.states[indexOf(chunk)] = ChunkState::Full;
  bool isInRing = false;
  if (memory.isDraining == 0) {
    const SharedLock lock;
    if ((isInRing = memory.isDraining == 0)) addToRing(*chunk);
  }
  if (!isInRing) memory.full.add(indexOf(chunk));
  if (!isInRing || isRingGrowing()) advance(memory.work, memory.idleWorkers, 1);
}

void discardChunk(const Chunk* chunk) { connection.memory->states[indexOf(chunk)] = ChunkState::Free; }

bool withdrawChunk(Chunk& chunk) {
  const SharedLock lock;
  if (isPinned(chunk)) return false;
  chunk.streamSlot = kMostStreams;
  chunk.startStamp = UINT64_MAX;
  return true;
}

bool waitForCollector() { return waitUntil(hasFewFullChunks, 0) || isKeeping(); }

void beginKeeping() {
  const SharedLock lock;
  while (dropOldest(ChunkState::Free) != nullptr) {
  }
  connection.memory->isDraining = connection.isRing() ? 0 : 1;
}

}  // namespace reel::runtime
