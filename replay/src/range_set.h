#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace reel::replay {

struct Range {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;

  /// A range that would wrap round is cut short.
  static Range at(std::uint64_t address, std::uint64_t size) {
    return {address, size > ~address ? UINT64_MAX : address + size};
  }
  friend bool operator==(Range, Range) = default;
  [[nodiscard]] bool isEmpty() const { return begin >= end; }
  [[nodiscard]] std::uint64_t size() const { return end - begin; }
  [[nodiscard]] Range within(Range other) const {
    return {begin > other.begin ? begin : other.begin, end < other.end ? end : other.end};
  }
  /// Bit i says whether byte i of `window` is in this range. The window has at most 64 bytes.
  [[nodiscard]] std::uint64_t maskIn(Range window) const {
    const Range common = within(window);
    return common.isEmpty() ? 0 : UINT64_MAX >> (64 - common.size()) << (common.begin - window.begin);
  }
};

/// A set of bytes.
class RangeSet {
 public:
  RangeSet() = default;
  /// The ranges may overlap, and come in any order.
  explicit RangeSet(std::vector<Range> ranges);

  static RangeSet unite(const RangeSet& a, const RangeSet& b);

  [[nodiscard]] std::uint64_t maskIn(Range window) const;
  /// Whether it has any of the window's bytes that `mask` names.
  [[nodiscard]] bool touches(Range window, std::uint64_t mask) const {
    return mask != 0 && (maskIn(window) & mask) != 0;
  }
  [[nodiscard]] bool overlaps(Range range) const;
  [[nodiscard]] const std::vector<Range>& ranges() const { return ranges_; }

 private:
  std::vector<Range> ranges_;
};

/// Gathers a RangeSet from many small accesses, most of which repeat.
class RangeGatherer {
 public:
  void add(std::uint64_t address, std::uint64_t size) {
    if (!addToLine(address, size)) addSlowly(address, size);
  }
  /// The usual case, which needs no call: the bytes are in one line, which is at hand.
  [[nodiscard]] bool addToLine(std::uint64_t address, std::uint64_t size) {
    Line& line = lineFor(address);
    const std::uint64_t offset = address - line.begin;
    if ((offset | (size - 1) | (offset + size - 1)) >= kLineBytes) return false;
    line.mask |= ((std::uint64_t{2} << (size - 1)) - 1) << offset;
    return true;
  }
  /// Leaves the gatherer empty.
  RangeSet take();

 private:
  static constexpr std::uint64_t kLineBytes = 64;
  static constexpr unsigned kLineBits = 10;
  struct Line {
    std::uint64_t begin = 0;
    std::uint64_t mask = 0;
  };
  Line& lineFor(std::uint64_t address) {
    return lines_[static_cast<std::uint32_t>(address / kLineBytes) * 0x9E3779B1U >> (32 - kLineBits)];
  }
  void addSlowly(std::uint64_t address, std::uint64_t size);
  void replace(Line& line, std::uint64_t begin);

  std::array<Line, 1U << kLineBits> lines_{};
  std::vector<Range> ranges_;
};

}  // namespace reel::replay
