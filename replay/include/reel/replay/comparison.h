// Where two runs of a program part. They may be of different builds.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reel/replay/recording.h"

namespace reel::replay {

struct Difference {
  enum class Kind : std::uint8_t { Value, Flow };
  struct Side {
    std::optional<Moment>
        moment;        // the step that makes the value, or chooses the way; none if the run lacks the thread
    std::string text;  // the value, or the way
  };
  Kind kind = Kind::Value;
  std::string subject;
  Side good;
  Side bad;
};

/// The first `most`, in the order of the bad run and one for each place. It leaves out addresses, times, and whatever
/// follows from those or from an earlier difference. Each thread is compared up to its first gap.
std::vector<Difference> compare(const Recording& good, const Recording& bad, std::size_t most);

/// One figure of a whole run, and its text.
struct Figure {
  std::string_view key;
  std::string_view name;
  std::optional<std::uint64_t> number;  // none if it was not measured
  std::string text;
};
/// Its steps, time, CPU time and memory.
std::vector<Figure> figuresOf(const Summary& summary);

}  // namespace reel::replay
