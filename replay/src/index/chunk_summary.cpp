#include "index/chunk_summary.h"

#include <algorithm>
#include <utility>

namespace reel::replay {

ChunkSummary Summariser::summarise(const DecodedChunk& chunk) {
  ChunkSummary summary{.eventCount = static_cast<std::uint32_t>(chunk.events.size()),
                       .stepCount = static_cast<std::uint32_t>(chunk.steps.size()),
                       .missingAtEnd = chunk.missingAtEnd};
  for (std::size_t cut = 0; cut < chunk.cuts.size(); ++cut) {
    Piece& piece = summary.pieces.emplace_back(chunk.cuts[cut]);
    const std::uint32_t end = cut + 1 < chunk.cuts.size() ? chunk.cuts[cut + 1].event : summary.eventCount;
    for (std::uint32_t i = piece.start.event; i < end; ++i) {
      const Event& event = chunk.events[i];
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
      }
    }
  }
  summary.footprint = {read_.take(), seen_.take(), written_.take(), lifetimes_.take()};

  const auto count = [&](std::uint32_t counter) {
    if (counts_[counter]++ == 0) summary.counts.emplace_back(counter, 0);
  };
  for (const Step& step : chunk.steps) {
    count(step.site);
    summary.shallowestDepth = std::min(summary.shallowestDepth, step.depth);
  }
  for (const Entry& entry : chunk.entries) count(entry.counter);
  for (auto& [counter, total] : summary.counts) total = std::exchange(counts_[counter], 0);
  std::ranges::sort(summary.counts);
  summary.counts.shrink_to_fit();
  return summary;
}

}  // namespace reel::replay
