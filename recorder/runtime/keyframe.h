#pragma once

#include <cstddef>

#include "shared/frames.h"

namespace reel::runtime {

using recorder::slotCountOf;

inline unsigned checkOf(const __reel_frame& frame) { return recorder::checkOf(frame, &frame); }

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
