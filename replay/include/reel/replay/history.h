// The writes and reads of one object, whoever made them. It is a value that the state has given for that frame.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "reel/replay/state.h"

namespace reel::replay {

struct Write {
  Moment moment;  // the step that makes it; for an argument, the function's first
  std::uint32_t thread = 0;
  Location location;  // without a source for an initial value
  Shown value;        // afterwards
  std::optional<double> number;
};

struct HistoryOptions {
  std::string condition;  // of $old, $new and globals
  Moment from;
  Moment to{UINT64_MAX};
  std::size_t scalars = 16;
};

/// Goes through the object's whole life, as long as `visit` returns true. A local that has no address lives as long as
/// its call. A string, container or struct has one write for each step that changes it.
[[nodiscard]] Result<void> history(const State& state, std::size_t frame, const Value& object,
                                   const HistoryOptions& options, const std::function<bool(const Write&)>& visit);

enum class Use : std::uint8_t { Write, Read };

/// The nearest other step, in the object's life, that writes or reads it.
[[nodiscard]] Result<Moment> nextUse(const State& state, std::size_t frame, const Value& object, Use use,
                                     Direction direction);

}  // namespace reel::replay
