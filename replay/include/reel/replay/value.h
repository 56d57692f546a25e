#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "reel/replay/certainty.h"
#include "reel/replay/moment.h"

namespace reel::format {
struct Variable;
}

namespace reel::replay {

struct Type;

/// A typed object or result. It is cheap: an object's bytes are fetched only when it is shown.
struct Value {
  const Type* type = nullptr;
  std::optional<std::uint64_t> address;
  // Without an address it has one of these, or else no value. A number needs no memory of its own.
  std::optional<std::uint64_t> word;
  std::vector<Byte> bytes;
  std::uint32_t bitOffset = 0;
  std::uint32_t bitWidth = 0;  // of a bit-field
  Mark mark;                   // of its bytes, or of the way to its address
  /// The local that it is, or is a part of, where that has no address.
  const format::Variable* variable = nullptr;
  std::uint32_t offset = 0;

  [[nodiscard]] std::uint64_t size() const;
};

struct NamedValue {
  std::string name;
  Value value;
};

/// A value as text. Control characters are escaped, so it is safe on a terminal.
struct Shown {
  std::string text;
  std::string type;
  Certainty certainty = Certainty::Exact;  // the least sure of its parts
  std::optional<Moment> since;             // when it was last seen, or freed
};

}  // namespace reel::replay
