#pragma once

#include <cstdint>

#include "decode/events.h"

namespace reel::replay {

/// How far a chunk has been decoded.
struct Progress {
  std::uint32_t depth = 0;
  std::uint32_t step = 0;
  std::uint32_t event = 0;
};

/// What frames do, for the queries that need more than events.
struct Act {
  enum class Kind : std::uint8_t {
    Set,      // `slot` gets `value`
    Enter,    // of `function`
    Leave,    // with the result `value`, if there is a `slot`
    CallOut,  // `function` makes a `call` that is not expected to enter a hooked one; `value`: where its words are
    Resume,   // after `call`, with the result `value`
    Skip,     // the function `name` is called with its hooks off
  };
  Kind kind = Kind::Set;
  format::Slot slot = format::kNoSlot;
  Progress at;  // with the depth of the callee where that has a frame
  std::uint64_t value = 0;
  const Function* function = nullptr;
  const format::Call* call = nullptr;
  const std::string* name = nullptr;
};

struct Acts {
  bool hasSets = false;
  std::vector<Act> list;
  std::vector<std::uint64_t> words;  // for each call out: its callee's address, then its arguments
};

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
