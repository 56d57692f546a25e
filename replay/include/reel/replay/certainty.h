#pragma once

#include <cstdint>
#include <string_view>

namespace reel::replay {

/// From the surest to the least. Those after Racy come with no value.
enum class Certainty : std::uint8_t {
  Exact,
  Stale,            // last seen earlier; unrecorded code could reach it since
  Racy,             // two threads' accesses have no order
  BeforeRecording,  // nothing in the dump touches it, and the dump lacks the start of the run
  NotRecorded,
  Undefined,  // follows from signed overflow, a bad shift or an uninitialised operand
  Redacted,   // it is secret, or follows from a secret
  Uninitialised,
  OutOfScope,
  FreedOrReused,  // unrecorded code has run since, and may have allocated it again
  Freed,
  NullPointer,  // an expression goes through one
};

constexpr bool hasValue(Certainty certainty) { return certainty <= Certainty::Racy; }

constexpr std::string_view nameOf(Certainty certainty) {
  switch (certainty) {
    case Certainty::Exact: return "exact";
    case Certainty::Stale: return "stale";
    case Certainty::Racy: return "racy";
    case Certainty::BeforeRecording: return "before recording";
    case Certainty::NotRecorded: return "not recorded";
    case Certainty::Undefined: return "undefined";
    case Certainty::Redacted: return "redacted";
    case Certainty::Uninitialised: return "uninitialised";
    case Certainty::OutOfScope: return "out of scope";
    case Certainty::FreedOrReused:
    case Certainty::Freed: return "freed";
    case Certainty::NullPointer: return "null pointer";
  }
  return "";
}

/// An event's place in the order of all events. Finer than a moment; 0 is before the first.
using Tick = std::uint64_t;

struct Mark {
  Certainty certainty = Certainty::Exact;
  Tick tick = 0;  // when a stale value was last seen, or a block was freed

  friend bool operator==(Mark, Mark) = default;
};

/// The less sure of the two; of two that are stale, the older.
constexpr Mark worse(Mark a, Mark b) {
  return b.certainty > a.certainty || (b.certainty == a.certainty && b.tick < a.tick) ? b : a;
}

struct Byte {
  std::uint8_t value = 0;
  Mark mark;

  friend bool operator==(Byte, Byte) = default;
};

}  // namespace reel::replay
