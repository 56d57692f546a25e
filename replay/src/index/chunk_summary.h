#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "decode/events.h"
#include "index/packed_ranges.h"

namespace reel::replay {

/// What can have changed memory without a record. Each includes those before it.
enum class Hazard : std::uint8_t { Library, Foreign, Anything, Gap };
inline constexpr std::size_t kHazardCount = 4;

/// The latest tick of each hazard.
struct Hazards {
  std::array<std::uint64_t, kHazardCount> ticks{};

  [[nodiscard]] std::uint64_t of(Hazard hazard) const { return ticks[static_cast<std::size_t>(hazard)]; }
  void raise(Hazard hazard, std::uint64_t tick) {
    for (std::size_t i = 0; i <= static_cast<std::size_t>(hazard); ++i) ticks[i] = std::max(ticks[i], tick);
  }
};

inline Hazard hazardOf(const Event& unrecorded) {
  const auto reach = static_cast<Reach>(unrecorded.data);
  return reach == Reach::Library ? Hazard::Library : reach == Reach::Anything ? Hazard::Anything : Hazard::Foreign;
}

/// The part of a chunk from one cut to the next, or to a later one if no other thread took a stamp in between.
struct Piece {
  Cut start;
  std::uint32_t endCut = 0;
  std::array<std::uint32_t, kHazardCount> hazardEnds{};  // one past the last event of each hazard; 0 for none
  std::uint8_t running = 0;                              // how many of the hazards ran within its time
};

/// The bytes that events touch, by their kind.
struct Footprint {
  PackedRanges read;
  PackedRanges seen;
  PackedRanges written;
  PackedRanges lifetimes;
};
inline constexpr std::array kFootprintParts{&Footprint::read, &Footprint::seen, &Footprint::written,
                                            &Footprint::lifetimes};

constexpr std::uint32_t bitOf(Notice::Kind kind) { return 1U << static_cast<unsigned>(kind); }

/// What the index keeps of a chunk, to tell whether a query needs it.
struct ChunkSummary {
  std::string damage;  // why it could not be decoded
  std::uint32_t eventCount = 0;
  std::uint32_t stepCount = 0;
  std::uint32_t shallowestDepth = UINT32_MAX;  // of its steps
  std::uint32_t shallowestFrame = 0;
  std::uint32_t missingAtEnd = 0;
  std::uint32_t notices = 0;  // a bit for each kind
  bool letsEscape = false;
  Footprint footprint;
  PackedRanges counts;  // of steps and function entries; it says nothing of other sites
  std::vector<Piece> pieces;
  Stored blocks;      // until the sizes are known
  Stored blockSizes;  // for each event that needs one
};

/// Keeps its working memory from chunk to chunk.
class Summariser {
 public:
  explicit Summariser(const Program& program);
  /// No piece that has several cuts reaches `lastStamp`, where a fork or a dump cuts the chunk short.
  ChunkSummary summarise(const DecodedChunk& chunk, std::uint64_t lastStamp = UINT64_MAX);

 private:
  RangeGatherer& gathererFor(EventKind kind) {
    return kind > EventKind::Born ? lifetimes_ : accessed_[static_cast<std::size_t>(std::min(kind, EventKind::Write))];
  }
  const Event* gatherAccesses(const Event* next, const Event* end);
  PackedRanges countsOf(const DecodedChunk& chunk);

  std::array<RangeGatherer, static_cast<std::size_t>(EventKind::Write) + 1> accessed_;  // by kind
  RangeGatherer lifetimes_;
  std::vector<std::uint32_t> counts_;
  std::vector<std::uint32_t> nextCounter_;  // for each site
};

}  // namespace reel::replay
