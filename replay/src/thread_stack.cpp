#include "thread_stack.h"

namespace reel::replay {

ThreadStack::ThreadStack(const Engine& engine, Moment moment, std::uint32_t thread)
    : index_(*engine.index), snapshot_(engine.memory->snapshot()) {
  Index& index = index_;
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
    Level level{
        .chunk = segment.chunk,
        .spot = {segment.chunk, segment.firstStep + segment.stepCount, segment.firstEvent + segment.eventCount}};
    if (number == current) {
      level.spot = {segment.chunk, static_cast<std::uint32_t>(segment.firstStep + moment.step - segment.step)};
      index.replay(segment.chunk, {.stopAtStep = level.spot.step, .stack = &level.stack});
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
  index_.replay(segment.chunk, {.stopAtCut = segment.endCut, .stack = &stack});
  return stack;
}

// A frame is as the last chunk that had it left it.
bool ThreadStack::fetchOuterFrames(Level& level) {
  const std::uint32_t wanted = level.stack.missing;
  for (std::uint32_t chunk = level.chunk; chunk-- > 0;) {
    if (!index_.continues(chunk + 1)) return false;
    if (index_.summaries()[chunk].missingAtEnd >= wanted) continue;
    Stack stack = stackAtEndOf(index_.segments()[index_.timeline().segmentsOf(chunk).back()]);
    if (stack.missing >= wanted || stack.missing + stack.frames.size() < wanted) return false;
    level = {std::move(stack), chunk, level.spot};
    level.stack.frames.resize(wanted - level.stack.missing);
    return true;
  }
  return false;
}

// Only where the frames never run again, and so are as they were then.
bool ThreadStack::fetchFromSnapshot(Level& level) const {
  const std::uint32_t wanted = level.stack.missing;
  const format::ChunkEntry& first = index_.entryOf(level.chunk);
  std::uint32_t chunk = level.chunk;
  for (; chunk < index_.summaries().size() && index_.entryOf(chunk).stream == first.stream; ++chunk) {
    const ChunkSummary& summary = index_.summaries()[chunk];
    if (index_.entryOf(chunk).sequence - first.sequence != chunk - level.chunk || !summary.damage.empty() ||
        summary.missingAtEnd < wanted || summary.shallowestDepth <= wanted)
      return false;
  }
  const format::ChunkEnding ending = index_.entryOf(chunk - 1).ending;
  if (ending != format::ChunkEnding::Open && ending != format::ChunkEnding::Faulted) return false;
  level.stack.frames = snapshot_.framesOf(first.stream, wanted);
  level.stack.missing -= level.stack.frames.size();
  return !level.stack.frames.empty();
}

const ThreadStack::Item* ThreadStack::frame(std::size_t number) {
  while (number >= items_.size() && !levels_.empty()) {
    Level& level = levels_.front();
    if (!level.stack.frames.empty()) {
      const bool isOutermost = level.stack.frames.size() == 1 && level.stack.missing == 0;
      const auto depth = static_cast<std::uint32_t>(level.stack.missing + level.stack.frames.size());
      items_.push_back({std::move(level.stack.frames.back()), isOutermost && index_.entryOf(level.chunk).level != 0,
                        level.spot, depth});
      level.stack.frames.pop_back();
    } else if (level.stack.missing == 0) {
      levels_.pop_front();
    } else if (!fetchOuterFrames(level) && !fetchFromSnapshot(level)) {
      levels_.clear();
    }
  }
  return number < items_.size() ? &items_[number] : nullptr;
}

}  // namespace reel::replay
