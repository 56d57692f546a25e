#include "memory/memory_cursor.h"

#include <algorithm>

namespace reel::replay {
namespace {

constexpr std::size_t kMostWindows = 4096;

}  // namespace

void MemoryCursor::begin(const Segment& segment, const DecodedChunk& chunk) {
  for (const Segment* skipped = segment_; !windows_.empty() && ++skipped != &segment;) {
    if (skipped->chunk == kNoChunk || !harmless_.insert(skipped->chunk).second) continue;
    const Footprint& touched = index_.summaries()[skipped->chunk].footprint;
    std::erase_if(windows_, [&](std::uint64_t start) {
      return std::ranges::any_of(kFootprintParts,
                                 [&](auto part) { return (touched.*part).overlaps(Range::at(start, kWindowBytes)); });
    });
  }
  segment_ = &segment;
  events_ = eventsOf(segment, chunk);
  if (windows_.empty()) shadow_.reset();
  if (shadow_) shadow_->begin(segment);
}

void MemoryCursor::end() {
  if (shadow_) runTo(segment_->endTick());
}

void MemoryCursor::runTo(Tick tick) {
  for (const Event& event : events_.subspan(shadow_->now() - segment_->tick, tick - shadow_->now())) {
    const bool mayTouch = hasRange(event.kind) && (event.size > kWindowBytes || filter_[bitOf(event.address)] ||
                                                   filter_[bitOf(event.address + event.size - 1)]);
    for (auto window = mayTouch ? windows_.lower_bound(event.address - event.address % kWindowBytes) : windows_.end();
         window != windows_.end() && *window < event.range().end; ++window)
      shadow_->applyWithin(event, Range::at(*window, kWindowBytes));
    shadow_->pass(event);
  }
}

void MemoryCursor::read(Instant instant, std::uint64_t address, std::span<Byte> out) {
  std::ranges::fill(out, Byte{.mark = {Certainty::NotRecorded}});
  for (Range rest = Range::at(address, out.size()); !rest.isEmpty();) {
    const Range window = Range::at(rest.begin - rest.begin % kWindowBytes, kWindowBytes);
    const Range piece = window.within(rest);
    const std::span<Byte> bytes = out.subspan(piece.begin - address, piece.size());
    rest.begin = piece.end;
    memory_.takeOwnReads(instant, piece, bytes);
    if (std::ranges::all_of(bytes, [](Byte byte) { return byte.mark.certainty == Certainty::Exact; })) continue;
    if (!shadow_ || adopted_ == kMostWindows) {
      shadow_.emplace(memory_.newShadow()).begin(*segment_);
      windows_.clear();
      filter_.reset();
      adopted_ = 0;
    }
    runTo(instant.tick);
    if (!windows_.contains(window.begin)) {
      ShadowMemory found = memory_.shadowAt(instant, window);
      shadow_->adopt(found);
      windows_.insert(window.begin);
      filter_.set(bitOf(window.begin));
      harmless_.clear();
      ++adopted_;
    }
    memory_.readWindow(*shadow_, instant, piece, bytes, false);
  }
}

}  // namespace reel::replay
