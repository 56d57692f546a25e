#pragma once

#include <cstdint>

#include "decode/events.h"

namespace reel::replay {

/// While it lives, a decoder that is given it captures the frame at each step of these sites, and is as fast as ever
/// elsewhere. Nothing may be decoding while it is made or destroyed.
class Breakpoints {
 public:
  Breakpoints(const Program& program, std::span<const std::uint32_t> sites);
  Breakpoints(const Breakpoints&) = delete;
  Breakpoints& operator=(const Breakpoints&) = delete;
  ~Breakpoints();

  [[nodiscard]] bool has(std::uint32_t site) const { return isSet_[site]; }

 private:
  std::vector<bool> isSet_;
  std::vector<std::pair<const Action*, Action::Handler>> replaced_;
};

struct DecodeOptions {
  std::uint32_t stopAtStep = UINT32_MAX;
  std::uint32_t stopAtCut = UINT32_MAX;
  Stack* stack = nullptr;  // gets the frames where decoding stops
  Acts* acts = nullptr;
  const Breakpoints* breakpoints = nullptr;
};

/// Runs the functions' instructions over one chunk's records. It needs no other chunk. `out` keeps its memory, to be
/// used again.
[[nodiscard]] Result<void> decode(const Program& program, const format::ChunkEntry& chunk, DecodedChunk& out,
                                  const DecodeOptions& options = {});

}  // namespace reel::replay
