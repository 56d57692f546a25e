// The events that touch an object in memory, found through the index.
#pragma once

#include <functional>

#include "values/view.h"

namespace reel::replay {

struct Access {
  std::uint32_t chunk = 0;
  std::uint32_t index = 0;  // of the event
  Instant instant;          // before it
  std::shared_ptr<const DecodedChunk> decoded;

  [[nodiscard]] const Event& event() const { return decoded->events[index]; }
  [[nodiscard]] Instant after() const { return {instant.segment, instant.tick + 1, instant.tick + 1}; }
};

/// Flags.
enum Touch : std::uint8_t {
  kReads = 1,
  kWrites = 2,
  kLives = 4,  // what begins or ends an object's life
};

/// Only what has an address, or is a local, has writes.
[[nodiscard]] Result<void> checkIsObject(const Value& value);

/// The bytes of an object, and for a string or a container those of the contents that are shown.
RangeSet bytesOfObject(Engine& engine, Instant instant, const Value& object);

std::optional<Access> lastAccess(Index& index, const RangeSet& bytes, unsigned touches, Tick before);
/// In order, as long as `visit` returns true.
void forEachAccess(Index& index, const RangeSet& bytes, unsigned touches, Tick from,
                   const std::function<bool(const Access&)>& visit);

/// Whether the write only records bytes again, as they were.
bool changesNothing(Engine& engine, const Access& write, const RangeSet& bytes);
/// The latest write that is not such, or the beginning or end of the object's life.
std::optional<Access> lastChange(Engine& engine, const RangeSet& bytes, Tick before,
                                 unsigned touches = kWrites | kLives);

}  // namespace reel::replay
