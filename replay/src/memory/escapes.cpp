#include "memory/escapes.h"

#include <algorithm>

#include "memory/escape_tracker.h"

namespace reel::replay {
namespace {

bool mayAnyEscape(const Program& program, const Index& index) {
  const auto mayHoldPointer = [](const StaticRange& variable) {
    return variable.isExported && variable.range.size() >= sizeof(void*);
  };
  return std::ranges::any_of(index.summaries(), &ChunkSummary::letsEscape) ||
         std::ranges::any_of(program.variables(), mayHoldPointer);
}

std::vector<Escape> track(const Program& program, Index& index) {
  EscapeTracker tracker(program);
  index.forEachSegment([&](const Segment& segment, const DecodedChunk* chunk) {
    if (chunk == nullptr) return;
    Tick tick = segment.tick;
    for (const Event& event : eventsOf(segment, *chunk)) tracker.apply(event, tick++);
  });
  return tracker.finish();
}

}  // namespace

void Escapes::find() {
  escapes_ = mayAnyEscape(program_, index_) ? index_.file().loadEscapes() : std::vector<Escape>();
  if (!escapes_) {
    escapes_ = track(program_, index_);
    index_.file().saveEscapes(*escapes_);
  }
  std::uint64_t furthestEnd = 0;
  for (auto first = escapes_->begin(); first != escapes_->end();) {
    const auto end =
        std::find_if(first, escapes_->end(), [&](const Escape& next) { return next.range != first->range; });
    furthestEnd = std::max(furthestEnd, first->range.end);
    extents_.push_back({{first, end}, furthestEnd});
    first = end;
  }
}

bool Escapes::hasEscaped(std::uint64_t address, Tick tick) {
  if (!escapes_) find();
  auto next = std::ranges::upper_bound(extents_, address, {},
                                       [](const Extent& extent) { return extent.escapes.front().range.begin; });
  while (next != extents_.begin() && std::prev(next)->furthestEnd > address) {
    --next;
    if (next->escapes.front().range.end <= address) continue;
    const auto time = std::ranges::lower_bound(next->escapes, tick, {}, &Escape::to);
    if (time != next->escapes.end() && time->from <= tick) return true;
  }
  return false;
}

}  // namespace reel::replay
