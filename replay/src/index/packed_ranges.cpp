// The bytes are a count of signposts, whether there are counts, the signposts, and then each range's gap, size and
// count. Where a gap and size repeat, as a strided loop makes them do, they stand once: the gap, 0, the size, how
// often.
#include "index/packed_ranges.h"

#include <algorithm>

namespace reel::replay {
namespace {

constexpr std::size_t kRangesPerSignpost = 48;

struct [[gnu::packed]] Signpost {
  std::uint64_t last = 0;
  std::uint32_t offset = 0;  // from the first range
};

}  // namespace

void putNumber(std::string& bytes, std::uint64_t number) {
  for (; number >= 0x80; number >>= 7) bytes += static_cast<char>(number | 0x80);
  bytes += static_cast<char>(number);
}

PackedRanges::PackedRanges(std::span<const Range> ranges, std::span<const std::uint32_t> counts) {
  if (ranges.empty()) return;
  std::vector<Signpost> posts;
  std::string list;
  list.reserve(4 * ranges.size());
  std::uint64_t last = 0;
  for (std::size_t i = 0, written = 0; i < ranges.size();) {
    const std::uint64_t gap = ranges[i].begin - last;
    const std::uint64_t size = ranges[i].size();
    std::size_t times = 1;
    while (counts.empty() && i + times < ranges.size() &&
           ranges[i + times] == Range::at(ranges[i + times - 1].end + gap, size))
      ++times;
    if (size != 0) {
      if (written != 0 && written % kRangesPerSignpost == 0)
        posts.push_back({last, static_cast<std::uint32_t>(list.size())});
      ++written;
      putNumber(list, gap);
      if (times > 1) putNumber(list, 0);
      putNumber(list, size);
      if (times > 1 || !counts.empty()) putNumber(list, times > 1 ? times : counts[i]);
      last = ranges[i + times - 1].end;
    }
    i += times;
  }
  std::string bytes;
  putNumber(bytes, 2 * posts.size() + (counts.empty() ? 0 : 1));
  bytes.append(reinterpret_cast<const char*>(posts.data()), std::span(posts).size_bytes()).append(list);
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
  return {next + posts.size_bytes() + after[-1].offset, bytes.end(), after[-1].last, head % 2 != 0};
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
