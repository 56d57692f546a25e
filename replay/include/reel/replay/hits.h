#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "reel/replay/recording.h"

namespace reel::replay {

/// The moments at which a line began, or a function was entered, across all threads. Building it decodes nothing, and
/// each question decodes about one chunk per thread.
class Hits {
 public:
  static Hits ofLine(const Recording& recording, const Source& source, std::uint32_t line);
  static Hits ofFunction(const Recording& recording, std::string_view name);

  [[nodiscard]] std::uint64_t count() const { return count_; }
  /// Counts from 0. `index` must be below count().
  [[nodiscard]] Moment at(std::uint64_t index) const;
  [[nodiscard]] std::uint64_t countBefore(Moment moment) const;
  /// The nearest that is after the moment, or before it.
  [[nodiscard]] std::optional<Moment> next(Moment from, Direction direction) const;
  /// The sites, or the counters of entries.
  [[nodiscard]] const std::vector<std::uint32_t>& counters() const { return counters_; }

 private:
  struct Part {
    std::uint32_t chunk = 0;
    std::uint64_t count = 0;
    std::uint64_t firstStep = 0;
    std::uint64_t lastStep = 0;
  };
  Hits(const Recording& recording, std::vector<std::uint32_t> counters);
  [[nodiscard]] std::vector<Moment> momentsIn(const Part& part) const;

  Engine* engine_;
  std::vector<std::uint32_t> counters_;
  std::vector<Part> parts_;
  std::uint64_t count_ = 0;
};

/// FILE:LINE or FUNCTION. One that never ran gives no answer, and names the nearest that did.
[[nodiscard]] Result<Hits> hitsOf(const Recording& recording, std::string_view place);

/// FILE:LINE, of a statement that need not have run.
[[nodiscard]] Result<Hits> lineNamed(const Recording& recording, std::string_view place);

/// How often each line that has code began.
std::map<std::uint32_t, std::uint64_t> hitCounts(const Recording& recording, const Source& source);

}  // namespace reel::replay
