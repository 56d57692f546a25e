#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "decode/process_entries.h"
#include "index/chunk_summary.h"
#include "reel/replay/certainty.h"

namespace reel::replay {

inline constexpr std::uint32_t kNoChunk = UINT32_MAX;

/// One stream's run between two stamps. Replay runs segments whole, in the order of their first stamps. Whatever a
/// thread acquires is stamped after the release that it waited for, so that order is one that could have happened.
struct Segment {
  std::uint32_t chunk = kNoChunk;  // none for a gap
  std::uint32_t endCut = 0;
  std::uint32_t stream = 0;
  std::uint32_t thread = 0;
  std::uint32_t firstEvent = 0;  // in the chunk
  std::uint32_t firstStep = 0;
  std::uint32_t eventCount = 0;
  std::uint32_t stepCount = 0;
  Tick tick = 0;  // of its first event
  std::uint64_t step = 0;
  std::uint64_t from = 0;  // it ran between these stamps
  std::uint64_t to = 0;
  std::uint64_t horizon = 0;  // neither it nor any later segment began before this stamp
  Tick firstOpenTick = 0;     // all segments before this tick ended by the horizon
  std::uint64_t startNs = 0;
  std::uint64_t endNs = 0;
  Hazards before;
  std::uint8_t running = 0;     // how many of the hazards it ran
  std::uint8_t concurrent = 0;  // how many another thread ran meanwhile

  [[nodiscard]] bool overlaps(const Segment& other) const {
    return stream != other.stream && from < other.to && other.from < to;
  }
  /// Its time is spread evenly over its steps.
  [[nodiscard]] std::uint64_t timeNsAt(std::uint64_t stepsDone) const {
    const double share = stepCount == 0 ? 0 : static_cast<double>(stepsDone) / stepCount;
    return startNs + static_cast<std::uint64_t>(share * static_cast<double>(endNs - startNs));
  }
  [[nodiscard]] Tick endTick() const { return tick + eventCount; }
};

/// All segments of a process, in one order.
class Timeline {
 public:
  Timeline(const ProcessEntries& entries, std::span<const ChunkSummary> summaries);

  /// The last is empty, and stands for the end.
  [[nodiscard]] const std::vector<Segment>& segments() const { return segments_; }
  /// Indices, in order.
  [[nodiscard]] const std::vector<std::uint32_t>& segmentsOf(std::uint32_t chunk) const { return byChunk_[chunk]; }
  /// Those that have segments, the latest to end first.
  [[nodiscard]] const std::vector<std::uint32_t>& chunksBackwards() const { return chunksBackwards_; }
  [[nodiscard]] const std::vector<Gap>& gaps() const { return gaps_; }
  /// Whether the first part of the run was dropped.
  [[nodiscard]] bool startsLate() const { return startsLate_; }
  [[nodiscard]] std::uint64_t stepCount() const { return segments_.back().step; }

  [[nodiscard]] std::uint32_t segmentOfStep(std::uint64_t step) const;
  [[nodiscard]] std::uint32_t segmentOfTick(Tick tick) const;
  /// A step one past the chunk's last means the next of its stream.
  [[nodiscard]] Moment momentOf(std::uint32_t chunk, std::uint32_t step) const;

 private:
  void findConcurrency();

  std::vector<Segment> segments_;
  std::vector<std::vector<std::uint32_t>> byChunk_;
  std::vector<std::uint32_t> chunksBackwards_;
  std::vector<Gap> gaps_;
  bool startsLate_;
};

}  // namespace reel::replay
