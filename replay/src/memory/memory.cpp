#include "memory/memory.h"

#include <algorithm>
#include <bit>
#include <set>

namespace reel::replay {
namespace {

template <class Visit>
void forEachBit(std::uint64_t mask, Visit visit) {
  for (; mask != 0; mask &= mask - 1) visit(std::countr_zero(mask));
}

/// For each byte of a window, the latest event of one kind that has been found so far.
struct Latest {
  std::array<Tick, kWindowBytes> ticks{};

  void raise(std::uint64_t mask, Tick tick) {
    forEachBit(mask, [&](int i) { ticks[i] = std::max(ticks[i], tick); });
  }
  /// The bytes for which an event before `bound` could still be later.
  [[nodiscard]] std::uint64_t open(std::uint64_t mask, Tick bound) const {
    forEachBit(mask, [&](int i) { mask &= ticks[i] < bound ? UINT64_MAX : ~(std::uint64_t{1} << i); });
    return mask;
  }
};

std::uint64_t maskOf(const Event& event, Range window) {
  const bool misses = event.address >= window.end || event.address + event.size <= window.begin;
  return misses || !hasRange(event.kind) ? 0 : event.range().maskIn(window);
}

}  // namespace

Memory::Memory(const ProcessEntries& entries, const Program& program, Index& index)
    : program_(program),
      index_(index),
      escapes_(program, index),
      snapshot_(entries, program),
      firstTickAtSnapshot_(index.segments().back().tick) {
  const auto& end = entries.processes[entries.chosen].end;
  hasExited_ = !end || (!end->isOfNote() && end->cutStamp == 0);
  if (entries.snapshot.empty()) return;
  for (const Segment& segment : index.segments()) {
    if (segment.to <= snapshot_.stamp()) continue;
    runningAtSnapshot_ = std::max(runningAtSnapshot_, segment.running);
    if (segment.chunk != kNoChunk) firstTickAtSnapshot_ = std::min(firstTickAtSnapshot_, segment.tick);
  }
}

void Memory::read(Instant instant, std::uint64_t address, std::span<Byte> out) {
  std::ranges::fill(out, Byte{.mark = {Certainty::NotRecorded}});
  for (Range rest = Range::at(address, out.size()); !rest.isEmpty();) {
    const Range window = Range::at(rest.begin, kWindowBytes).within(rest);
    ShadowMemory shadow = shadowAt(instant, window);
    readWindow(shadow, instant, window, out.subspan(rest.begin - address, window.size()), true);
    rest.begin = window.end;
  }
}

/// Those that decide the window's bytes at `tick`, in order.
std::vector<std::uint32_t> Memory::segmentsBefore(Tick tick, Range window) {
  const std::uint64_t all = window.maskIn(window);
  Latest born;
  Latest revived;
  Latest written;
  Latest read;
  Latest seen;
  std::uint64_t earliestWriteStamp = UINT64_MAX;  // a write in a segment that ends after this may race with one found
  std::set<std::uint32_t> found;
  const auto matters = [&](const FootprintTree::Node& node) {
    if (node.firstTick >= tick) return false;
    const Tick bound = std::min(tick, node.endTick);
    const Footprint& bytes = *node.footprint;
    const std::uint64_t unborn = born.open(all, bound);
    const std::uint64_t unwritten = written.open(unborn, bound);
    const std::uint64_t unread = read.open(unwritten, bound);
    return bytes.lifetimes.touches(window, revived.open(unborn, bound)) ||
           bytes.written.touches(window, node.lastStamp > earliestWriteStamp ? unborn : unwritten) ||
           bytes.read.touches(window, unread) || bytes.seen.touches(window, seen.open(unread, bound));
  };
  index_.footprints().search(true, matters, [&](std::uint32_t chunk) {
    const auto decoded = index_.decoded(chunk);
    for (const std::uint32_t number : index_.timeline().segmentsOf(chunk)) {
      const Segment& segment = index_.segments()[number];
      Tick now = segment.tick;
      for (const Event& event : eventsOf(segment, *decoded)) {
        if (now++ >= tick) return;
        const std::uint64_t mask = maskOf(event, window);
        if (mask == 0) continue;
        found.insert(found.end(), number);
        if (givesNewContent(event.kind)) born.raise(mask, now);
        if (event.kind == EventKind::Born) revived.raise(mask, now);
        if (event.kind == EventKind::Read) read.raise(mask, now);
        if (event.kind == EventKind::Saw) seen.raise(mask, now);
        if (!isWrite(event.kind)) continue;
        if (written.open(mask, now) != 0) earliestWriteStamp = std::min(earliestWriteStamp, segment.horizon);
        written.raise(mask, now);
      }
    }
  });
  return {found.begin(), found.end()};
}

/// The first from `first` on in which the program touches one of the bytes; null if there is none.
const Segment* Memory::nextSegmentTouching(const Segment& first, Range window, std::uint64_t mask) {
  const Segment* best = nullptr;
  const auto matters = [&](const FootprintTree::Node& node) {
    const Footprint& bytes = *node.footprint;
    return node.endTick > first.tick && (best == nullptr || node.firstTick < best->tick) &&
           (bytes.read.touches(window, mask) || bytes.written.touches(window, mask) ||
            bytes.lifetimes.touches(window, mask));
  };
  index_.footprints().search(false, matters, [&](std::uint32_t chunk) {
    const auto decoded = index_.decoded(chunk);
    const auto touches = [&](const Event& event) {
      return event.kind != EventKind::Saw && (maskOf(event, window) & mask) != 0;
    };
    for (const std::uint32_t number : index_.timeline().segmentsOf(chunk)) {
      const Segment& segment = index_.segments()[number];
      if (best != nullptr && &segment >= best) return;
      if (&segment >= &first && std::ranges::any_of(eventsOf(segment, *decoded), touches)) best = &segment;
    }
  });
  return best;
}

ShadowMemory Memory::shadowAt(Instant instant, Range window) {
  const Tick tick = instant.tick;
  const std::uint32_t current = instant.segment;
  std::vector<std::uint32_t> numbers = segmentsBefore(tick, window);
  if (numbers.empty() || numbers.back() != current) numbers.push_back(current);
  ShadowMemory shadow = newShadow(window);
  for (const std::uint32_t number : numbers) {
    const Segment& segment = index_.segments()[number];
    shadow.begin(segment);
    if (segment.chunk == kNoChunk) continue;
    const auto chunk = index_.decoded(segment.chunk);
    for (const Event& event : eventsOf(segment, *chunk).first(std::min<Tick>(segment.eventCount, tick - segment.tick)))
      shadow.apply(event);
  }
  return shadow;
}

void Memory::readWindow(ShadowMemory& shadow, Instant instant, Range window, std::span<Byte> out, bool looksAhead) {
  for (std::size_t i = 0; i < out.size(); ++i) out[i] = shadow.at(window.begin + i);
  const Segment& segment = index_.segments()[instant.segment];
  if (segment.chunk == kNoChunk) return takeSnapshot(instant, window, out);
  forEachBit(racesAhead(segment, window), [&](int i) {
    if (out[i].mark.certainty == Certainty::Exact) out[i].mark.certainty = Certainty::Racy;
    if (out[i].mark.certainty == Certainty::Uninitialised) out[i].mark.certainty = Certainty::NotRecorded;
  });
  if (looksAhead) markContradictions(shadow, segment, window, out);
  takeOwnReads(instant, window, out);
  takeSnapshot(instant, window, out);
}

/// Whether nothing that could reach the program's own objects runs between the two, but code with hooks.
bool Memory::isQuietUntilSnapshot(Instant instant) const {
  const Hazards& last = index_.segments().back().before;
  // A library that has run at all may have left a function for the exit to call.
  const Tick since = hasExited_ ? std::min(instant.tick, last.of(Hazard::Gap) + 1) : instant.tick;
  return snapshot_.isSettled() && last.of(Hazard::Foreign) < since &&
         index_.segments()[instant.segment].concurrent <= static_cast<std::uint8_t>(Hazard::Foreign);
}

/// Of the bytes in `mask`, those that no record changes in between, and that no read finds otherwise.
std::uint64_t Memory::unchangedUntilSnapshot(Instant instant, Range window, std::uint64_t mask) {
  const Segment& here = index_.segments()[instant.segment];
  const Tick first = std::min({instant.tick, here.firstOpenTick, firstTickAtSnapshot_});
  const auto matters = [&](const FootprintTree::Node& node) {
    const Footprint& bytes = *node.footprint;
    return node.endTick > first && (bytes.written.touches(window, mask) || bytes.lifetimes.touches(window, mask));
  };
  const auto look = [&](const Segment& segment, const DecodedChunk& chunk) {
    const bool isWhole = segment.to > snapshot_.stamp() || segment.overlaps(here);
    for (Tick now = segment.tick; const Event& event : eventsOf(segment, chunk)) {
      const std::uint64_t touched = now++ >= instant.tick || isWhole ? maskOf(event, window) & mask : 0;
      forEachBit(touched, [&](int i) {
        const bool agrees = event.kind <= EventKind::Saw &&
                            event.bytes()[window.begin + i - event.address] == snapshot_.at(window.begin + i)->value;
        if (!agrees) mask &= ~(std::uint64_t{1} << i);
      });
    }
  };
  index_.footprints().search(false, matters, [&](std::uint32_t chunk) {
    const auto decoded = index_.decoded(chunk);
    for (const std::uint32_t number : index_.timeline().segmentsOf(chunk)) look(index_.segments()[number], *decoded);
  });
  if (const Segment* next = here.chunk != kNoChunk ? nextSegmentTouching(here, window, mask) : nullptr)
    look(*next, *index_.decoded(next->chunk));
  return mask;
}

/// The snapshot holds at the end, and as far back as nothing can have changed it.
void Memory::takeSnapshot(Instant instant, Range window, std::span<Byte> out) {
  const Segment& last = index_.segments().back();
  const bool isEnd = &index_.segments()[instant.segment] == &last;
  if (snapshot_.stamp() == 0 || (!isEnd && !isQuietUntilSnapshot(instant))) return;
  std::uint64_t wanted = 0;
  for (std::size_t i = 0; i < out.size(); ++i) {
    const auto [certainty, tick] = out[i].mark;
    const bool mayBeReused = (certainty == Certainty::FreedOrReused || certainty == Certainty::OutOfScope) &&
                             last.before.of(Hazard::Anything) > tick;
    const bool isInDoubt = certainty == Certainty::Stale || certainty == Certainty::BeforeRecording ||
                           certainty == Certainty::NotRecorded || mayBeReused;
    if (isInDoubt && (isEnd || snapshot_.isOwned(window.begin + i)) && snapshot_.at(window.begin + i))
      wanted |= std::uint64_t{1} << i;
  }
  if ((wanted &= ~program_.shared().maskIn(window)) == 0) return;
  forEachBit(unchangedUntilSnapshot(instant, window, wanted), [&](int i) {
    out[i] = *snapshot_.at(window.begin + i);
    const bool isOvertaken = runningAtSnapshot_ > (snapshot_.isOwned(window.begin + i) ? 1 : 0) ||
                             (snapshot_.stamp() != UINT64_MAX && !snapshot_.isSettled());
    if (isOvertaken) out[i].mark = worse(out[i].mark, {Certainty::Stale, last.tick});
  });
}

std::uint64_t Memory::racesAhead(const Segment& segment, Range window) {
  constexpr std::size_t kMostCachedSegments = 100'000;
  std::uint64_t mask = 0;
  for (const Segment* later = &segment + 1; later->horizon < segment.to; ++later) {
    if (later->chunk == kNoChunk || later->eventCount == 0 || !later->overlaps(segment)) continue;
    if ((index_.summaries()[later->chunk].footprint.written.maskIn(window) & ~mask) == 0) continue;
    if (writtenIn_.size() > kMostCachedSegments) writtenIn_.clear();
    auto cached = writtenIn_.find(later);
    if (cached == writtenIn_.end()) {
      const auto chunk = index_.decoded(later->chunk);
      std::vector<Range> ranges;
      for (const Event& event : eventsOf(*later, *chunk)) {
        if (isWrite(event.kind)) ranges.push_back(event.range());
      }
      cached = writtenIn_.emplace(later, std::move(ranges)).first;
    }
    mask |= cached->second.maskIn(window);
  }
  return mask;
}

/// If the next read of a byte finds another value, and nothing explains that, it may have changed by now.
void Memory::markContradictions(ShadowMemory& shadow, const Segment& segment, Range window, std::span<Byte> out) {
  std::uint64_t open = 0;
  for (std::size_t i = 0; i < out.size(); ++i)
    open |= out[i].mark.certainty == Certainty::Exact ? std::uint64_t{1} << i : 0;
  for (const Segment* next = &segment; open != 0 && next != nullptr;
       next = nextSegmentTouching(next[1], window, open)) {
    if (next != &segment) shadow.begin(*next);
    const auto chunk = index_.decoded(next->chunk);
    for (const Event& event : eventsOf(*next, *chunk).subspan(shadow.now() - next->tick)) {
      const std::uint64_t mask = event.kind != EventKind::Saw ? maskOf(event, window) & open : 0;
      forEachBit(event.kind == EventKind::Read ? mask : 0, [&](int i) {
        const bool differs = event.bytes()[window.begin + i - event.address] != out[i].value;
        if (differs && shadow.at(window.begin + i).mark.certainty == Certainty::Exact &&
            (racesAhead(*next, window) >> i & 1) == 0) {
          out[i].mark.certainty = Certainty::Stale;
        }
      });
      if ((open &= ~mask) == 0) return;
      shadow.apply(event);
    }
  }
}

/// What the moment's own step goes on to read is what it saw, whoever wrote it.
void Memory::takeOwnReads(Instant instant, Range window, std::span<Byte> out) {
  const Segment& segment = index_.segments()[instant.segment];
  const auto chunk = index_.decoded(segment.chunk);
  std::uint64_t open = window.maskIn(window);
  for (const Event& event :
       eventsOf(segment, *chunk).subspan(instant.tick - segment.tick, instant.stepEnd - instant.tick)) {
    if (event.kind == EventKind::Unrecorded) return;
    const std::uint64_t mask = maskOf(event, window) & open;
    forEachBit(event.kind == EventKind::Read ? mask : 0, [&](int i) {
      if (out[i].mark.certainty <= Certainty::Undefined) out[i] = {event.bytes()[window.begin + i - event.address]};
    });
    open &= ~mask;
  }
}

}  // namespace reel::replay
