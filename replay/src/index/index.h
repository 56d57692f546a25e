#pragma once

#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "decode/decoder.h"
#include "index/footprints.h"
#include "index/index_file.h"

namespace reel::replay {

/// The state just before an event.
struct Instant {
  std::uint32_t segment = 0;
  Tick tick = 0;
  Tick stepEnd = 0;  // of the step that begins here, as far as it is in the segment
};

/// A place in a stream: before a step, and no later than an event and an act.
struct Spot {
  std::uint32_t chunk = 0;
  std::uint32_t step = 0;
  std::uint32_t event = UINT32_MAX;
  std::uint32_t act = UINT32_MAX;

  friend auto operator<=>(Spot, Spot) = default;
};

/// Says which chunks a query needs, and decodes them.
class Index {
 public:
  /// One pass over all chunks, on all cores, unless the file has its results.
  [[nodiscard]] static Result<std::unique_ptr<Index>> build(const format::DumpReader& dump,
                                                            const ProcessEntries& entries, const Program& program,
                                                            IndexFile file,
                                                            const std::function<bool(double)>& progress);

  [[nodiscard]] const Timeline& timeline() const { return *timeline_; }
  [[nodiscard]] const FootprintTree& footprints() const { return *footprints_; }
  [[nodiscard]] const std::vector<Segment>& segments() const { return timeline_->segments(); }
  [[nodiscard]] IndexFile& file() { return file_; }
  [[nodiscard]] const std::vector<ChunkSummary>& summaries() const { return summaries_; }
  [[nodiscard]] const format::ChunkEntry& entryOf(std::uint32_t chunk) const { return *entries_.chunks[chunk].entry; }

  /// From a cache of the latest that were used. The chunk must be one that has segments.
  [[nodiscard]] std::shared_ptr<const DecodedChunk> decoded(std::uint32_t chunk);
  /// All in order, each with its chunk if it has one. The next chunk is decoded meanwhile, on another thread.
  void forEachSegment(const std::function<void(const Segment&, const DecodedChunk*)>& visit) const;
  /// The segments of some chunks, in order from `first` on, as long as `visit` returns true. All cores decode.
  void sweep(std::vector<std::uint32_t> chunks, std::uint32_t first,
             const std::function<bool(const Segment&, const DecodedChunk&)>& visit);
  template <class Matters>
  [[nodiscard]] std::vector<std::uint32_t> chunksWhere(const Matters& matters) const {
    std::vector<std::uint32_t> chunks;
    for (const std::uint32_t chunk : timeline_->chunksBackwards()) {
      if (matters(summaries_[chunk])) chunks.push_back(chunk);
    }
    return chunks;
  }
  /// Of each step and function entry, in the chunks that have segments.
  [[nodiscard]] const std::vector<std::uint64_t>& totalCounts();
  /// For the chunks that decoded() gives from now on; null for none.
  void setBreakpoints(const Breakpoints* breakpoints, bool withActs = false);
  /// Decodes the chunk anew, for its frames or its calls.
  void replay(std::uint32_t chunk, const DecodeOptions& options);

  /// The same, from any thread.
  void decodeAgain(std::uint32_t chunk, DecodedChunk& out, const DecodeOptions& options) const;
  /// Whether the chunk goes on where the one before it ends, in the same stream.
  [[nodiscard]] bool continues(std::uint32_t chunk) const;

  /// Whether it is the last of its stream, or the last before a gap.
  [[nodiscard]] bool endsRun(const Segment& segment) const {
    return &segment == &segments()[timeline_->segmentsOf(segment.chunk).back()] && !continues(segment.chunk + 1);
  }
  /// The step of a moment before the end.
  [[nodiscard]] Step stepAt(Moment moment);
  [[nodiscard]] Instant instantAt(Moment moment);
  /// Nothing if a fork cuts the chunk short before that event.
  [[nodiscard]] std::optional<Instant> instantAt(std::uint32_t chunk, Progress progress) const;
  /// Just before an event, with that as the rest of its step.
  [[nodiscard]] std::optional<Instant> instantOf(std::uint32_t chunk, std::uint32_t event) const;
  /// The step that was running.
  [[nodiscard]] Moment momentAt(Tick tick);

  /// Tells the watcher, and throws Cancelled if that says so.
  void report(std::optional<double> share = std::nullopt) const;
  Watcher watcher;

 private:
  Index(const format::DumpReader& dump, const ProcessEntries& entries, const Program& program, IndexFile file)
      : dump_(dump), entries_(entries), program_(program), file_(std::move(file)) {}
  [[nodiscard]] bool cacheMayGrow() const;
  void fetch(std::span<const std::uint32_t> chunks);
  bool summarise(const std::function<bool(double)>& progress);
  [[nodiscard]] Result<void> decodeChecked(std::uint32_t chunk, DecodedChunk& out, const DecodeOptions& options) const;

  const format::DumpReader& dump_;
  const ProcessEntries& entries_;
  const Program& program_;
  IndexFile file_;
  std::vector<ChunkSummary> summaries_;
  std::optional<Timeline> timeline_;
  std::optional<FootprintTree> footprints_;
  std::list<std::pair<std::uint32_t, std::shared_ptr<DecodedChunk>>> cache_;  // the latest first
  DecodedChunk scratch_;
  std::vector<std::uint64_t> totals_;
  const Breakpoints* breakpoints_ = nullptr;
  bool withActs_ = false;
};

inline std::span<const Event> eventsOf(const Segment& segment, const DecodedChunk& chunk) {
  return std::span(chunk.events).subspan(segment.firstEvent, segment.eventCount);
}

}  // namespace reel::replay
