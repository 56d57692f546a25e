#pragma once

#include <algorithm>
#include <atomic>
#include <thread>
#include <vector>

namespace reel::replay {

/// Each core gets a worker from `newWorker`, and the workers share the numbers below `count` between them. All stop
/// once one returns false, and then so does this.
template <class NewWorker>
bool inParallel(std::size_t count, NewWorker newWorker) {
  std::atomic<std::size_t> next = 0;
  std::atomic<bool> goesOn = true;
  const auto work = [&] {
    auto worker = newWorker();
    for (std::size_t i = 0; goesOn && (i = next++) < count;) {
      if (!worker(i)) goesOn = false;
    }
  };
  static const std::size_t kCores = std::thread::hardware_concurrency();
  std::vector<std::jthread> helpers;
  for (std::size_t i = 1; i < std::min(kCores, count); ++i) helpers.emplace_back(work);
  work();
  helpers.clear();
  return goesOn;
}

}  // namespace reel::replay
