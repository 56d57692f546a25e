#include "output.h"
#include "reel/replay/history.h"
#include "reel/replay/hits.h"

namespace reel::cli {
namespace {

using replay::Direction;

Direction directionOf(bool isBackward) { return isBackward ? Direction::Backward : Direction::Forward; }

int arrive(const Query& query, const replay::Recording& recording, replay::Moment moment) {
  const replay::Location location = recording.locationOf(moment);
  const std::uint32_t thread = recording.threadOf(moment);
  Json json = toJson(recording, moment, thread);
  json.update(toJson(location));
  hideProgress();
  query.json ? printJson(json)
             : fmt::print("{}  {}  {}\n", momentText(recording, moment, thread), placeText(recording, location),
                          printableLine(location.text()));
  return kDone;
}

}  // namespace

Result<int> runStep(const Query& query, replay::Stride stride, bool isBackward) {
  const auto visited = visit(query);
  if (!visited) return failure(visited);
  const auto moment = replay::step(*visited->recording, visited->moment, stride, directionOf(isBackward), query.thread);
  if (!moment)
    return noAnswer("thread {} has no such line {} @{}", visited->state.thread(), isBackward ? "before" : "after",
                    visited->moment.step);
  return arrive(query, *visited->recording, *moment);
}

Result<int> runNext(const Query& query, const Target& target, bool isBackward) {
  const auto visited = visit(query);
  if (!visited) return failure(visited);
  const auto nextHit = [&](const replay::Hits& hits) -> Result<replay::Moment> {
    if (const auto moment = hits.next(visited->moment, directionOf(isBackward))) return *moment;
    return noAnswer("{} has no hit {} @{}", target.hit, isBackward ? "before" : "after", visited->moment.step);
  };
  const auto nextUse = [&](const replay::Value& object) {
    return replay::nextUse(visited->state, query.frame, object,
                           target.read.empty() ? replay::Use::Write : replay::Use::Read, directionOf(isBackward));
  };
  const auto moment = !target.hit.empty()
                          ? replay::hitsOf(*visited->recording, target.hit).and_then(nextHit)
                          : objectOf(query, visited->state, target.read + target.write).and_then(nextUse);
  return moment.transform([&](replay::Moment found) { return arrive(query, *visited->recording, found); });
}

}  // namespace reel::cli
