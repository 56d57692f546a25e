#include "dap/stops.h"

#include "reel/replay/exceptions.h"

namespace reel::cli::dap {
namespace {

using replay::Moment;
using Found = Result<std::optional<Moment>>;

/// `search` goes forwards between two moments, and gives its first or its last find. Backwards, it gets spans that
/// double, so a stop nearby costs little.
template <class Search>
Found nearestIn(Passage passage, Search search) {
  if (passage.isForward()) return search(passage.first(), passage.last(), true);
  for (std::uint64_t end = passage.from.step, span = 1 << 16; end > passage.to.step; span *= 2) {
    const std::uint64_t start = end - std::min(span, end - passage.to.step);
    if (Found found = search({start}, {end - 1}, false); !found || *found) return found;
    end = start;
  }
  return std::nullopt;
}

}  // namespace

Stop stopAtHits(const replay::Recording& recording, replay::Hits hits, std::string condition) {
  return [&recording, hits = std::move(hits), condition = std::move(condition)](Passage passage) -> Found {
    const auto next = hits.next(passage.from, passage.direction());
    if (!next || !passage.has(*next)) return std::nullopt;
    if (condition.empty()) return next;
    return nearestIn(passage, [&](Moment first, Moment last, bool wantsFirst) {
      std::optional<Moment> found;
      return replay::logHits(recording, hits, {.condition = condition, .from = first, .to = last},
                             [&](const replay::LoggedHit& hit) { return found = hit.moment, !wantsFirst; })
          .transform([&](const replay::Undecided&) { return found; });
    });
  };
}

Stop stopAtThrows(const replay::Recording& recording, bool onlyUncaught) {
  return [&recording, onlyUncaught](Passage passage) {
    return nearestIn(passage, [&](Moment first, Moment last, bool wantsFirst) -> Found {
      auto all = replay::listExceptions(recording, {first, last, "", wantsFirst && !onlyUncaught ? 1 : SIZE_MAX});
      std::erase_if(all, [&](const replay::Exception& one) { return onlyUncaught && one.caught; });
      if (all.empty()) return std::nullopt;
      return (wantsFirst ? all.front() : all.back()).moment;
    });
  };
}

Stop stopAtUses(const replay::Recording& recording, Watched watched, replay::Use use) {
  return [&recording, watched = std::move(watched), use](Passage passage) -> Found {
    // A local without an address can be watched only while its call runs.
    const bool isInFrame = !watched.value.address;
    const auto state = replay::State::at(recording, passage.from, isInFrame ? watched.thread : 0);
    if (!state || (isInFrame && state->depth() < watched.depth)) return std::nullopt;
    const std::size_t frame = isInFrame ? state->depth() - watched.depth : 0;
    const auto frames = state->frames(frame + 1);
    if (isInFrame && (frames.size() <= frame || frames[frame].location.function != watched.function))
      return std::nullopt;
    const auto next = replay::nextUse(*state, frame, watched.value, use, passage.direction());
    return next && passage.has(*next) ? std::optional(*next) : std::nullopt;
  };
}

}  // namespace reel::cli::dap
