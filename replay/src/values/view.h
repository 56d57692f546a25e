#pragma once

#include <unordered_map>
#include <vector>

#include "engine.h"
#include "memory/memory_cursor.h"
#include "reel/replay/value.h"

namespace reel::replay {

using Wide = __int128;
using UnsignedWide = unsigned __int128;

/// A scalar that has been fetched. Integers and pointers are in `integer`, extended as their type says.
struct Number {
  Wide integer = 0;
  long double real = 0;
  Mark mark;
};

/// Typed access to memory at one instant. It fetches each byte once.
class View {
 public:
  View(Engine& engine, Instant instant, MemoryCursor* cursor = nullptr)
      : engine_(engine), instant_(instant), cursor_(cursor) {}

  [[nodiscard]] Engine& engine() const { return engine_; }
  [[nodiscard]] Instant instant() const { return instant_; }
  /// The bytes that it has been asked for, unless it has a cursor.
  [[nodiscard]] RangeSet fetched() const;
  [[nodiscard]] Types& types() const { return *engine_.types; }

  /// Each is marked for the way to it as well.
  std::vector<Byte> bytesOf(const Value& value, std::uint64_t offset, std::uint64_t size);
  Number numberOf(const Value& value);

  /// The part of an object, or of a result, at that offset.
  static Value partOf(const Value& whole, const Type& type, std::uint64_t bitOffset, std::uint32_t bitWidth = 0);
  /// What `pointer` leads to, `index` elements on.
  Value dereference(const Value& pointer, std::int64_t index = 0);

  static Value fromBits(const Type& type, UnsignedWide bits, Mark mark = {});
  static Value fromReal(const Type& type, long double real, Mark mark = {});
  static Value fromSlot(const Type& type, std::uint64_t slot) {
    return isKnown(slot) ? fromBits(type, slot) : without(type, markOf(slot));
  }
  /// Of a call of unrecorded code.
  static Value fromArgument(const Type& type, const format::Argument& argument, std::uint64_t word) {
    return argument.slot != format::kNoSlot ? fromSlot(type, word) : without(type, {Certainty::NotRecorded});
  }
  static Value without(const Type& type, Mark mark) { return {.type = &type, .mark = mark}; }

 private:
  void fetch(const Value& value, std::uint64_t offset, std::span<Byte> bytes);

  Engine& engine_;
  Instant instant_;
  MemoryCursor* cursor_;
  std::unordered_map<std::uint64_t, Byte> fetched_;
};

}  // namespace reel::replay
