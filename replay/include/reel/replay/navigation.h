#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "reel/replay/recording.h"

namespace reel::replay {

/// FILE:LINE or FUNCTION, with #N or #last; @STEP; a time such as 12.5ms, or one of day in ISO 8601; start, end or
/// crash.
[[nodiscard]] Result<Moment> resolveMoment(const Recording& recording, std::string_view where);

/// The crash if there was one, or else the start.
Moment defaultMoment(const Recording& recording);

enum class Stride : std::uint8_t { Into, Over, Out };

/// The next line of a thread; 0 is the moment's own. Nothing if the thread has none that way.
std::optional<Moment> step(const Recording& recording, Moment from, Stride stride, Direction direction,
                           std::uint32_t thread = 0);

/// As in "12.5ms", with the units ns, us, ms, s, min and h.
std::optional<double> durationNsIn(std::string_view text);

}  // namespace reel::replay
