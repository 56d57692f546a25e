#include "runtime/ring.h"

#include "runtime/connection.h"

namespace reel::runtime {

using namespace recorder;

namespace {

/// Chunks are linked by their index, counted from 1.
struct Row {
  std::uint32_t oldest;
  std::uint32_t newest;
  std::uint32_t count;
};

/// By stream slot, so a thread that has ended leaves its row to the next. Many short threads then count as one.
constinit std::array<Row, kMostStreams> rows{};

Chunk& chunkAt(std::uint32_t link) { return connection.memory->chunks[link - 1]; }

Chunk* takeFrom(Row& row) {
  std::uint32_t before = 0;
  std::uint32_t link = row.oldest;
  for (; link != 0 && isPinned(chunkAt(link)); link = chunkAt(link).next) before = link;
  if (link == 0) return nullptr;
  (before != 0 ? chunkAt(before).next : row.oldest) = chunkAt(link).next;
  if (row.newest == link) row.newest = before;
  --row.count;
  return &chunkAt(link);
}

}  // namespace

bool isPinned(const Chunk& chunk) {
  return chunk.startStamp >= connection.memory->pinnedFrom && chunk.startStamp < connection.memory->pinnedTo;
}

void addToRing(const Chunk& chunk) {
  Row& row = rows[chunk.streamSlot];
  const std::uint32_t link = &chunk - connection.memory->chunks.data() + 1;
  chunkAt(link).next = 0;
  (row.newest != 0 ? chunkAt(row.newest).next : row.oldest) = link;
  row.newest = link;
  ++row.count;
}

Chunk* takeFromRing() {
  const SharedMemory& memory = *connection.memory;
  const std::span used(rows.data(), std::min(memory.streamsUsed.load(), kMostStreams));
  const std::uint64_t now = memory.historyNs != 0 ? clockNs() : 0;
  // Under --history, what is older than that goes first.
  const auto rank = [&](const Row& row) {
    return std::pair(row.count > 1 && memory.historyNs != 0 && chunkAt(row.oldest).endNs + memory.historyNs < now,
                     row.count);
  };
  if (Chunk* chunk = used.empty() ? nullptr : takeFrom(*std::ranges::max_element(used, {}, rank))) return chunk;
  for (Row& row : used) {
    if (Chunk* chunk = takeFrom(row)) return chunk;
  }
  return nullptr;
}

void forgetRing() {
  for (Row& row : rows) {
    if (row.count != 0) row = {};
  }
}

}  // namespace reel::runtime
