#include "thread_stack.h"

namespace reel::replay {

ThreadStack::ThreadStack(Index& index, Moment moment, std::uint32_t thread) : index_(index) {
  const std::uint32_t current = index.timeline().segmentOfStep(moment.step);
  std::uint32_t below = UINT32_MAX;  // the next level outwards is lower than this
  for (std::uint32_t number = current + 1; below != 0 && number-- > 0;) {
    const Segment& segment = index.segments()[number];
    if (segment.thread != thread || (number == current && segment.chunk == kNoChunk)) continue;
    if (segment.chunk == kNoChunk &&
        segment.before.of(Hazard::Gap) != index.segments()[number + 1].before.of(Hazard::Gap))
      break;
    if (segment.chunk == kNoChunk || index.entryOf(segment.chunk).level >= below) continue;
    const format::ChunkEntry& chunk = index.entryOf(segment.chunk);
    Level level{.chunk = segment.chunk};
    if (number == current) {
      index.replay(segment.chunk,
                   {.stopAtStep = static_cast<std::uint32_t>(segment.firstStep + moment.step - segment.step),
                    .stack = &level.stack});
    } else {
      level.stack = stackAtEndOf(segment);
      const bool hasEnded =
          chunk.ending == format::ChunkEnding::Last && index.timeline().segmentsOf(segment.chunk).back() == number;
      if (hasEnded) level.stack = {};  // pthread_exit leaves frames behind
    }
    below = chunk.level;
    if (depth_ == 0) isInCall_ = level.stack.isInCall;
    depth_ += level.stack.frames.size() + level.stack.missing;
    levels_.push_back(std::move(level));
  }
}

Stack ThreadStack::stackAtEndOf(const Segment& segment) {
  Stack stack;
  index_.replay(segment.chunk, {.stopAtCut = segment.cut + 1, .stack = &stack});
  return stack;
}

// A frame is as the last chunk that had it left it.
bool ThreadStack::fetchOuterFrames(Level& level) {
  const std::uint32_t wanted = level.stack.missing;
  for (std::uint32_t chunk = level.chunk; chunk-- > 0;) {
    const format::ChunkEntry& later = index_.entryOf(chunk + 1);
    const format::ChunkEntry& entry = index_.entryOf(chunk);
    if (entry.stream != later.stream || entry.sequence + 1 != later.sequence ||
        index_.timeline().segmentsOf(chunk).empty())
      return false;
    if (index_.summaries()[chunk].missingAtEnd >= wanted) continue;
    level = {stackAtEndOf(index_.segments()[index_.timeline().segmentsOf(chunk).back()]), chunk};
    if (level.stack.missing >= wanted || level.stack.missing + level.stack.frames.size() < wanted) return false;
    level.stack.frames.resize(wanted - level.stack.missing);
    return true;
  }
  return false;
}

const ThreadStack::Item* ThreadStack::frame(std::size_t number) {
  while (number >= items_.size() && !levels_.empty()) {
    Level& level = levels_.front();
    if (!level.stack.frames.empty()) {
      const bool isOutermost = level.stack.frames.size() == 1 && level.stack.missing == 0;
      items_.push_back({std::move(level.stack.frames.back()), isOutermost && index_.entryOf(level.chunk).level != 0});
      level.stack.frames.pop_back();
    } else if (level.stack.missing == 0) {
      levels_.pop_front();
    } else if (!fetchOuterFrames(level)) {
      levels_.clear();
    }
  }
  return number < items_.size() ? &items_[number] : nullptr;
}

}  // namespace reel::replay
