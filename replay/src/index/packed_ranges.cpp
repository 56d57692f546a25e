// The bytes are a count of signposts, whether there are counts, the signposts, and then each range's gap, size and
// count.
#include "index/packed_ranges.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace reel::replay {
namespace {

constexpr std::size_t kRangesPerSignpost = 48;

struct [[gnu::packed]] Signpost {
  std::uint64_t last = 0;
  std::uint32_t offset = 0;
};

}  // namespace

void putNumber(std::string& bytes, std::uint64_t number) {
  for (; number >= 0x80; number >>= 7) bytes += static_cast<char>(number | 0x80);
  bytes += static_cast<char>(number);
}

PackedRanges::PackedRanges(std::span<const Range> ranges, std::span<const std::uint32_t> counts) {
  if (ranges.empty()) return;
  std::string bytes;
  bytes.reserve(4 * ranges.size());
  putNumber(bytes, (ranges.size() - 1) / kRangesPerSignpost * 2 + (counts.empty() ? 0 : 1));
  std::size_t nextSignpost = bytes.size();
  bytes.append((ranges.size() - 1) / kRangesPerSignpost * sizeof(Signpost), '\0');
  std::uint64_t last = 0;
  for (std::size_t i = 0; i < ranges.size(); last = ranges[i++].end) {
    if (const Signpost post{last, static_cast<std::uint32_t>(bytes.size())}; i != 0 && i % kRangesPerSignpost == 0)
      std::memcpy(&bytes[std::exchange(nextSignpost, nextSignpost + sizeof post)], &post, sizeof post);
    putNumber(bytes, ranges[i].begin - last);
    putNumber(bytes, ranges[i].size());
    if (!counts.empty()) putNumber(bytes, counts[i]);
  }
  stored = Stored(std::move(bytes));
}

PackedRanges::Reader PackedRanges::readerFrom(std::uint64_t number) const {
  const std::string_view bytes = stored.bytes();
  if (bytes.empty()) return {};
  const char* next = bytes.begin();
  const std::uint64_t head = takeNumber(next);
  const std::span posts(reinterpret_cast<const Signpost*>(next), head / 2);
  const auto after = std::ranges::partition_point(posts, [&](const Signpost& post) { return post.last <= number; });
  if (after == posts.begin()) return {next + posts.size_bytes(), bytes.end(), 0, head % 2 != 0};
  return {bytes.begin() + after[-1].offset, bytes.end(), after[-1].last, head % 2 != 0};
}

std::uint64_t PackedRanges::maskIn(Range window) const {
  std::uint64_t mask = 0;
  forEach(window, [&](Range range, std::uint64_t) { return mask |= range.maskIn(window), true; });
  return mask;
}

bool PackedRanges::overlaps(Range range) const {
  bool isFound = false;
  forEach(range, [&](Range, std::uint64_t) { return isFound = true, false; });
  return isFound;
}

bool PackedRanges::overlaps(const RangeSet& set) const {
  return std::ranges::any_of(set.ranges(), [this](Range range) { return overlaps(range); });
}

std::uint64_t PackedRanges::countAt(std::uint64_t number) const {
  std::uint64_t found = 0;
  forEach(Range::at(number, 1), [&](Range, std::uint64_t count) { return found = count, false; });
  return found;
}

RangeSet PackedRanges::unpacked() const {
  std::vector<Range> ranges;
  forEach({0, UINT64_MAX}, [&](Range range, std::uint64_t) { return ranges.push_back(range), true; });
  return RangeSet(std::move(ranges));
}

}  // namespace reel::replay
