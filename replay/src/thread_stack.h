#pragma once

#include <deque>

#include "engine.h"

namespace reel::replay {

/// One thread's frames at a moment, signal handlers and what they interrupted included. Outer frames that the moment's
/// chunk lacks are fetched from earlier chunks or the snapshot, only when they are asked for.
class ThreadStack {
 public:
  struct Item {
    FrameState state;
    bool isSignalHandler = false;
    Spot spot;  // where its stream is
    std::uint32_t depth = 0;
  };

  ThreadStack(const Engine& engine, Moment moment, std::uint32_t thread);

  /// Counts from the innermost. Null past the outermost, or past a gap.
  const Item* frame(std::size_t number);
  [[nodiscard]] std::size_t depth() const { return depth_; }
  [[nodiscard]] bool isInCall() const { return isInCall_; }

 private:
  struct Level {
    Stack stack;
    std::uint32_t chunk = 0;
    Spot spot;
  };
  Stack stackAtEndOf(const Segment& segment);
  bool fetchOuterFrames(Level& level);
  bool fetchFromSnapshot(Level& level) const;

  Index& index_;
  const Snapshot& snapshot_;
  std::deque<Level> levels_;  // the innermost first; emptied into items_
  std::deque<Item> items_;
  std::size_t depth_ = 0;
  bool isInCall_ = false;
};

}  // namespace reel::replay
