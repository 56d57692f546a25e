#include "range_set.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <set>

#include "index/packed_ranges.h"

namespace reel::replay {
namespace {

TEST(RangeSet, HoldsExactlyTheBytesThatWereGathered) {
  EXPECT_TRUE(rc::check([](const std::vector<std::pair<std::uint16_t, std::uint8_t>>& accesses) {
    constexpr std::uint64_t kSpread = 37;  // far enough that lines push each other out of the gatherer
    RangeGatherer gatherer;
    std::set<std::uint64_t> bytes;
    for (const auto& [place, length] : accesses) {
      const std::uint64_t size = length % 3 == 0 ? 2 * length : length % 9;
      gatherer.add(place * kSpread, size);
      for (std::uint64_t i = 0; i < size; ++i) bytes.insert(place * kSpread + i);
    }
    const RangeSet set = gatherer.take();
    std::uint64_t total = 0;
    for (const Range range : set.ranges()) total += range.size();
    RC_ASSERT(total == bytes.size());
    const PackedRanges packed(set);
    RC_ASSERT(packed.unpacked().ranges() == set.ranges());
    for (const std::uint64_t byte : bytes) {
      RC_ASSERT(set.maskIn(Range::at(byte, 2)) == (bytes.contains(byte + 1) ? 3U : 1U));
      RC_ASSERT(packed.maskIn(Range::at(byte, 64)) == set.maskIn(Range::at(byte, 64)));
      RC_ASSERT(packed.overlaps(Range::at(byte + 1, 1)) == bytes.contains(byte + 1));
    }
  }));
}

TEST(RangeSet, AStrideIsPackedOnceAndSearchedInPlace) {
  EXPECT_TRUE(rc::check([](const std::vector<std::array<std::uint8_t, 3>>& strides) {
    std::vector<Range> ranges{{0, 1}};
    for (const auto& [gap, size, times] : strides) {
      for (int i = 0; i < times % 20; ++i) ranges.push_back(Range::at(ranges.back().end + 1 + gap % 9, 1 + size % 9));
    }
    const RangeSet set(ranges);
    const PackedRanges packed(set);
    RC_ASSERT(packed.stored.bytes().size() <= 3 + 5 * strides.size());
    RC_ASSERT(packed.unpacked().ranges() == ranges);
    for (std::uint64_t byte = 0; byte < ranges.back().end + 9; byte += 3)
      RC_ASSERT(packed.maskIn(Range::at(byte, 11)) == set.maskIn(Range::at(byte, 11)));
  }));
}

TEST(RangeSet, ARangeAtTheTopOfMemoryDoesNotWrap) {
  const RangeSet set({Range::at(UINT64_MAX - 2, 100)});
  EXPECT_EQ(set.maskIn(Range::at(0, 64)), 0U);
  EXPECT_EQ(set.maskIn(Range::at(UINT64_MAX - 3, 3)), 6U);
}

}  // namespace
}  // namespace reel::replay
