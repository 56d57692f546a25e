#include "trail/accesses.h"

#include <algorithm>

#include "values/contents.h"
#include "values/printer.h"

namespace reel::replay {
namespace {

class Filter {
 public:
  Filter(const RangeSet& bytes, unsigned touches)
      : bytes_(bytes),
        touches_(touches),
        hull_(bytes.ranges().empty() ? Range() : Range{bytes.ranges().front().begin, bytes.ranges().back().end}) {}

  [[nodiscard]] bool mayPass(const Footprint& footprint) const {
    return ((touches_ & kReads) != 0 && footprint.read.overlaps(bytes_)) ||
           ((touches_ & kWrites) != 0 && footprint.written.overlaps(bytes_)) ||
           ((touches_ & kLives) != 0 && footprint.lifetimes.overlaps(bytes_));
  }
  [[nodiscard]] bool passes(const Event& event) const {
    if (event.address >= hull_.end || event.address + event.size <= hull_.begin) return false;
    const unsigned touch = event.kind == EventKind::Read ? kReads
                           : isWrite(event.kind)         ? kWrites
                           : givesNewContent(event.kind) ? kLives
                                                         : 0;
    return (touch & touches_) != 0 && bytes_.overlaps(event.range());
  }

 private:
  const RangeSet& bytes_;
  unsigned touches_;
  Range hull_;
};

Access accessAt(Index& index, const Segment& segment, std::uint32_t offset) {
  const Tick tick = segment.tick + offset;
  return {segment.chunk,
          segment.firstEvent + offset,
          {static_cast<std::uint32_t>(&segment - index.segments().data()), tick, tick},
          index.decoded(segment.chunk)};
}

bool mayChangeNothing(const Event& event) {
  return event.kind == EventKind::Provide || event.kind == EventKind::Recapture || event.kind == EventKind::Born;
}

template <class Holds>
bool holdsForCommon(const Event& event, const RangeSet& bytes, Holds holds) {
  return std::ranges::all_of(bytes.ranges(), [&](Range range) {
    range = range.within(event.range());
    return range.isEmpty() || holds(range);
  });
}

/// Whether the earlier write alone shows that the later changes nothing.
bool repeats(const Event& later, const Event& earlier, const RangeSet& bytes) {
  return holdsForCommon(later, bytes, [&](Range range) {
    if (range.within(earlier.range()) != range) return false;
    while (!range.isEmpty() && earlier.byteAt(range.begin) == later.byteAt(range.begin)) ++range.begin;
    return range.isEmpty();
  });
}

}  // namespace

Result<void> checkIsObject(const Value& value) {
  if (value.address || value.variable != nullptr) return {};
  if (!hasValue(value.mark.certainty)) return noAnswer("the way to it is {}", nameOf(value.mark.certainty));
  return noAnswer("it is a result and no object; ask for one of its operands");
}

RangeSet bytesOfObject(Engine& engine, Instant instant, const Value& object) {
  constexpr std::size_t kShownScalars = 200;
  const std::uint64_t size = object.bitWidth != 0 ? (object.bitOffset + object.bitWidth + 7) / 8 : object.type->size;
  RangeSet own({Range::at(object.address.value_or(0), size)});
  if (!hasContents(*object.type)) return own;
  View view(engine, instant);
  const auto contents = contentsOf(view, object);
  if (!contents || !contents->hasElements()) return own;
  static_cast<void>(show(view, object, kShownScalars));
  return RangeSet::unite(own, view.fetched());
}

std::optional<Access> lastAccess(Index& index, const RangeSet& bytes, unsigned touches, Tick before) {
  const Filter filter(bytes, touches);
  std::optional<Access> best;
  const auto matters = [&](const FootprintTree::Node& node) {
    return node.firstTick < before && (!best || node.endTick > best->instant.tick) && filter.mayPass(*node.footprint);
  };
  index.footprints().search(true, matters, [&](std::uint32_t chunk) {
    const auto decoded = index.decoded(chunk);
    const auto& numbers = index.timeline().segmentsOf(chunk);
    auto number =
        std::ranges::partition_point(numbers, [&](std::uint32_t i) { return index.segments()[i].tick < before; });
    while (number != numbers.begin()) {
      const Segment& segment = index.segments()[*--number];
      if (best && segment.endTick() <= best->instant.tick) return;
      const auto events = eventsOf(segment, *decoded).first(std::min<Tick>(segment.eventCount, before - segment.tick));
      const auto found =
          std::find_if(events.rbegin(), events.rend(), [&](const Event& one) { return filter.passes(one); });
      if (found != events.rend()) best = accessAt(index, segment, events.rend() - found - 1);
    }
  });
  return best;
}

void forEachAccess(Index& index, const RangeSet& bytes, unsigned touches, Tick from,
                   const std::function<bool(const Access&)>& visit) {
  const Filter filter(bytes, touches);
  std::vector<std::uint32_t> chunks;
  index.footprints().search(
      false, [&](const FootprintTree::Node& node) { return node.endTick > from && filter.mayPass(*node.footprint); },
      [&](std::uint32_t chunk) { chunks.push_back(chunk); });
  index.sweep(std::move(chunks), index.timeline().segmentOfTick(from),
              [&](const Segment& segment, const DecodedChunk& chunk) {
                const auto events = eventsOf(segment, chunk);
                for (std::uint32_t i = from - std::min(from, segment.tick); i < events.size(); ++i) {
                  if (filter.passes(events[i]) && !visit(accessAt(index, segment, i))) return false;
                }
                return true;
              });
}

bool changesNothing(Engine& engine, const Access& write, const RangeSet& bytes) {
  const Event& event = write.event();
  return mayChangeNothing(event) && holdsForCommon(event, bytes, [&](Range range) {
           std::vector<Byte> old(range.size());
           engine.memory->read(write.instant, range.begin, old);
           return std::ranges::all_of(old, [&](const Byte& byte) {
             return hasValue(byte.mark.certainty) && byte.value == event.byteAt(range.begin + (&byte - old.data()));
           });
         });
}

std::optional<Access> lastChange(Engine& engine, const RangeSet& bytes, Tick before, unsigned touches) {
  std::optional<Access> latest = lastAccess(*engine.index, bytes, touches, before);
  while (latest && mayChangeNothing(latest->event())) {
    std::optional<Access> earlier = lastAccess(*engine.index, bytes, touches, latest->instant.tick);
    if (!(earlier && repeats(latest->event(), earlier->event(), bytes)) && !changesNothing(engine, *latest, bytes))
      break;
    latest = std::move(earlier);
  }
  return latest;
}

}  // namespace reel::replay
