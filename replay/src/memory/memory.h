#pragma once

#include <span>
#include <unordered_map>

#include "memory/escapes.h"
#include "memory/shadow_memory.h"
#include "memory/snapshot.h"

namespace reel::replay {

/// The most bytes that one search of the index is for.
inline constexpr std::size_t kWindowBytes = 64;

/// The bytes of the process at any moment. It decodes only the chunks in which they were last born, written and read.
class Memory : public ShadowMemory::Surroundings {
 public:
  Memory(const ProcessEntries& entries, const Program& program, Index& index);

  void read(Instant instant, std::uint64_t address, std::span<Byte> out);

  [[nodiscard]] const Snapshot& snapshot() const { return snapshot_; }

  ShadowMemory newShadow(Range window = {0, UINT64_MAX}) { return {program_, index_.timeline(), *this, window}; }
  bool hasEscaped(std::uint64_t address, Tick tick) override { return escapes_.hasEscaped(address, tick); }
  std::uint64_t racesAhead(const Segment& segment, Range window) override;

 private:
  friend class MemoryCursor;

  ShadowMemory shadowAt(Instant instant, Range window);
  /// `looksAhead` lets the shadow run on.
  void readWindow(ShadowMemory& shadow, Instant instant, Range window, std::span<Byte> out, bool looksAhead);
  std::vector<std::uint32_t> segmentsBefore(Tick tick, Range window);
  const Segment* nextSegmentTouching(const Segment& first, Range window, std::uint64_t mask);
  void markContradictions(ShadowMemory& shadow, const Segment& segment, Range window, std::span<Byte> out);
  void takeOwnReads(Instant instant, Range window, std::span<Byte> out);
  void takeSnapshot(Instant instant, Range window, std::span<Byte> out);
  [[nodiscard]] bool isQuietUntilSnapshot(Instant instant) const;
  std::uint64_t unchangedUntilSnapshot(Instant instant, Range window, std::uint64_t mask);

  const Program& program_;
  Index& index_;
  Escapes escapes_;
  Snapshot snapshot_;
  bool hasExited_;
  Tick firstTickAtSnapshot_;            // all segments before this had ended when it was read
  std::uint8_t runningAtSnapshot_ = 0;  // how many of the hazards
  std::unordered_map<const Segment*, RangeSet> writtenIn_;
};

}  // namespace reel::replay
