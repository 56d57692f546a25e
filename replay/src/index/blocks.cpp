#include "index/blocks.h"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

namespace reel::replay {
namespace {

constexpr std::uint64_t kUnknownSize = UINT64_MAX;

/// The size of a block that the library allocated, and whose bytes the program has taken for its own.
constexpr std::uint64_t kAdopted = std::uint64_t{1} << 62;

void resolve(Event& event, std::uint64_t oldSize) {
  if (oldSize != kUnknownSize && oldSize >= kAdopted) {
    event.kind = EventKind::Lend;
    event.size = oldSize - kAdopted;
    return;
  }
  const std::uint64_t start = event.address;
  const std::uint64_t newSize = event.size;
  if (oldSize == kUnknownSize || (event.kind == EventKind::Inherit && newSize <= oldSize)) {
    event.kind = EventKind::Nothing;
    return;
  }
  event.kind = newSize > oldSize ? EventKind::Allocate : EventKind::Free;
  event.address = start + std::min(oldSize, newSize);
  event.size = std::max(oldSize, newSize) - std::min(oldSize, newSize);
  event.data = start;
}

/// Takes a BlockList's events, in order.
struct BlockReader {
  /// Returns false if the next is not before `end`.
  bool take(std::uint32_t end) {
    const char* after = rest.data();
    if (rest.empty()) return false;
    const std::uint64_t next = index + takeNumber(after);
    if (next >= end) return false;
    index = next;
    block.kind = static_cast<EventKind>(takeNumber(after));
    block.address ^= takeNumber(after);
    block.size = takeNumber(after);
    rest.remove_prefix(after - rest.data());
    return true;
  }

  std::string_view rest;
  std::uint32_t index = 0;
  Event block{};
  std::string sizes;
  std::vector<Range> changed;
};

void finish(BlockReader& reader, ChunkSummary& summary) {
  PackedRanges& lifetimes = summary.footprint.lifetimes;
  if (!reader.changed.empty())
    lifetimes = PackedRanges(RangeSet::unite(lifetimes.unpacked(), RangeSet(std::move(reader.changed))));
  summary.blockSizes = Stored(std::move(reader.sizes));
  summary.blocks = {};
}

}  // namespace

void BlockList::add(std::uint32_t index, const Event& event) {
  putNumber(bytes, index - std::exchange(lastIndex, index));
  putNumber(bytes, static_cast<std::uint64_t>(event.kind));
  putNumber(bytes, event.address ^ std::exchange(lastAddress, event.address));
  putNumber(bytes, event.size);
}

void findBlockSizes(const Timeline& timeline, std::span<ChunkSummary> summaries) {
  std::map<std::uint64_t, std::uint64_t> sizes;
  std::unordered_map<std::uint64_t, std::uint64_t> adopted;
  std::unordered_map<std::uint32_t, std::uint64_t> lastFreed;  // by stream
  std::unordered_map<std::uint32_t, BlockReader> readers;      // by chunk
  for (const Segment& segment : timeline.segments()) {
    if (segment.chunk == kNoChunk) {
      sizes.clear();
      lastFreed.clear();
      continue;
    }
    ChunkSummary& summary = summaries[segment.chunk];
    BlockReader& reader = readers.try_emplace(segment.chunk, summary.blocks.bytes()).first->second;
    for (const Event* block = &reader.block; reader.take(segment.firstEvent + segment.eventCount);) {
      if (block->kind == EventKind::Allocate) {
        // A block that was here has been freed by unrecorded code.
        auto next = sizes.lower_bound(block->address);
        if (next != sizes.begin() && std::prev(next)->first + std::prev(next)->second > block->address) --next;
        while (next != sizes.end() && (next->first == block->address || next->first < block->address + block->size))
          next = sizes.erase(next);
        sizes.emplace_hint(next, block->address, block->size);
        continue;
      }
      const auto known = sizes.find(block->address);
      if (block->kind == EventKind::Reclaim) {
        if (known == sizes.end()) adopted[block->address] = std::max(adopted[block->address], block->size);
        continue;
      }
      std::uint64_t& freed = lastFreed.try_emplace(segment.stream, kUnknownSize).first->second;
      std::uint64_t oldSize = block->kind == EventKind::Inherit ? freed
                              : known != sizes.end()            ? known->second
                                                                : kUnknownSize;
      if (block->kind == EventKind::FreeBlock) freed = oldSize;
      if (known != sizes.end() && block->kind == EventKind::Resize) known->second = block->size;
      if (known != sizes.end() && block->kind == EventKind::FreeBlock) sizes.erase(known);
      if (block->kind == EventKind::FreeBlock) {
        if (const auto taken = adopted.extract(block->address); taken && oldSize == kUnknownSize)
          oldSize = kAdopted + taken.mapped();
      }
      putNumber(reader.sizes, oldSize + 1);
      Event event = *block;
      resolve(event, oldSize);
      if (hasRange(event.kind)) reader.changed.push_back(event.range());
    }
    if (&segment != &timeline.segments()[timeline.segmentsOf(segment.chunk).back()]) continue;
    finish(reader, summary);
    readers.erase(segment.chunk);
  }
}

void applyBlockSizes(const ChunkSummary& summary, DecodedChunk& chunk) {
  const std::string_view sizes = summary.blockSizes.bytes();
  const char* size = sizes.begin();
  for (auto event = chunk.events.begin(); event != chunk.events.end() && size != sizes.end(); ++event) {
    if (needsBlockSize(event->kind)) resolve(*event, takeNumber(size) - 1);
  }
}

}  // namespace reel::replay
