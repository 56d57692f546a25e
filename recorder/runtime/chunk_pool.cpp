#include "runtime/chunk_pool.h"

#include <sched.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "runtime/connection.h"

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
  return memory.isDraining == 0 && memory.fullChunks >= most && isCollecting();
}

bool isRingGrowing() {
  const std::uint32_t full = connection.memory->fullChunks;
  return full > kMostFullChunks && full < connection.welcome.ringChunks;
}

Chunk& warmedUp(Chunk& chunk) {
  if (isRingGrowing()) madvise(&chunk, sizeof chunk, MADV_POPULATE_WRITE);  // one fault in place of 66
  // The collector's core has read these bytes. A fill takes them from its cache at once, where hooks would wait for
  // each line.
  std::memset(chunk.records.data(), 0, std::min(chunk.size, format::kChunkBytes));
  return chunk;
}

/// Null if there is none just now.
Chunk* dropOldest(ChunkState next) {
  SharedMemory& memory = *connection.memory;
  const std::optional<std::uint32_t> oldest = memory.full.take();
  if (!oldest) return nullptr;
  Chunk& chunk = memory.chunks[*oldest];
  raiseTo(memory.lastDroppedStamp, chunk.endStamp);
  chunk.streamSlot = kMostStreams;  // if the process dies now, it is no stream's open chunk
  memory.states[*oldest] = next;
  --memory.fullChunks;
  return &chunk;
}

}  // namespace

Chunk* takeChunk() {
  SharedMemory& memory = *connection.memory;
  for (; isRingFull(); sched_yield()) {
    if (Chunk* oldest = dropOldest(ChunkState::Filling)) return oldest;
  }
  // The lowest free one, whose pages are the likeliest to be in the cache. There are more chunks than streams.
  const std::uint32_t count = connection.chunkCount();
  for (std::uint32_t i = isRingGrowing() ? memory.fullChunks % count : 0;; i = (i + 1) % count) {
    ChunkState state = memory.states[i].load(std::memory_order_relaxed);
    const bool isAvailable = state == ChunkState::Free || (state != ChunkState::Filling && !isCollecting());
    if (isAvailable && memory.states[i].compare_exchange_strong(state, ChunkState::Filling)) {
      raiseTo(memory.chunksUsed, i + 1);
      return &warmedUp(memory.chunks[i]);
    }
    if (i + 1 == count) waitForCollector();
  }
}

void reclaimChunk(const Chunk* chunk) {
  connection.memory->states[indexOf(chunk)] = ChunkState::Filling;
  raiseTo(connection.memory->chunksUsed, indexOf(chunk) + 1);
}

void handOver(const Chunk* chunk) {
  SharedMemory& memory = *connection.memory;
  ++memory.fullChunks;
  memory.states[indexOf(chunk)] = ChunkState::Full;
  memory.full.add(indexOf(chunk));
  if (memory.isDraining != 0 || isRingGrowing()) advance(memory.work, memory.idleWorkers, 1);
}

void discardChunk(const Chunk* chunk) { connection.memory->states[indexOf(chunk)] = ChunkState::Free; }

bool waitForCollector() { return waitUntil(hasFewFullChunks, 0); }

void beginKeeping() {
  while (dropOldest(ChunkState::Free) != nullptr) {
  }
  connection.memory->isDraining = connection.welcome.ringChunks == 0 ? 1 : 0;
}

}  // namespace reel::runtime
