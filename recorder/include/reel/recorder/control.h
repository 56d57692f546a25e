// `reel ctl`: what a user can ask of a process that is being recorded.
#pragma once

#include <cstdint>
#include <string>

#include "reel/format/result.h"

namespace reel::recorder {

enum class Order : std::uint32_t { Status, Dump, On, Off };

struct Status {
  std::uint32_t pid = 0;
  std::uint32_t collector = 0;
  std::uint64_t ringBytes = 0;  // 0 if it is recorded to disk
  std::uint64_t heldBytes = 0;
  std::uint64_t windowNs = 0;  // how far back the ring has all threads
  std::uint32_t functions = 0;
  std::uint32_t switchedOff = 0;
  std::uint32_t overBudget = 0;  // that have been, and are sampled
  std::uint32_t matched = 0;     // by the order's pattern
  std::uint32_t dumps = 0;
  std::uint32_t lostDumps = 0;
  std::uint32_t lostThreads = 0;
};

struct Answer {
  Status status;
  std::string dump;  // the file that Order::Dump has written
};

/// `pid` is the process's, or that of its `reel record`. `text` is a pattern, or the reason for a dump.
[[nodiscard]] Result<Answer> control(std::uint32_t pid, Order order, const std::string& text);

}  // namespace reel::recorder
