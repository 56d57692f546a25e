#include "index/timeline.h"

#include <algorithm>

namespace reel::replay {
namespace {

struct Draft {
  std::uint64_t order = 0;
  Segment segment;
  std::array<std::uint32_t, kHazardCount> hazardEnds{};
  const std::string* cause = nullptr;  // of a gap that is to be reported
};

const std::string kMissing = "chunks are missing from the dump";
const std::string kSampled = "a long call was over the budget";
const std::string kDropped = "the run before this was not kept";

class Drafter {
  using Off = format::CoverageEntry::Off;

 public:
  explicit Drafter(const ProcessEntries& entries)
      : lastDroppedStamp_(entries.lastDroppedStamp),
        cutStamp_(entries.cutStamp),
        isSampled_(std::ranges::count(entries.coverage.off, Off::Cause::Budget, &Off::cause) != 0) {
    // Threads may have come and gone in the part that was dropped.
    const format::ChunkEntry nobody{.stream = UINT32_MAX, .startNs = entries.start->startNs};
    if (lastDroppedStamp_ != 0) addGap(nobody, 0, lastDroppedStamp_, &kDropped);
    for (const LostThread& lost : entries.lostThreads)
      addGap({.stream = UINT32_MAX, .thread = lost.thread, .startNs = nobody.startNs}, 0, lost.stampLimit - 1,
             &kMissing);
    if (entries.coverage.darkSince == 0 || !entries.coverage.hasThreads) return;
    // A thread that runs only code without hooks has no chunk.
    Segment& unseen = addPoint(0, entries.coverage.darkSince, Hazard::Anything, nobody.startNs).segment;
    unseen.to = UINT64_MAX - 1;
    unseen.running = static_cast<std::uint8_t>(Hazard::Anything) + 1;
    addPoint(0, UINT64_MAX - 1, Hazard::Anything, nobody.startNs);
  }

  void addChunk(std::uint32_t index, const StoredChunk& stored, const ChunkSummary& summary) {
    const format::ChunkEntry& chunk = *stored.entry;
    if (!summary.damage.empty()) {
      damage_ = &summary.damage;
      return;
    }
    const bool continues = previous_ != nullptr && previous_->stream == chunk.stream;
    if (!continues) order_ = 0;
    if (chunk.sequence != (continues ? previous_->sequence + 1 : 0)) {
      const bool wasDropped = lastDroppedStamp_ != 0 && (!continues || previous_->endStamp < lastDroppedStamp_);
      addGap(chunk, continues ? previous_->endStamp : 0, chunk.startStamp,
             damage_ != nullptr ? damage_
             : wasDropped       ? nullptr
             : isSampled_       ? &kSampled
                                : &kMissing);
    }
    // A call's effects are recorded after they happen, and may fall into the next chunk.
    from_ = continues && previous_->ending == format::ChunkEnding::InCall ? lastStamp_ : chunk.startStamp;
    damage_ = nullptr;
    previous_ = &chunk;
    const std::size_t first = drafts.size();
    for (std::uint32_t cut = 0;
         cut < summary.pieces.size() && summary.pieces[cut].start.stamp < std::min(stored.stampLimit, cutStamp_);
         ++cut) {
      addPiece(index, chunk, summary, cut);
    }
    for (std::size_t i = first; i < drafts.size() && stored.stampLimit != UINT64_MAX; ++i) {
      drafts[i].order = std::min(drafts[i].order, stored.stampLimit - 1);
      drafts[i].segment.to = std::min(drafts[i].segment.to, stored.stampLimit + 1);
    }
    if (chunk.endStamp > stored.stampLimit) {  // the child's stream starts afresh
      order_ = 0;
      lastStamp_ = stored.stampLimit + 1;
    }
  }

  /// After the last chunk that the dump has of a stream. A thread may have died between two chunks.
  void endStream(const StoredChunk& last, bool hasAllChunks) {
    const format::ChunkEnding ending = last.entry->ending;
    const bool isFinal = (hasAllChunks && !isSampled_) || ending == format::ChunkEnding::Open ||
                         ending == format::ChunkEnding::Faulted || ending == format::ChunkEnding::Last;
    if (damage_ != nullptr || (!isFinal && last.entry->endStamp < last.stampLimit)) {
      addGap(*last.entry, previous_ != nullptr ? previous_->endStamp : 0, last.stampLimit - 1,
             damage_ != nullptr ? damage_
             : hasAllChunks     ? &kSampled
                                : &kMissing);
    }
    // Another thread than the one that forked ran on, until the fork had copied its memory.
    if (last.stampLimit != UINT64_MAX && last.entry->level == 0 &&
        (ending != format::ChunkEnding::Last || last.entry->endStamp > last.stampLimit)) {
      Segment& fork = addPoint(last.entry->thread, last.stampLimit, Hazard::Anything, last.entry->startNs).segment;
      fork.to = last.stampLimit + 1;
      fork.running = static_cast<std::uint8_t>(Hazard::Anything) + 1;
    }
    previous_ = nullptr;
    damage_ = nullptr;
  }

