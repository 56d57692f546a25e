#include "index/index.h"

#include <algorithm>
#include <future>
#include <stdexcept>

#include "index/blocks.h"
#include "parallel.h"

namespace reel::replay {
namespace {

/// Each takes a few megabytes.
constexpr std::size_t kCachedChunks = 96;

}  // namespace

Result<std::unique_ptr<Index>> Index::build(const format::DumpReader& dump, const ProcessEntries& entries,
                                            const Program& program, IndexFile file,
                                            const std::function<bool(double)>& progress) {
  std::unique_ptr<Index> index(new Index(dump, entries, program, std::move(file)));
  auto saved = index->file_.load();
  std::vector<ChunkSummary>& summaries = index->summaries_;
  if (saved) {
    summaries = std::move(*saved);
  } else if (!index->summarise(progress)) {
    return noAnswer("opening was cancelled");
  }
  const Timeline& timeline = index->timeline_.emplace(entries, summaries);
  if (!saved) {
    findBlockSizes(timeline, summaries);
    index->file_.save(summaries);
  }
  for (ChunkSummary& summary : summaries) summary.pieces = {};
  index->footprints_.emplace(timeline, summaries);
  return index;
}

bool Index::summarise(const std::function<bool(double)>& progress) {
  summaries_.resize(entries_.chunks.size());
  return inParallel(summaries_.size(), [&] {
    return [&, decoded = DecodedChunk(), summariser = Summariser(program_)](std::size_t i) mutable {
      if (const auto done = decodeChecked(i, decoded, {})) {
        summaries_[i] = summariser.summarise(decoded);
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

std::shared_ptr<const DecodedChunk> Index::decoded(std::uint32_t chunk) {
  auto found = std::ranges::find(cache_, chunk, [](const auto& entry) { return entry.first; });
  if (found == cache_.end()) {
    if (cache_.size() < kCachedChunks) cache_.emplace_back();
    found = std::prev(cache_.end());
    if (found->second.use_count() != 1) found->second = std::make_shared<DecodedChunk>();
    found->first = chunk;
    decodeAgain(chunk, *found->second, {});
  }
  cache_.splice(cache_.begin(), cache_, found);
  return found->second;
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
      chunk = next.get();
      next = decodeUpcoming();
    }
    visit(segment, chunk.get());
    if (&segment == &segments()[timeline_->segmentsOf(segment.chunk).back()])
      spare = std::move(open.extract(segment.chunk).mapped());
  }
}

void Index::replay(std::uint32_t chunk, const DecodeOptions& options) { decodeAgain(chunk, scratch_, options); }

void Index::decodeAgain(std::uint32_t chunk, DecodedChunk& out, const DecodeOptions& options) const {
  if (!decodeChecked(chunk, out, options)) throw std::runtime_error("the dump has changed since it was indexed");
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
