#pragma once

#include <bitset>
#include <optional>
#include <set>

#include "memory/memory.h"

namespace reel::replay {

/// Memory for a query that reads it at many instants, in order. The first read of a window costs a search of the index,
/// and from then on the window follows the events that go by.
class MemoryCursor {
 public:
  MemoryCursor(Memory& memory, Index& index) : memory_(memory), index_(index) {}

  /// Each segment that is at hand comes here once, in order, and then stays the current one until the next.
  void begin(const Segment& segment, const DecodedChunk& chunk);
  /// Before its chunk goes.
  void end();
  /// The instant is in the current segment, and not before the last one.
  void read(Instant instant, std::uint64_t address, std::span<Byte> out);

 private:
  static constexpr std::size_t kFilterBits = std::size_t{1} << 16;
  static std::size_t bitOf(std::uint64_t address) { return address / kWindowBytes % kFilterBits; }
  void runTo(Tick tick);

  Memory& memory_;
  Index& index_;
  std::optional<ShadowMemory> shadow_;
  std::set<std::uint64_t> windows_;  // that it follows, by their starts
  std::bitset<kFilterBits> filter_;
  std::set<std::uint32_t> harmless_;  // chunks that touch none of them
  std::size_t adopted_ = 0;
  const Segment* segment_ = nullptr;
  std::span<const Event> events_;
};

}  // namespace reel::replay
