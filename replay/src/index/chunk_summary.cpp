#include "index/chunk_summary.h"

#include <algorithm>
#include <utility>

namespace reel::replay {

/// Up to the first event that takes more than a line at hand. It makes no call, and so keeps all in registers.
[[gnu::noinline]] const Event* Summariser::gatherAccesses(const Event* next, const Event* end) {
  for (; next != end; ++next) {
    const auto kind = static_cast<std::size_t>(next->kind);
    if (kind >= accessed_.size() || !accessed_[kind].addToLine(next->address, next->size)) break;
  }
  return next;
}

ChunkSummary Summariser::summarise(const DecodedChunk& chunk) {
  ChunkSummary summary{.eventCount = static_cast<std::uint32_t>(chunk.events.size()),
                       .stepCount = static_cast<std::uint32_t>(chunk.steps.size()),
                       .missingAtEnd = chunk.missingAtEnd};
  for (std::size_t cut = 0; cut < chunk.cuts.size(); ++cut) {
    Piece& piece = summary.pieces.emplace_back(chunk.cuts[cut]);
    const std::uint32_t end = cut + 1 < chunk.cuts.size() ? chunk.cuts[cut + 1].event : summary.eventCount;
    for (std::uint32_t i = piece.start.event; i < end; ++i) {
      const Event* next = gatherAccesses(&chunk.events[i], &chunk.events[end]);
      if ((i = next - chunk.events.begin()) == end) break;
      const Event& event = *next;
      if (hasRange(event.kind)) {
        gathererFor(event.kind).add(event.address, event.size);
        if (event.kind == EventKind::Born) lifetimes_.add(event.address, event.size);
        if (event.kind == EventKind::Allocate) summary.blocks.push_back({i, event.kind, event.address, event.size});
      } else if (needsBlockSize(event.kind)) {
        summary.blocks.push_back({i, event.kind, event.address, event.size});
      } else if (event.kind == EventKind::Unrecorded) {
        const auto hazard = static_cast<std::uint8_t>(hazardOf(event));
        piece.hazardEnds[hazard] = i + 1;
        if (event.size == 0) piece.running = std::max<std::uint8_t>(piece.running, hazard + 1);
        summary.letsEscape = summary.letsEscape || static_cast<Reach>(event.data) == Reach::Linked;
      } else if (event.kind == EventKind::Escape) {
        summary.letsEscape = true;
      } else if (event.kind == EventKind::Named) {
        summary.hasNamedEvents = true;
      }
    }
  }
  summary.footprint = {gathererFor(EventKind::Read).take(), gathererFor(EventKind::Saw).take(),
                       gathererFor(EventKind::Write).take(), lifetimes_.take()};

  const auto count = [&, counts = counts_.data()](std::uint32_t counter) {
    if (counts[counter]++ == 0) [[unlikely]]
      summary.counts.emplace_back(counter, 0);
  };
  std::uint32_t shallowest = UINT32_MAX;
  for (const Step& step : chunk.steps) {
    count(step.site);
    shallowest = std::min(shallowest, step.depth);
  }
  summary.shallowestDepth = shallowest;
  for (const Entry& entry : chunk.entries) count(entry.counter);
  for (auto& [counter, total] : summary.counts) total = std::exchange(counts_[counter], 0);
  std::ranges::sort(summary.counts);
  summary.counts.shrink_to_fit();
  return summary;
}

}  // namespace reel::replay
