// What a chunk says, once it is decoded.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <vector>

#include "decode/buffer.h"
#include "decode/program.h"
#include "reel/replay/certainty.h"

namespace reel::replay {

enum class EventKind : std::uint8_t {
  // Observations, with bytes.
  Read,
  Saw,  // by the runtime; counts only where nothing better is known
  // Writes. The first three have bytes.
  Write,
  Provide,    // in a library's memory, which may once have been the program's
  Recapture,  // what unrecorded code may or may not have written
  Fill,       // data: the byte
  Clobber,
  Undefine,
  Redact,
  Born,  // as Recapture, with bytes; it also gives them life
  // Lifetimes.
  Declare,
  Release,
  Allocate,  // data: where the block starts, which is earlier when it grows
  Free,
  Load,
  Forget,  // an object with no record may be here now
  Lend,
  Reclaim,
  Share,
  // Sizes of blocks are known only in order. The index turns these into Allocate, Free or Nothing.
  FreeBlock,
  Resize,
  Inherit,
  // Without a range.
  Escape,
  Pop,         // the temporaries in these bytes of a stack are over; only escapes care
  Unrecorded,  // such code has run; data: its Reach; size: 1 if it was already over at the last stamp
  Named,       // one of reel.h, an exception or output; data: where its EventRecord is
  Mismatch,    // of an audit; address: the derived value; data: the recorded one
  Nothing,
};

constexpr bool isWrite(EventKind kind) { return kind >= EventKind::Write && kind <= EventKind::Born; }
constexpr bool givesNewContent(EventKind kind) { return kind >= EventKind::Declare && kind <= EventKind::Load; }
constexpr bool needsBlockSize(EventKind kind) { return kind >= EventKind::FreeBlock && kind <= EventKind::Inherit; }
constexpr bool hasRange(EventKind kind) { return kind <= EventKind::Share; }

inline constexpr std::uint32_t kNoSite = UINT32_MAX;

struct Event {
  std::uint64_t address;
  std::uint64_t size;
  std::uint64_t data;  // up to 8 bytes themselves, or else a pointer to them
  std::uint32_t site;
  EventKind kind : 8;
  std::uint32_t depth : 24;  // of the frame that has the site

  [[nodiscard]] Range range() const { return Range::at(address, size); }
  [[nodiscard]] const std::uint8_t* bytes() const {
    return size <= sizeof data ? reinterpret_cast<const std::uint8_t*>(&data)
                               : reinterpret_cast<const std::uint8_t*>(data);
  }
  /// The byte that it reads or leaves at an address in its range, if it says.
  [[nodiscard]] std::optional<std::uint8_t> byteAt(std::uint64_t at) const {
    if (kind == EventKind::Fill) return static_cast<std::uint8_t>(data);
    return kind < EventKind::Fill || kind == EventKind::Born ? std::optional(bytes()[at - address]) : std::nullopt;
  }
};

/// The parts of an event of the kind Named.
struct Notice {
  using Kind = format::EventRecord::Kind;
  explicit Notice(const Event& event) {
    format::EventRecord record;
    const auto* start = reinterpret_cast<const char*>(event.data);
    std::memcpy(&record, start, sizeof record);
    kind = std::min(record.kind, Kind::Catch);
    name = {start + sizeof record, record.nameSize};
    value = {name.end(), record.valueSize};
  }
  Kind kind;
  std::string_view name;
  std::string_view value;
};

struct Step {
  std::uint32_t site;
  std::uint32_t event;  // the first after it began
  std::uint32_t depth;
};

struct Entry {
  std::uint32_t counter;
  std::uint32_t step;  // the function's first, which may be in the next chunk
  std::uint32_t event;
  std::uint32_t depth;
};

/// Where a stamp or a signal divides a chunk. Other threads' events can come in between only here.
struct Cut {
  enum class Kind : std::uint8_t {
    Stamp,
    Interrupt,  // what follows was under way when a handler began, so parts of it may be from before
    Resumed,    // the end of that; it has no stamp of its own
  };
  std::uint32_t event = 0;
  std::uint32_t step = 0;
  std::uint64_t order = 0;  // the stamp by which what follows is placed
  std::uint64_t stamp = 0;  // for an interrupt, the one at which the handler began
  std::uint64_t timeNs = 0;
  Kind kind = Kind::Stamp;
};

/// A slot holds this where its value follows from undefined behaviour, format::kPoison where it has none, and
/// format::kRedacted where it is secret.
inline constexpr std::uint64_t kUndefined = format::kPoison - 1;
constexpr bool isKnown(std::uint64_t slot) { return slot - format::kRedacted > format::kPoison - format::kRedacted; }

constexpr Mark markOf(std::uint64_t slot) {
  return {isKnown(slot)               ? Certainty::Exact
          : slot == format::kRedacted ? Certainty::Redacted
          : slot == kUndefined        ? Certainty::Undefined
                                      : Certainty::Uninitialised};
}

struct FrameState {
  const Function* function = nullptr;
  std::uint32_t site = 0;
  std::vector<std::uint64_t> slots;
};

/// The innermost frames of a stream, outermost first.
struct Stack {
  std::vector<FrameState> frames;
  std::uint32_t missing = 0;  // outer frames that only earlier chunks have
  bool isInCall = false;
};

/// The slots of a frame as a step began.
struct Capture {
  std::uint32_t step;
  std::uint32_t firstSlot;
};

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
  bool hasEntrySets = false;  // for the words that a function of C++ is entered with
  std::vector<Act> list;
  std::vector<std::uint64_t> words;  // for each call out: its callee's address, then its arguments
};

struct DecodedChunk {
  std::string records;  // events point into them
  Buffer<Event> events;
  Buffer<Step> steps;
  Buffer<Entry> entries;
  std::vector<Cut> cuts;  // the first is the chunk's start
  std::uint64_t audited = 0;
  std::uint32_t missingAtEnd = 0;
  std::uint32_t depthAtEnd = 0;
  std::uint32_t shallowestFrame = 0;  // the least depth that the stack had
  std::vector<Capture> captures;      // at breakpoints
  std::vector<std::uint64_t> capturedSlots;
  Acts acts;  // for the queries that ask for them
};

}  // namespace reel::replay
