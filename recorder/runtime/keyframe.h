#pragma once

#include <cstddef>

#include <cstdint>

#include "reel/format/records.h"
#include "shared/hooks.h"

namespace reel::runtime {

inline std::uint16_t slotCountOf(const __reel_frame& frame) {
  return frame.check & ((1U << format::kSlotCountBits) - 1);
}

/// As each function's entry computes it.
inline unsigned checkOf(const __reel_frame& frame) {
  const std::uintptr_t link = reinterpret_cast<std::uintptr_t>(frame.parent) ^ reinterpret_cast<std::uintptr_t>(&frame);
  return static_cast<unsigned>(link >> 3) << format::kSlotCountBits | slotCountOf(frame);
}

struct KeyframeOptions {
  bool unwinds = false;
  bool withObjects = false;  // also the first bytes of the innermost locals that live in memory
};

inline constexpr std::ptrdiff_t kLargestKeyframeBytes = std::ptrdiff_t{56} * 1024;

/// Writes the innermost frames of the stream's stack, and returns the end of what it wrote. On a deep stack, a
/// return to a frame that was left out finds its link marked, and asks for another keyframe.
unsigned char* writeKeyframe(unsigned char* out, __reel_stream& stream, KeyframeOptions options);

/// How many frames the stream has.
unsigned depthOf(__reel_stream& stream);

/// The frame that a link leads to; null if there is none, or unrecorded code has unwound it.
__reel_frame* follow(__reel_frame* link);

}  // namespace reel::runtime
