#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <vector>

namespace reel::bench {

class Times {
 public:
  template <class Work>
  void add(Work work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    times_.push_back(std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
  }
  /// The median and the 99th percentile in milliseconds, as members of a JSON object.
  void print(const char* name) {
    std::ranges::stable_sort(times_);
    if (!times_.empty())
      fmt::print(R"("{0}": {1:.2f}, "slow {0}": {2:.2f}, )", name, times_[times_.size() / 2],
                 times_[times_.size() * 99 / 100]);
  }

 private:
  std::vector<double> times_;
};

}  // namespace reel::bench
