#pragma once

#include <algorithm>

#include "engine.h"

namespace reel::replay {

/// Tells which numbers may be addresses in a run, since memory has no types.
class Addresses {
 public:
  explicit Addresses(const Engine& engine) {
    constexpr std::uint64_t kMargin = 1 << 20;
    std::vector<Range> ranges;
    const auto add = [&](Range range, std::uint64_t /*count*/) {
      if (!ranges.empty() && range.begin >= ranges.back().begin && range.end <= ranges.back().end) return true;
      ranges.push_back({std::max(range.begin, 2 * kMargin) - kMargin, range.end + kMargin});
      return true;
    };
    for (const StaticRange& constants : engine.program->constants()) add(constants.range, 0);
    const auto addRoot = [&](const FootprintTree::Node& root) {
      for (const auto part : kFootprintParts) (root.footprint->*part).forEach({kMargin, kHigh.begin}, add);
      return false;
    };
    engine.index->footprints().search(false, addRoot, nullptr);
    low_ = RangeSet(std::move(ranges));
  }

  [[nodiscard]] bool has(std::uint64_t word) const {
    return word - kHigh.begin < kHigh.size() || low_.overlaps(Range::at(word, 1));
  }

 private:
  /// Where Linux puts stacks, libraries, and programs that can be anywhere.
  static constexpr Range kHigh{0x5000'0000'0000, 0x8000'0000'0000};
  RangeSet low_;
};

}  // namespace reel::replay
