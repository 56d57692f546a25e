#pragma once

#include <cstdint>

#include "decode/events.h"

namespace reel::replay {

/// Those of the frame that is running.
using Slots = const std::uint64_t*;

/// How far a chunk has been decoded.
struct Progress {
  std::uint32_t depth = 0;
  std::uint32_t step = 0;
  std::uint32_t event = 0;
};

/// Hears of calls, for queries that need more than events.
class CallObserver {
 public:
  CallObserver() = default;
  CallObserver(const CallObserver&) = delete;
  CallObserver& operator=(const CallObserver&) = delete;
  virtual ~CallObserver() = default;

  /// A call that is not expected to enter a hooked function.
  virtual void calledOut(const Function& caller, const format::Call& call, Slots slots, Progress at) = 0;
  /// `result` is the caller's next record, past its tag.
  virtual void resumed(const format::Call& call, const char* result, Progress at) = 0;
  /// A function with its hooks off.
  virtual void skipped(const std::string& name, Progress at) = 0;
  virtual void entered(const Function& function, Progress at) = 0;
  virtual void returned(Slots slots, format::Slot result, Progress at) = 0;
};

struct DecodeOptions {
  std::uint32_t stopAtStep = UINT32_MAX;
  std::uint32_t stopAtCut = UINT32_MAX;
  Stack* stack = nullptr;  // gets the frames where decoding stops
  CallObserver* observer = nullptr;
};

/// Runs the functions' instructions over one chunk's records. It needs no other chunk. `out` keeps its memory, to be
/// used again.
[[nodiscard]] Result<void> decode(const Program& program, const format::ChunkEntry& chunk, DecodedChunk& out,
                                  const DecodeOptions& options = {});

}  // namespace reel::replay
