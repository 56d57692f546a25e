#include "index/blocks.h"

#include <algorithm>
#include <map>
#include <unordered_map>

namespace reel::replay {
namespace {

constexpr std::uint64_t kUnknownSize = UINT64_MAX;

void resolve(Event& event, std::uint64_t oldSize) {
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

}  // namespace

void findBlockSizes(const Timeline& timeline, std::span<ChunkSummary> summaries) {
  std::map<std::uint64_t, std::uint64_t> sizes;
  std::unordered_map<std::uint32_t, std::uint64_t> lastFreed;  // by stream
  std::vector<std::vector<Range>> changed(summaries.size());
  for (const Segment& segment : timeline.segments()) {
    if (segment.chunk == kNoChunk) {
      sizes.clear();
      lastFreed.clear();
      continue;
    }
    ChunkSummary& summary = summaries[segment.chunk];
    for (auto block = std::ranges::lower_bound(summary.blocks, segment.firstEvent, {}, &BlockEvent::event);
         block != summary.blocks.end() && block->event < segment.firstEvent + segment.eventCount; ++block) {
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
      std::uint64_t& freed = lastFreed.try_emplace(segment.stream, kUnknownSize).first->second;
      const std::uint64_t oldSize = block->kind == EventKind::Inherit ? freed
                                    : known != sizes.end()            ? known->second
                                                                      : kUnknownSize;
      if (block->kind == EventKind::FreeBlock) freed = oldSize;
      if (known != sizes.end() && block->kind == EventKind::Resize) known->second = block->size;
      if (known != sizes.end() && block->kind == EventKind::FreeBlock) sizes.erase(known);
      summary.blockSizes.push_back(oldSize);
      Event event{block->address, block->size, 0, kNoSite, block->kind};
      resolve(event, oldSize);
      if (hasRange(event.kind)) changed[segment.chunk].push_back(event.range());
    }
  }
  for (std::size_t i = 0; i < summaries.size(); ++i) {
    summaries[i].blocks = {};
    RangeSet& lifetimes = summaries[i].footprint.lifetimes;
    if (!changed[i].empty()) lifetimes = RangeSet::unite(lifetimes, RangeSet(std::move(changed[i])));
  }
}

void applyBlockSizes(const ChunkSummary& summary, DecodedChunk& chunk) {
  auto size = summary.blockSizes.begin();
  for (auto event = chunk.events.begin(); event != chunk.events.end() && size != summary.blockSizes.end(); ++event) {
    if (needsBlockSize(event->kind)) resolve(*event, *size++);
  }
}

}  // namespace reel::replay
