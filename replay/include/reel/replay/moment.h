#pragma once

#include <compare>
#include <cstdint>
#include <string_view>

namespace reel::replay {

/// The state just before a step runs. Steps count from 0 across all threads, and the end follows the last.
struct Moment {
  std::uint64_t step = 0;
  friend auto operator<=>(Moment, Moment) = default;
};

enum class Direction : std::uint8_t { Forward, Backward };

/// A source file as it was when it was compiled. The views live as long as the recording.
struct Source {
  std::string_view path;
  std::string_view text;
};

struct Location {
  const Source* source = nullptr;  // null where no step ran
  std::uint32_t line = 0;
  std::string_view function;

  /// The line as it is written, without the space round it.
  [[nodiscard]] std::string_view text() const;
};

}  // namespace reel::replay
