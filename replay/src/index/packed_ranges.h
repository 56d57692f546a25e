#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "range_set.h"

namespace reel::replay {

/// Bytes that are its own, or a part of the index file, which outlives it.
class Stored {
 public:
  Stored() = default;
  explicit Stored(std::string own) : own_(std::move(own)) { own_.shrink_to_fit(); }
  static Stored inFile(std::string_view bytes) {
    Stored stored;
    stored.mapped_ = bytes;
    return stored;
  }
  [[nodiscard]] std::string_view bytes() const { return own_.empty() ? mapped_ : own_; }

 private:
  std::string own_;
  std::string_view mapped_;
};

/// Seven bits to a byte.
void putNumber(std::string& bytes, std::uint64_t number);
inline std::uint64_t takeNumber(const char*& next) {
  std::uint64_t number = 0;
  for (unsigned shift = 0;; shift += 7) {
    const auto byte = static_cast<std::uint8_t>(*next++);
    number |= std::uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return number;
  }
}

/// Ranges in order, each in two or three bytes and perhaps with a count. It is searched as it lies in the file, so to
/// open a dump unpacks nothing.
class PackedRanges {
 public:
  PackedRanges() = default;
  /// `counts` is empty, or has one for each range.
  explicit PackedRanges(std::span<const Range> ranges, std::span<const std::uint32_t> counts = {});
  explicit PackedRanges(const RangeSet& set) : PackedRanges(set.ranges()) {}

  [[nodiscard]] std::uint64_t maskIn(Range window) const;
  /// Whether it has any of the window's bytes that `mask` names.
  [[nodiscard]] bool touches(Range window, std::uint64_t mask) const {
    return mask != 0 && (maskIn(window) & mask) != 0;
  }
  [[nodiscard]] bool overlaps(Range range) const;
  [[nodiscard]] bool overlaps(const RangeSet& set) const;
  /// That of the range which has the number, or else 0.
  [[nodiscard]] std::uint64_t countAt(std::uint64_t number) const;
  [[nodiscard]] RangeSet unpacked() const;

  /// Visits those that overlap `within`, with their counts, as long as `visit` returns true.
  template <class Visit>
  void forEach(Range within, Visit visit) const {
    for (Reader reader = readerFrom(within.begin); reader.next != reader.end;) {
      const std::uint64_t gap = takeNumber(reader.next);
      std::uint64_t size = takeNumber(reader.next);
      std::uint64_t times = 1;
      if (size == 0) [[unlikely]] {
        size = takeNumber(reader.next);
        times = takeNumber(reader.next);
        const std::uint64_t before =
            std::min((std::max(within.begin, reader.last) - reader.last) / (gap + size), times);
        reader.last += before * (gap + size);
        times -= before;
      }
      const std::uint64_t count = reader.hasCounts ? takeNumber(reader.next) : 0;
      for (; times != 0; --times) {
        const std::uint64_t begin = reader.last + gap;
        reader.last = begin + size;
        if (begin >= within.end || (reader.last > within.begin && !visit(Range{begin, reader.last}, count))) return;
      }
    }
  }

  Stored stored;

 private:
  struct Reader {
    const char* next = nullptr;
    const char* end = nullptr;
    std::uint64_t last = 0;  // the end of the range before
    bool hasCounts = false;
  };
  [[nodiscard]] Reader readerFrom(std::uint64_t number) const;
};

}  // namespace reel::replay
