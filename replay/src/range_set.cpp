#include "range_set.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace reel::replay {

RangeSet::RangeSet(std::vector<Range> ranges) {
  if (!std::ranges::is_sorted(ranges, {}, &Range::begin)) std::ranges::sort(ranges, {}, &Range::begin);
  std::size_t kept = 0;
  for (const Range range : ranges) {
    if (kept != 0 && range.begin <= ranges[kept - 1].end) {
      ranges[kept - 1].end = std::max(ranges[kept - 1].end, range.end);
    } else if (!range.isEmpty()) {
      ranges[kept++] = range;
    }
  }
  ranges_.assign(ranges.begin(), ranges.begin() + static_cast<std::ptrdiff_t>(kept));
}

RangeSet RangeSet::unite(const RangeSet& a, const RangeSet& b) {
  std::vector<Range> both(a.ranges_.size() + b.ranges_.size());
  std::ranges::merge(a.ranges_, b.ranges_, both.begin(), {}, &Range::begin, &Range::begin);
  return RangeSet(std::move(both));
}

std::uint64_t RangeSet::maskIn(Range window) const {
  std::uint64_t mask = 0;
  for (auto next = std::ranges::upper_bound(ranges_, window.begin, {}, &Range::end);
       next != ranges_.end() && next->begin < window.end; ++next) {
    mask |= next->maskIn(window);
  }
  return mask;
}

bool RangeSet::overlaps(Range range) const {
  const auto next = std::ranges::upper_bound(ranges_, range.begin, {}, &Range::end);
  return next != ranges_.end() && next->begin < range.end && !range.isEmpty();
}

void RangeGatherer::addSlowly(std::uint64_t address, std::uint64_t size) {
  Range range = Range::at(address, size);
  if (range.isEmpty()) return;
  if (range.size() > 4 * kLineBytes) {
    ranges_.push_back(range);
    return;
  }
  for (std::uint64_t piece = 0; range.begin < range.end; range.begin += piece) {
    piece = std::min(range.size(), kLineBytes - range.begin % kLineBytes);
    Line& line = lineFor(range.begin);
    if (range.begin - line.begin >= kLineBytes) replace(line, range.begin - range.begin % kLineBytes);
    line.mask |= Range::at(range.begin, piece).maskIn({line.begin, range.begin + piece});
  }
}

void RangeGatherer::replace(Line& line, std::uint64_t begin) {
  for (std::uint64_t mask = line.mask; mask != 0;) {
    const int first = std::countr_zero(mask);
    const int length = std::countr_one(mask >> first);
    ranges_.push_back(Range::at(line.begin + first, length));
    mask &= first + length == 64 ? 0 : UINT64_MAX << (first + length);
  }
  line = {begin, 0};
}

RangeSet RangeGatherer::take() {
  for (Line& line : lines_) {
    if (line.mask != 0) replace(line, line.begin);
  }
  return RangeSet(std::exchange(ranges_, {}));
}

}  // namespace reel::replay
