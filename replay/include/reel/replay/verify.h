#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "reel/replay/certainty.h"
#include "reel/replay/recording.h"

namespace reel::replay {

/// The reads of one line that replay did not predict exactly.
struct Miss {
  Location location;
  std::uint64_t wrong = 0;
  std::uint64_t marked = 0;
  Moment first;         // of the wrong ones, if there are any
  std::string example;  // what happened then
};

struct Verdict {
  std::uint64_t reads = 0;
  std::uint64_t exact = 0;    // claimed exact, and right
  std::uint64_t marked = 0;   // not claimed exact
  std::uint64_t wrong = 0;    // claimed exact, and wrong; in an audit build, wrong derived values too
  std::uint64_t derived = 0;  // values and branches that an audit build let us compare
  std::vector<Miss> misses;   // the worst first
};

/// Predicts each recorded read from the earlier records alone, by the rules that answer every other query.
Verdict verify(const Recording& recording);

}  // namespace reel::replay
