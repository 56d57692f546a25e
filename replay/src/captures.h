#pragma once

#include <optional>

#include "engine.h"

namespace reel::replay {

/// While it lives, the chunks that the index gives have the frame at each step of some sites.
class Captures {
 public:
  /// A counter of entries stands for the step that its function's calls mostly begin with.
  Captures(Engine& engine, std::span<const std::uint32_t> counters, bool withActs = false);
  Captures(const Captures&) = delete;
  Captures& operator=(const Captures&) = delete;
  ~Captures() { engine_.index->setBreakpoints(nullptr); }

  /// Valid until the next call.
  const FrameState& frameOf(const DecodedChunk& chunk, const Capture& capture);
  /// Of a step of the segment, by its index in the chunk.
  [[nodiscard]] Instant instantOf(const Segment& segment, const DecodedChunk& chunk, std::uint32_t step) const;

 private:
  Engine& engine_;
  Breakpoints breakpoints_;
  FrameState frame_;
};

}  // namespace reel::replay
