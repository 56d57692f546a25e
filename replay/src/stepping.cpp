#include "engine.h"
#include "reel/replay/navigation.h"

namespace reel::replay {

std::optional<Moment> step(const Recording& recording, Moment from, Stride stride, Direction direction,
                           std::uint32_t thread) {
  Index& index = *recording.engine().index;
  const Program& program = *recording.engine().program;
  const bool isForward = direction == Direction::Forward;
  if (thread == 0) thread = recording.threadOf(from);
  // Then the thread is between two steps, and goes to the nearest.
  const bool isBetween = from >= recording.end() || thread != recording.threadOf(from);
  if (from >= recording.end() && isForward) return std::nullopt;

  const std::uint32_t first = index.timeline().segmentOfStep(from.step);
  const Segment& origin = index.segments()[first];
  const Step start = isBetween ? Step{kNoSite, 0, UINT32_MAX} : index.stepAt(from);
  const Location place = program.locationOf(start.site);
  const std::uint32_t level = isBetween ? UINT32_MAX : index.entryOf(origin.chunk).level;
  const std::uint32_t deepest = stride == Stride::Into ? UINT32_MAX : start.depth - (stride == Stride::Out ? 1 : 0);
  const auto isStop = [&](const Step& step) {
    if (step.depth != start.depth || program.site(step.site).kind == format::SiteKind::LineStep) return true;
    const Location other = program.locationOf(step.site);
    return other.line != place.line || other.source != place.source;
  };

  for (std::size_t number = first; number < index.segments().size(); isForward ? ++number : --number) {
    const Segment& segment = index.segments()[number];
    if (segment.thread != thread || segment.stepCount == 0) continue;
    // A signal handler counts as called by what it interrupted.
    const std::uint32_t ownLevel = index.entryOf(segment.chunk).level;
    const std::uint32_t limit = ownLevel < level ? UINT32_MAX : deepest;
    if ((ownLevel > level && stride != Stride::Into) || index.summaries()[segment.chunk].shallowestDepth > limit)
      continue;
    const auto chunk = index.decoded(segment.chunk);
    std::uint64_t offset = number == first ? from.step - segment.step + (isForward ? 1 : -1)
                           : isForward     ? 0
                                           : segment.stepCount - 1;
    for (; offset < segment.stepCount; isForward ? ++offset : --offset) {
      const Step& candidate = chunk->steps[segment.firstStep + offset];
      if (candidate.depth <= limit && isStop(candidate)) return Moment{segment.step + offset};
    }
  }
  const bool endsHere = isForward && recording.summary().endsOfNote() && recording.threadOf(recording.end()) == thread;
  return endsHere ? std::optional(recording.end()) : std::nullopt;
}

}  // namespace reel::replay