  std::vector<Draft> drafts;

 private:
  void addPiece(std::uint32_t index, const format::ChunkEntry& chunk, const ChunkSummary& summary, std::uint32_t cut) {
    const Piece& piece = summary.pieces[cut];
    const Cut end{summary.eventCount, summary.stepCount, chunk.endStamp, chunk.endStamp, chunk.endNs};
    const auto cutAt = [&](std::size_t i) { return i < summary.pieces.size() ? summary.pieces[i].start : end; };
    const Cut next = cutAt(cut + 1);
    order_ = std::max(order_, piece.start.order);
    lastStamp_ = piece.start.stamp;
    if (cut != 0 && piece.start.kind != Cut::Kind::Interrupt) from_ = piece.start.stamp;
    const bool isLast = cut + 1 == summary.pieces.size();
    if (!isLast && next.event == piece.start.event && next.step == piece.start.step) return;
    const Segment segment{
        .chunk = index,
        .endCut = piece.endCut,
        .stream = chunk.stream,
        .thread = chunk.thread,
        .firstEvent = piece.start.event,
        .firstStep = piece.start.step,
        .eventCount = next.event - piece.start.event,
        .stepCount = next.step - piece.start.step,
        .from = from_,
        .to = std::max(piece.start.order, (next.kind == Cut::Kind::Resumed ? cutAt(cut + 2) : next).stamp),
        .startNs = piece.start.timeNs,
        .endNs = std::max(next.timeNs, piece.start.timeNs),
        .running = piece.running};
    drafts.push_back({order_, segment, piece.hazardEnds});
  }

  Draft& addPoint(std::uint32_t thread, std::uint64_t stamp, Hazard hazard, std::uint64_t timeNs) {
    Draft& draft = drafts.emplace_back(stamp, Segment{.stream = UINT32_MAX,
                                                      .thread = thread,
                                                      .eventCount = 1,
                                                      .from = stamp,
                                                      .to = stamp,
                                                      .startNs = timeNs,
                                                      .endNs = timeNs});
    draft.hazardEnds[static_cast<std::size_t>(hazard)] = 1;
    return draft;
  }

  void addGap(const format::ChunkEntry& chunk, std::uint64_t from, std::uint64_t to, const std::string* cause) {
    Draft& start = addPoint(chunk.thread, from, Hazard::Gap, chunk.startNs);
    start.segment.stream = chunk.stream;
    start.segment.to = to;
    start.segment.running = kHazardCount;
    start.cause = cause;
    addPoint(chunk.thread, to, Hazard::Gap, chunk.startNs);
  }

