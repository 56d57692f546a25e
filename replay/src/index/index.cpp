#include "index/index.h"

#include <algorithm>
#include <atomic>
#include <stdexcept>
#include <thread>

#include "index/blocks.h"

namespace reel::replay {
namespace {

/// Each takes a few megabytes.
constexpr std::size_t kCachedChunks = 96;

}  // namespace

Result<std::unique_ptr<Index>> Index::build(const format::DumpReader& dump, const ProcessEntries& entries,
                                            const Program& program, const std::function<bool(double)>& progress) {
  std::vector<ChunkSummary> summaries(entries.chunks.size());
  std::atomic<std::size_t> next = 0;
  std::atomic<bool> isCancelled = false;
  const auto work = [&] {
    DecodedChunk decoded;
    Summariser summariser(program);
    for (std::size_t i = 0; !isCancelled && (i = next++) < summaries.size();) {
      const StoredChunk& chunk = entries.chunks[i];
      const auto done = dump.isIntact(*chunk.stored) ? decode(program, *chunk.entry, decoded)
                                                     : badInput("it does not match its checksum");
      if (done) {
        summaries[i] = summariser.summarise(decoded);
      } else {
        summaries[i].damage =
            fmt::format("the chunk at byte {} is damaged: {}", chunk.stored->offset, done.error().message);
      }
      if (progress && !progress(static_cast<double>(i) / static_cast<double>(summaries.size()))) isCancelled = true;
    }
  };
  {
    std::vector<std::jthread> helpers;
    for (std::size_t i = 1; i < std::min<std::size_t>(std::thread::hardware_concurrency(), summaries.size()); ++i)
      helpers.emplace_back(work);
    work();
  }
  if (isCancelled) return noAnswer("opening was cancelled");
  return std::unique_ptr<Index>(new Index(entries, program, std::move(summaries)));
}

Index::Index(const ProcessEntries& entries, const Program& program, std::vector<ChunkSummary> summaries)
    : entries_(entries), program_(program), summaries_(std::move(summaries)), timeline_(entries, summaries_) {
  findBlockSizes(timeline_, summaries_);
  for (ChunkSummary& summary : summaries_) summary.pieces = {};
}

std::shared_ptr<const DecodedChunk> Index::decoded(std::uint32_t chunk) {
  auto found = std::ranges::find(cache_, chunk, [](const auto& entry) { return entry.first; });
  if (found == cache_.end()) {
    if (cache_.size() < kCachedChunks) cache_.emplace_back();
    found = std::prev(cache_.end());
    if (found->second.use_count() != 1) found->second = std::make_shared<DecodedChunk>();
    found->first = chunk;
    decodeAgain(chunk, *found->second, {});
    applyBlockSizes(summaries_[chunk], *found->second);
  }
  cache_.splice(cache_.begin(), cache_, found);
  return found->second;
}

void Index::replay(std::uint32_t chunk, const DecodeOptions& options) { decodeAgain(chunk, scratch_, options); }

void Index::decodeAgain(std::uint32_t chunk, DecodedChunk& out, const DecodeOptions& options) const {
  if (!decode(program_, entryOf(chunk), out, options))
    throw std::runtime_error("the dump was changed while it was open");
}

Step Index::stepAt(Moment moment) {
  const Segment& segment = segments()[timeline_.segmentOfStep(moment.step)];
  return decoded(segment.chunk)->steps[segment.firstStep + moment.step - segment.step];
}

Instant Index::instantAt(Moment moment) {
  const std::uint32_t number = timeline_.segmentOfStep(moment.step);
  const Segment& segment = segments()[number];
  const auto tickOf = [&](std::uint64_t step) {
    return step >= segment.step + segment.stepCount ? segment.endTick()
                                                    : segment.tick + stepAt({step}).event - segment.firstEvent;
  };
  return {number, tickOf(moment.step), tickOf(moment.step + 1)};
}

std::optional<Instant> Index::instantAt(std::uint32_t chunk, Progress progress) const {
  const auto& own = timeline_.segmentsOf(chunk);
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
  const std::uint32_t index = timeline_.segmentOfTick(tick);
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
