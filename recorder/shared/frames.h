#pragma once

#include <cstdint>

#include "reel/format/records.h"
#include "shared/hooks.h"

namespace reel::recorder {

inline std::uint16_t slotCountOf(const __reel_frame& frame) {
  return frame.check & ((1U << format::kSlotCountBits) - 1);
}

/// As each function's entry computes it, for its frame at that address.
inline unsigned checkOf(const __reel_frame& frame, const void* address) {
  const std::uintptr_t link =
      reinterpret_cast<std::uintptr_t>(frame.parent) ^ reinterpret_cast<std::uintptr_t>(address);
  return static_cast<unsigned>(link >> 3) << format::kSlotCountBits | slotCountOf(frame);
}

/// False once unrecorded code has unwound it, and used its bytes.
inline bool isWhole(const __reel_frame& frame, const void* address) {
  return frame.check == checkOf(frame, address) &&
         (frame.function & UINT8_MAX) == static_cast<unsigned>(format::Tag::Enter);
}

inline unsigned siteOf(const __reel_frame& frame) { return frame.site & ((1U << format::kSiteBits) - 1); }

}  // namespace reel::recorder