  std::uint64_t lastDroppedStamp_;
  std::uint64_t cutStamp_;
  bool isSampled_;
  const format::ChunkEntry* previous_ = nullptr;
  const std::string* damage_ = nullptr;
  std::uint64_t order_ = 0;
  std::uint64_t from_ = 0;
  std::uint64_t lastStamp_ = 0;
};

}  // namespace

Timeline::Timeline(const ProcessEntries& entries, std::span<const ChunkSummary> summaries)
    : byChunk_(summaries.size()), startsLate_(entries.lastDroppedStamp != 0) {
  Drafter drafter(entries);
  std::size_t pieces = 0;
  for (const ChunkSummary& summary : summaries) pieces += summary.pieces.size() + 2;  // and a gap
  drafter.drafts.reserve(pieces);
  for (std::uint32_t i = 0; i < summaries.size(); ++i) {
    const StoredChunk& chunk = entries.chunks[i];
    drafter.addChunk(i, chunk, summaries[i]);
    if (i + 1 == summaries.size() || entries.chunks[i + 1].entry->stream != chunk.entry->stream)
      drafter.endStream(chunk, entries.hasAllChunks);
  }
  std::vector<const Draft*> order;
  order.reserve(drafter.drafts.size());
  for (const Draft& draft : drafter.drafts) order.push_back(&draft);
  std::ranges::stable_sort(order, {}, &Draft::order);

  segments_.reserve(order.size() + 1);
  Segment next{.stream = UINT32_MAX,
               .tick = 1,
               .from = UINT64_MAX,
               .to = UINT64_MAX,
               .horizon = UINT64_MAX,
               .startNs = entries.start->startNs};
  for (const Draft* draft : order) {
    Segment& segment = segments_.emplace_back(draft->segment);
    segment.tick = next.tick;
    segment.step = next.step;
    segment.before = next.before;
    for (std::size_t hazard = 0; hazard < kHazardCount; ++hazard) {
      if (const std::uint32_t end = draft->hazardEnds[hazard])
        next.before.raise(static_cast<Hazard>(hazard), segment.tick + end - 1 - segment.firstEvent);
    }
    next.tick += segment.eventCount;
    next.step += segment.stepCount;
    next.startNs = next.endNs = std::max(next.startNs, segment.endNs);
    if (segment.chunk != kNoChunk) byChunk_[segment.chunk].push_back(segments_.size() - 1);
    if (draft->cause != nullptr) gaps_.push_back({{segment.step}, segment.thread, *draft->cause});
  }
  segments_.push_back(next);
  for (std::size_t i = segments_.size() - 1; i-- > 0;) {
    segments_[i].horizon = std::min(segments_[i].from, segments_[i + 1].horizon);
    if (segments_[i].chunk != kNoChunk && byChunk_[segments_[i].chunk].back() == i)
      chunksBackwards_.push_back(segments_[i].chunk);
  }
  auto open = segments_.begin();
  for (Segment& segment : segments_) {
    while (&*open != &segment && (open->to <= segment.horizon || open->chunk == kNoChunk)) ++open;
    segment.firstOpenTick = open->tick;
  }
  findConcurrency();
}

void Timeline::findConcurrency() {
  // Of the segments that ran a hazard, the two that reach furthest are enough: one is of another stream.
  struct Furthest {
    std::array<const Segment*, 2> two{};
  };
  const auto sweep = [&](const auto& begin, const auto& end, auto reachesFurther) {
    std::array<Furthest, kHazardCount> furthest;
    for (auto segment = begin; segment != end; ++segment) {
      for (std::uint8_t hazard = 0; hazard < kHazardCount; ++hazard) {
        auto& [first, second] = furthest[hazard].two;
        if ((first != nullptr && first->overlaps(*segment)) || (second != nullptr && second->overlaps(*segment))) {
          segment->concurrent = std::max<std::uint8_t>(segment->concurrent, hazard + 1);
        }
        if (segment->running <= hazard) continue;
        if (first == nullptr || reachesFurther(*segment, *first)) {
          if (first != nullptr && first->stream != segment->stream) second = first;
          first = &*segment;
        } else if (first->stream != segment->stream && (second == nullptr || reachesFurther(*segment, *second))) {
          second = &*segment;
        }
      }
    }
  };
  sweep(segments_.begin(), segments_.end(), [](const Segment& a, const Segment& b) { return a.to > b.to; });
  sweep(segments_.rbegin(), segments_.rend(), [](const Segment& a, const Segment& b) { return a.from < b.from; });
}

std::uint32_t Timeline::segmentOfStep(std::uint64_t step) const {
  return std::ranges::upper_bound(segments_, step, {}, &Segment::step) - segments_.begin() - 1;
}

std::uint32_t Timeline::segmentOfTick(Tick tick) const {
  return std::ranges::upper_bound(segments_, std::max<Tick>(tick, 1), {}, &Segment::tick) - segments_.begin() - 1;
}

Moment Timeline::momentOf(std::uint32_t chunk, std::uint32_t step) const {
  const std::uint32_t stream = segments_[byChunk_[chunk].front()].stream;
  for (; chunk < byChunk_.size(); ++chunk, step = 0) {
    const auto& own = byChunk_[chunk];
    const auto found = std::ranges::upper_bound(
        own, step, {}, [&](std::uint32_t i) { return segments_[i].firstStep + segments_[i].stepCount; });
    if (found == own.end()) continue;
    if (segments_[*found].stream != stream) break;
    return {segments_[*found].step + step - segments_[*found].firstStep};
  }
  return {stepCount()};
}

}  // namespace reel::replay
