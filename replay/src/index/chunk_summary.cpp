#include "index/chunk_summary.h"

#include <algorithm>
#include <utility>

#include "index/blocks.h"

namespace reel::replay {

namespace {

/// A thread that takes locks while the others wait has a stamp for each, which orders nothing.
std::uint32_t endOfPiece(std::span<const Cut> cuts, std::uint32_t first, std::uint64_t lastStamp) {
  constexpr std::uint64_t kLongestNs = 20'000;  // since its time is spread evenly over its steps
  const auto follows = [&](std::uint32_t cut) {
    return cut < cuts.size() && cuts[cut].kind == Cut::Kind::Stamp && cuts[cut].order == cuts[cut].stamp &&
           cuts[cut].stamp == cuts[first].stamp + (cut - first) && cuts[cut].stamp < lastStamp &&
           cuts[cut].timeNs - cuts[first].timeNs <= kLongestNs;
  };
  std::uint32_t end = first + 1;
  if (first == 0 || !follows(first) || !follows(end)) return end;
  while (follows(end + 1)) ++end;
  return end;
}

}  // namespace

Summariser::Summariser(const Program& program) : counts_(program.siteCount()), nextCounter_(program.siteCount()) {
  std::uint32_t next = program.siteCount();
  for (auto function = program.functions().rbegin(); function != program.functions().rend(); ++function) {
    nextCounter_[function->entryCounter] = std::exchange(next, function->entryCounter);
    for (std::uint32_t site = function->entryCounter; site-- > function->firstSite;) {
      nextCounter_[site] = next;
      if (function->table->sites[site - function->firstSite].kind <= format::SiteKind::LineStep) next = site;
    }
  }
}

/// Up to the first event that takes more than a line at hand. It makes no call, and so keeps all in registers.
[[gnu::noinline]] const Event* Summariser::gatherAccesses(const Event* next, const Event* end) {
  for (; next != end; ++next) {
    const auto kind = static_cast<std::size_t>(next->kind);
    if (kind >= accessed_.size() || !accessed_[kind].addToLine(next->address, next->size)) break;
  }
  return next;
}

ChunkSummary Summariser::summarise(const DecodedChunk& chunk, std::uint64_t lastStamp) {
  ChunkSummary summary{.eventCount = static_cast<std::uint32_t>(chunk.events.size()),
                       .stepCount = static_cast<std::uint32_t>(chunk.steps.size()),
                       .shallowestFrame = chunk.shallowestFrame,
                       .missingAtEnd = chunk.missingAtEnd};
  BlockList blocks;
  for (std::uint32_t cut = 0; cut < chunk.cuts.size(); cut = summary.pieces.back().endCut) {
    Piece& piece = summary.pieces.emplace_back(chunk.cuts[cut], endOfPiece(chunk.cuts, cut, lastStamp));
    const std::uint32_t end = piece.endCut < chunk.cuts.size() ? chunk.cuts[piece.endCut].event : summary.eventCount;
    for (std::uint32_t i = piece.start.event; i < end; ++i) {
      const Event* next = gatherAccesses(&chunk.events[i], &chunk.events[end]);
      if ((i = next - chunk.events.begin()) == end) break;
      const Event& event = *next;
      if (hasRange(event.kind)) {
        gathererFor(event.kind).add(event.address, event.size);
        if (event.kind == EventKind::Born) lifetimes_.add(event.address, event.size);
        if (event.kind == EventKind::Allocate || event.kind == EventKind::Reclaim) blocks.add(i, event);
      } else if (needsBlockSize(event.kind)) {
        blocks.add(i, event);
      } else if (event.kind == EventKind::Unrecorded) {
        const auto hazard = static_cast<std::uint8_t>(hazardOf(event));
        piece.hazardEnds[hazard] = i + 1;
        if (event.size == 0) piece.running = std::max<std::uint8_t>(piece.running, hazard + 1);
        summary.letsEscape = summary.letsEscape || static_cast<Reach>(event.data) == Reach::Linked;
      } else if (event.kind == EventKind::Escape) {
        summary.letsEscape = true;
      } else if (event.kind == EventKind::Named) {
        summary.notices |= bitOf(Notice(event).kind);
      }
    }
  }
  summary.blocks = Stored(std::move(blocks.bytes));
  summary.footprint = {PackedRanges(gathererFor(EventKind::Read).take()),
                       PackedRanges(gathererFor(EventKind::Saw).take()),
                       PackedRanges(gathererFor(EventKind::Write).take()), PackedRanges(lifetimes_.take())};
  for (const Step& step : chunk.steps) summary.shallowestDepth = std::min(summary.shallowestDepth, step.depth);
  summary.counts = countsOf(chunk);
  return summary;
}

/// Steps that follow each other mostly have one count, and then share a range.
PackedRanges Summariser::countsOf(const DecodedChunk& chunk) {
  std::vector<std::uint32_t> counters;
  const auto count = [&, counts = counts_.data()](std::uint32_t counter) {
    if (counts[counter]++ == 0) [[unlikely]]
      counters.push_back(counter);
  };
  for (const Step& step : chunk.steps) count(step.site);
  for (const Entry& entry : chunk.entries) count(entry.counter);
  std::ranges::sort(counters);
  std::vector<Range> runs;
  std::vector<std::uint32_t> counts;
  for (const std::uint32_t counter : counters) {
    const std::uint32_t total = std::exchange(counts_[counter], 0);
    if (runs.empty() || counts.back() != total || nextCounter_[runs.back().end - 1] != counter) {
      runs.push_back({counter});
      counts.push_back(total);
    }
    runs.back().end = counter + 1;
  }
  return PackedRanges(runs, counts);
}

}  // namespace reel::replay
