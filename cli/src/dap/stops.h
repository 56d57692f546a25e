// Each kind of breakpoint, as a search of the recording.
#pragma once

#include <functional>
#include <optional>

#include "reel/replay/history.h"
#include "reel/replay/hit_log.h"

namespace reel::cli::dap {

/// From a moment, which is not in it, as far as another, which is.
struct Passage {
  replay::Moment from;
  replay::Moment to;

  [[nodiscard]] bool isForward() const { return from <= to; }
  [[nodiscard]] replay::Direction direction() const {
    return isForward() ? replay::Direction::Forward : replay::Direction::Backward;
  }
  [[nodiscard]] replay::Moment first() const { return isForward() ? replay::Moment{from.step + 1} : to; }
  [[nodiscard]] replay::Moment last() const { return isForward() ? to : replay::Moment{from.step - 1}; }
  [[nodiscard]] bool has(replay::Moment moment) const { return moment >= first() && moment <= last(); }
};

/// Finds the first moment of a passage at which to stop.
using Stop = std::function<Result<std::optional<replay::Moment>>(Passage)>;

Stop stopAtHits(const replay::Recording& recording, replay::Hits hits, std::string condition);
Stop stopAtThrows(const replay::Recording& recording, bool onlyUncaught);

/// An object, with enough to find its frame again.
struct Watched {
  replay::Value value;
  std::uint32_t thread = 0;
  std::size_t depth = 0;
  std::string_view function;
};
Stop stopAtUses(const replay::Recording& recording, Watched watched, replay::Use use);

}  // namespace reel::cli::dap
