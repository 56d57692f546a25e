#include "index/index.h"

#include <algorithm>
#include <future>
#include <map>
#include <numeric>
#include <stdexcept>

#include "index/blocks.h"
#include "parallel.h"

namespace reel::replay {
namespace {

constexpr std::size_t kMostChunksAtOnce = 8;
constexpr const char* kHasChanged = "the dump has changed since it was indexed";

}  // namespace

Result<std::unique_ptr<Index>> Index::build(const format::DumpReader& dump, const ProcessEntries& entries,
                                            const Program& program, IndexFile file,
                                            const std::function<bool(double)>& progress) {
  std::unique_ptr<Index> index(new Index(dump, entries, program, std::move(file)));
  auto saved = index->file_.load();
  std::vector<ChunkSummary>& summaries = index->summaries_;
  if (saved) {
    summaries = std::move(saved->summaries);
  } else if (!index->summarise(progress)) {
    return noAnswer("opening was cancelled");
  }
  const Timeline& timeline = index->timeline_.emplace(entries, summaries);
  if (!saved) findBlockSizes(timeline, summaries);
  index->footprints_.emplace(timeline, summaries, saved ? std::move(saved->merged) : std::deque<Footprint>());
  if (!saved) index->file_.save(summaries, index->footprints_->merged());
  for (ChunkSummary& summary : summaries) summary.pieces = std::vector<Piece>();
  return index;
}

bool Index::summarise(const std::function<bool(double)>& progress) {
  summaries_.resize(entries_.chunks.size());
  return inParallel(summaries_.size(), [&] {
    return [&, decoded = DecodedChunk(), summariser = Summariser(program_)](std::size_t i) mutable {
      if (const auto done = decodeChecked(i, decoded, {})) {
        summaries_[i] = summariser.summarise(decoded, std::min(entries_.chunks[i].stampLimit, entries_.cutStamp));
      } else {
        summaries_[i].damage = done.error().message;
      }
      return !progress || progress(static_cast<double>(i) / static_cast<double>(summaries_.size()));
    };
  });
}

Result<void> Index::decodeChecked(std::uint32_t chunk, DecodedChunk& out, const DecodeOptions& options) const {
  const format::StoredEntry& stored = *entries_.chunks[chunk].stored;
  const auto done = dump_.isIntact(stored) ? decode(program_, entryOf(chunk), out, options)
                                           : badInput("it does not match its checksum");
  return done ? done : badInput("the chunk at byte {} is damaged: {}", stored.offset, done.error().message);
}

void Index::report(std::optional<double> share) const {
  if (watcher && !watcher(share)) throw Cancelled();
}

/// A decoded chunk takes from 1 to over 20 MB, and fresh memory costs as much as the decoding that fills it.
bool Index::cacheMayGrow() const {
  constexpr std::size_t kMostChunks = 96;
  constexpr std::size_t kMostBytes = 256 << 20;
  if (!cache_.empty() && cache_.back().first == kNoChunk) return false;
  std::size_t bytes = 0;
  for (const auto& [number, chunk] : cache_)
    bytes += chunk->events.heldBytes() + chunk->steps.heldBytes() + chunk->acts.list.capacity() * sizeof(Act);
  return cache_.size() <= kMostChunksAtOnce || (cache_.size() < kMostChunks && bytes < kMostBytes);
}

/// Puts them at the front of the cache.
void Index::fetch(std::span<const std::uint32_t> chunks) {
  report();
  std::vector<std::pair<std::uint32_t, decltype(cache_)::iterator>> missing;
  for (const std::uint32_t chunk : chunks) {
    auto found = std::ranges::find(cache_, chunk, [](const auto& entry) { return entry.first; });
    if (found == cache_.end()) {
      if (cacheMayGrow()) cache_.emplace_back();
      found = std::prev(cache_.end());
      if (found->second.use_count() != 1) found->second = std::make_shared<DecodedChunk>();
      found->first = kNoChunk - 1;  // until it is whole
      missing.emplace_back(chunk, found);
    }
    cache_.splice(cache_.begin(), cache_, found);
  }
  const auto newDecoder = [&] {
    return [&](std::size_t i) {
      const auto& [chunk, entry] = missing[i];
      if (!decodeChecked(chunk, *entry->second,
                         {.acts = withActs_ ? &entry->second->acts : nullptr, .breakpoints = breakpoints_}))
        return false;
      applyBlockSizes(summaries_[chunk], *entry->second);
      entry->first = chunk;
      return true;
    };
  };
  if (!inParallel(missing.size(), newDecoder)) throw std::runtime_error(kHasChanged);
}

std::shared_ptr<const DecodedChunk> Index::decoded(std::uint32_t chunk) {
  if (cache_.empty() || cache_.front().first != chunk) fetch({&chunk, 1});
  return cache_.front().second;
}

const std::vector<std::uint64_t>& Index::totalCounts() {
  if (!totals_.empty()) return totals_;
  std::vector<std::uint64_t> totals(program_.siteCount() + 1);
  const auto add = [&](Range sites, std::uint64_t count) {
    return totals[sites.begin] += count, totals[sites.end] -= count, true;
  };
  for (const std::uint32_t chunk : timeline_->chunksBackwards()) {
    const Segment& last = segments()[timeline_->segmentsOf(chunk).back()];
    const std::uint32_t end = last.firstStep + last.stepCount;
    if (end == summaries_[chunk].stepCount) {
      summaries_[chunk].counts.forEach({0, UINT64_MAX}, add);
      continue;
    }
    const auto cutShort = decoded(chunk);
    for (const Step& step : std::span(cutShort->steps).first(end)) add(Range::at(step.site, 1), 1);
    for (const Entry& entry : cutShort->entries) add(Range::at(entry.counter, 1), entry.step < end ? 1 : 0);
  }
  std::partial_sum(totals.begin(), totals.end(), totals.begin());
  for (const Function& function : program_.functions()) {
    for (std::uint32_t number = function.firstSite; const format::Site& site : function.table->sites)
      totals[number++] *= site.kind <= format::SiteKind::LineStep ? 1 : 0;
  }
  return totals_ = std::move(totals);
}

void Index::setBreakpoints(const Breakpoints* breakpoints, bool withActs) {
  withActs_ = withActs;
  breakpoints_ = breakpoints;
  for (auto& entry : cache_) entry.first = breakpoints != nullptr ? kNoChunk : entry.first;
}

void Index::sweep(std::vector<std::uint32_t> chunks, std::uint32_t first,
                  const std::function<bool(const Segment&, const DecodedChunk&)>& visit) {
  const auto firstOf = [&](std::uint32_t chunk) {
    return std::ranges::lower_bound(timeline_->segmentsOf(chunk), first);
  };
  std::erase_if(chunks, [&](std::uint32_t chunk) { return timeline_->segmentsOf(chunk).back() < first; });
  std::ranges::sort(chunks, {}, [&](std::uint32_t chunk) { return *firstOf(chunk); });
  struct Open {
    std::vector<std::uint32_t>::const_iterator segment;
    std::shared_ptr<const DecodedChunk> decoded;
  };
  std::map<std::uint32_t, Open> open;  // by their next segments
  for (std::size_t next = 0, fetched = 0; next < chunks.size() || !open.empty();) {
    if (next < chunks.size() && (open.empty() || *firstOf(chunks[next]) < open.begin()->first)) {
      report(static_cast<double>(next) / static_cast<double>(chunks.size()));
      // Few at first, since many sweeps end early.
      if (next == fetched) {
        fetched += std::min({next + 1, kMostChunksAtOnce, chunks.size() - next});
        fetch(std::span(chunks).subspan(next, fetched - next));
      }
      open[*firstOf(chunks[next])] = {firstOf(chunks[next]), decoded(chunks[next])};
      ++next;
    }
    auto node = open.extract(open.begin());
    const Segment& segment = segments()[node.key()];
    if (!visit(segment, *node.mapped().decoded)) return;
    if (++node.mapped().segment != timeline_->segmentsOf(segment.chunk).end()) {
      node.key() = *node.mapped().segment;
      open.insert(std::move(node));
    }
  }
}

bool Index::continues(std::uint32_t chunk) const {
  return chunk != 0 && chunk < summaries_.size() && entryOf(chunk).stream == entryOf(chunk - 1).stream &&
         entryOf(chunk).sequence == entryOf(chunk - 1).sequence + 1 && !timeline_->segmentsOf(chunk).empty() &&
         !timeline_->segmentsOf(chunk - 1).empty();
}

void Index::forEachSegment(const std::function<void(const Segment&, const DecodedChunk*)>& visit) const {
  using Chunk = std::unique_ptr<DecodedChunk>;
  std::vector<std::uint32_t> order = timeline_->chunksBackwards();
  std::ranges::sort(order, {}, [this](std::uint32_t chunk) { return timeline_->segmentsOf(chunk).front(); });
  std::unordered_map<std::uint32_t, Chunk> open;
  Chunk spare;
  auto upcoming = order.begin();
  const auto decodeUpcoming = [&] {
    if (upcoming == order.end()) return std::future<Chunk>();
    return std::async(
        std::launch::async,
        [this, number = *upcoming++, chunk = spare ? std::move(spare) : std::make_unique<DecodedChunk>()]() mutable {
          decodeAgain(number, *chunk, {});
          return std::move(chunk);
        });
  };
  std::future<Chunk> next = decodeUpcoming();
  for (const Segment& segment : segments()) {
    if (segment.chunk == kNoChunk) {
      visit(segment, nullptr);
      continue;
    }
    Chunk& chunk = open[segment.chunk];
    if (!chunk) {
      report(static_cast<double>(segment.tick) / static_cast<double>(segments().back().tick));
      chunk = next.get();
      next = decodeUpcoming();
    }
    visit(segment, chunk.get());
    if (&segment == &segments()[timeline_->segmentsOf(segment.chunk).back()])
      spare = std::move(open.extract(segment.chunk).mapped());
  }
}

void Index::replay(std::uint32_t chunk, const DecodeOptions& options) {
  report();
  decodeAgain(chunk, scratch_, options);
}

void Index::decodeAgain(std::uint32_t chunk, DecodedChunk& out, const DecodeOptions& options) const {
  if (!decodeChecked(chunk, out, options)) throw std::runtime_error(kHasChanged);
  applyBlockSizes(summaries_[chunk], out);
}

Step Index::stepAt(Moment moment) {
  const Segment& segment = segments()[timeline_->segmentOfStep(moment.step)];
  return decoded(segment.chunk)->steps[segment.firstStep + moment.step - segment.step];
}

Instant Index::instantAt(Moment moment) {
  const std::uint32_t number = timeline_->segmentOfStep(moment.step);
  const Segment& segment = segments()[number];
  const auto tickOf = [&](std::uint64_t step) {
    return step >= segment.step + segment.stepCount ? segment.endTick()
                                                    : segment.tick + stepAt({step}).event - segment.firstEvent;
  };
  return {number, tickOf(moment.step), tickOf(moment.step + 1)};
}

std::optional<Instant> Index::instantAt(std::uint32_t chunk, Progress progress) const {
  const auto& own = timeline_->segmentsOf(chunk);
  const auto found = std::ranges::partition_point(own, [&](std::uint32_t number) {
    const Segment& segment = segments()[number];
    return segment.firstEvent + segment.eventCount < progress.event ||
           segment.firstStep + segment.stepCount < progress.step;
  });
  if (found == own.end()) return std::nullopt;
  const Tick tick = segments()[*found].tick + progress.event - segments()[*found].firstEvent;
  return Instant{*found, tick, tick};
}

std::optional<Instant> Index::instantOf(std::uint32_t chunk, std::uint32_t event) const {
  auto instant = instantAt(chunk, {.event = event + 1});
  if (instant) --instant->tick;
  return instant;
}

Moment Index::momentAt(Tick tick) {
  const std::uint32_t index = timeline_->segmentOfTick(tick);
  const Segment& segment = segments()[index];
  if (segment.chunk != kNoChunk) {
    const auto chunk = decoded(segment.chunk);
    const auto steps = std::span(chunk->steps).subspan(segment.firstStep, segment.stepCount);
    const std::uint64_t begun =
        std::ranges::upper_bound(steps, segment.firstEvent + tick - segment.tick, {}, &Step::event) - steps.begin();
    if (begun != 0) return {segment.step + begun - 1};
  }
  for (std::uint32_t i = index; i-- > 0;) {
    const Segment& earlier = segments()[i];
    if (earlier.stream == segment.stream && earlier.stepCount != 0) return {earlier.step + earlier.stepCount - 1};
  }
  return {segment.step};
}

}  // namespace reel::replay
