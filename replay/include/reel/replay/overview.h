// What a timeline draws. Times are nanoseconds since the start, and steps may be less than one apart.
#pragma once

#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "reel/replay/recording.h"

namespace reel::replay {

struct Function;

struct Flames {
  /// One call, or several of one function that are too short to tell apart.
  struct Block {
    double fromNs = 0;
    double toNs = 0;
    std::uint32_t depth = 0;  // from 0
    std::string_view function;
  };
  struct Pin {
    enum class Kind : std::uint8_t { Event, Output, Exception, Gap };
    Kind kind = Kind::Event;
    double timeNs = 0;
  };
  struct Lane {
    std::uint32_t thread = 0;
    std::uint32_t depth = 0;
    std::vector<Block> blocks;
    std::vector<Pin> pins;
  };
  std::vector<Lane> lanes;  // of the threads that run in that time
  std::size_t lanesLeftOut = 0;
};

class Overview {
 public:
  static constexpr std::size_t kMostLanes = 64;
  static constexpr std::uint32_t kMostDepth = 48;

  explicit Overview(const Recording& recording);

  /// Looks at each thread's stack once for each column, so its cost does not grow with the time.
  Flames sample(double fromNs, double toNs, unsigned columns);
  /// The step that the thread was in, or else its nearest.
  [[nodiscard]] std::optional<Moment> momentAt(std::uint32_t thread, double timeNs) const;

 private:
  class Sampler;

  const Recording& recording_;
  std::map<std::uint32_t, std::vector<std::uint32_t>> segments_;  // by thread, without those of signal handlers
  std::unordered_map<std::uint32_t, std::vector<const Function*>> stacks_;  // at the starts of chunks
};

}  // namespace reel::replay
