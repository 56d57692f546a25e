// Which functions must go without hooks, for the others to be recorded within a budget.
#pragma once

#include <string>
#include <vector>

#include "reel/replay/recording.h"

namespace reel::replay {

struct Tuning {
  struct Function {
    std::string name;
    std::uint64_t calls = 0;
    std::uint64_t steps = 0;
    std::uint64_t lines = 0;  // that ran
  };
  std::vector<Function> dropped;  // the hottest first
  /// The hooks in C++'s library would cost too much even while they are off.
  bool dropsLibrary = false;
  Function all;
  Function allDropped;
  /// What the hooks that stay would take if they were always on, as a share of the program's own time.
  double cost = 0;
};

/// `budget` is such a share. A function that one of the `kept` patterns matches keeps its hooks.
Tuning tune(const Recording& recording, double budget, const std::vector<std::string>& kept);

/// How far the times of a recording can be trusted.
struct Precision {
  std::uint64_t intervalNs = 0;  // between two readings of the clock, at the median step
  double overhead = 0;           // the hooks' share of the CPU time, from their usual prices

  [[nodiscard]] std::string text() const;
};
Precision precisionOf(const Recording& recording);

}  // namespace reel::replay
