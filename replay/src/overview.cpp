#include "reel/replay/overview.h"

#include <algorithm>
#include <cmath>

#include "engine.h"

namespace reel::replay {
namespace {

/// A narrower chunk is drawn as its start, and a narrower call joins the next of its function.
constexpr double kFewestColumnsOfChunk = 10;
constexpr double kFewestColumnsOfCall = 4;

std::optional<Flames::Pin::Kind> pinFor(Notice::Kind kind) {
  using Kind = Flames::Pin::Kind;
  if (kind == Notice::Kind::Catch) return std::nullopt;
  return kind < Notice::Kind::Output ? Kind::Event : kind < Notice::Kind::Throw ? Kind::Output : Kind::Exception;
}

/// How many of its steps have begun.
std::uint32_t stepsBy(const Segment& segment, double clockNs) {
  const auto length = static_cast<double>(segment.endNs - segment.startNs);
  const double share = length > 0 ? (clockNs - static_cast<double>(segment.startNs)) / length : 1;
  return static_cast<std::uint32_t>(
      std::clamp<double>(std::floor(share * segment.stepCount) + 1, 0, segment.stepCount));
}

auto firstAfter(const Index& index, const std::vector<std::uint32_t>& numbers, double clockNs) {
  return std::ranges::partition_point(
      numbers, [&](std::uint32_t i) { return static_cast<double>(index.segments()[i].startNs) <= clockNs; });
}

}  // namespace

/// Makes one lane, a column at a time.
class Overview::Sampler {
 public:
  Sampler(Overview& overview, std::uint32_t thread, double fromNs, double toNs, unsigned columns)
      : overview_(overview),
        index_(*overview.recording_.engine().index),
        program_(*overview.recording_.engine().program),
        numbers_(overview.segments_[thread]),
        originNs_(static_cast<double>(overview.recording_.summary().startNs)),
        fromNs_(fromNs),
        toNs_(toNs),
        columnNs_((toNs - fromNs) / columns),
        lane_{thread} {}

  Flames::Lane run(unsigned columns) {
    for (unsigned column = 0; column < columns; ++column) {
      const double timeNs = fromNs_ + column * columnNs_;
      goTo(originNs_ + timeNs + columnNs_ / 2);
      draw(timeNs);
    }
    addPins();
    return std::move(lane_);
  }

 private:
  struct Frame {
    const Function* function = nullptr;  // null where the chunk lacks it
    std::uint64_t call = 0;
  };

  [[nodiscard]] bool isWide(std::uint32_t chunk) const {
    const auto& own = index_.timeline().segmentsOf(chunk);
    return static_cast<double>(index_.segments()[own.back()].endNs - index_.segments()[own.front()].startNs) >=
           kFewestColumnsOfChunk * columnNs_;
  }

  void beginChunk(std::uint32_t chunk) {
    auto known = overview_.stacks_.find(chunk);
    if (known == overview_.stacks_.end()) {
      Stack stack;
      index_.replay(chunk, {.stopAtStep = 0, .stack = &stack});
      std::vector<const Function*> functions(std::min(stack.missing, kMostDepth));
      for (const FrameState& frame : stack.frames) functions.push_back(frame.function);
      functions.resize(std::min<std::size_t>(functions.size(), kMostDepth));
      known = overview_.stacks_.emplace(chunk, std::move(functions)).first;
    }
    frames_.resize(known->second.size());
    for (std::size_t i = 0; i < frames_.size(); ++i) frames_[i].function = known->second[i];
    chunk_ = chunk;
    decoded_ = isWide(chunk) ? index_.decoded(chunk) : nullptr;
    step_ = entry_ = 0;
  }

  void goTo(double clockNs) {
    const auto after = firstAfter(index_, numbers_, clockNs);
    const Segment* segment = after != numbers_.begin() ? &index_.segments()[after[-1]] : nullptr;
    const bool isLast =
        segment != nullptr && (after == numbers_.end() || (index_.segments()[*after].chunk != segment->chunk &&
                                                           !index_.continues(index_.segments()[*after].chunk)));
    if (segment == nullptr || (isLast && clockNs > static_cast<double>(segment->endNs))) {
      frames_.clear();
      chunk_ = kNoChunk;
      return;
    }
    if (segment->chunk != chunk_) beginChunk(segment->chunk);
    for (const std::uint32_t end = decoded_ ? segment->firstStep + stepsBy(*segment, clockNs) : 0; step_ < end;
         ++step_) {
      frames_.resize(std::min(decoded_->steps[step_].depth, kMostDepth));
      for (; entry_ < decoded_->entries.size() && decoded_->entries[entry_].step <= step_; ++entry_) {
        const Entry& entry = decoded_->entries[entry_];
        if (entry.depth - 1 < frames_.size())
          frames_[entry.depth - 1] = {&program_.functionOfSite(entry.counter), ++calls_};
      }
      // A frame that no entry has named: a coroutine that goes on, or one from an earlier chunk.
      if (const Step& step = decoded_->steps[step_];
          step.depth == frames_.size() && step.depth != 0 &&
          (frames_.back().function == nullptr || !frames_.back().function->has(step.site)))
        frames_.back() = {&program_.functionOfSite(step.site), ++calls_};
    }
  }

  void draw(double timeNs) {
    std::size_t same = 0;
    for (; same < std::min(open_.size(), frames_.size()); ++same) {
      auto& [frame, index] = open_[same];
      Flames::Block& block = lane_.blocks[index];
      const bool isOtherCall = std::exchange(frame.call, frames_[same].call) != frames_[same].call;
      if (frame.function != frames_[same].function ||
          (isOtherCall && block.toNs - block.fromNs >= kFewestColumnsOfCall * columnNs_))
        break;
      block.toNs = timeNs + columnNs_;
    }
    open_.resize(same);
    for (; same < frames_.size(); ++same) {
      const Function* function = frames_[same].function;
      open_.emplace_back(frames_[same], lane_.blocks.size());
      lane_.blocks.push_back({timeNs, timeNs + columnNs_, static_cast<std::uint32_t>(same),
                              function != nullptr ? std::string_view(function->table->name) : ""});
    }
    lane_.depth = std::max<std::uint32_t>(lane_.depth, frames_.size());
  }

  void pin(std::optional<Flames::Pin::Kind> kind, std::uint64_t clockNs) {
    const double timeNs = static_cast<double>(clockNs) - originNs_;
    if (!kind || timeNs < fromNs_ || timeNs > toNs_) return;
    double& last = lastPinNs_[static_cast<std::size_t>(*kind)];
    if (timeNs - last < columnNs_ && last != 0) return;
    lane_.pins.push_back({*kind, last = timeNs});
  }

  void addPins() {
    const auto first = firstAfter(index_, numbers_, originNs_ + fromNs_);
    std::uint32_t last = kNoChunk;
    for (const std::uint32_t number : std::ranges::subrange(first - (first != numbers_.begin() ? 1 : 0),
                                                            firstAfter(index_, numbers_, originNs_ + toNs_))) {
      const Segment& segment = index_.segments()[number];
      const std::uint32_t notices = index_.summaries()[segment.chunk].notices;
      const bool isFirst = std::exchange(last, segment.chunk) != segment.chunk;
      if (notices == 0) continue;
      if (!isWide(segment.chunk)) {
        for (unsigned kind = 0; isFirst && notices >> kind != 0; ++kind)
          pin((notices >> kind & 1) != 0 ? pinFor(static_cast<Notice::Kind>(kind)) : std::nullopt, segment.startNs);
        continue;
      }
      const auto chunk = index_.decoded(segment.chunk);
      const auto steps = std::span(chunk->steps).subspan(segment.firstStep, segment.stepCount);
      for (const Event& event : eventsOf(segment, *chunk)) {
        if (event.kind != EventKind::Named) continue;
        const auto begun =
            std::ranges::upper_bound(steps, &event - chunk->events.begin(), {}, &Step::event) - steps.begin();
        pin(pinFor(Notice(event).kind), segment.timeNsAt(std::max<std::ptrdiff_t>(begun, 1) - 1));
      }
    }
    for (const Gap& gap : overview_.recording_.summary().gaps) {
      if (gap.thread == lane_.thread || gap.thread == 0)
        pin(Flames::Pin::Kind::Gap, overview_.recording_.summary().startNs + overview_.recording_.timeNsOf(gap.moment));
    }
  }

  Overview& overview_;
  Index& index_;
  const Program& program_;
  const std::vector<std::uint32_t>& numbers_;
  double originNs_;
  double fromNs_;
  double toNs_;
  double columnNs_;
  Flames::Lane lane_;
  std::uint32_t chunk_ = kNoChunk;
  std::shared_ptr<const DecodedChunk> decoded_;
  std::uint32_t step_ = 0;
  std::uint32_t entry_ = 0;
  std::uint64_t calls_ = 0;
  std::vector<Frame> frames_;
  std::vector<std::pair<Frame, std::size_t>> open_;  // each with its block
  std::array<double, 4> lastPinNs_{};
};

Overview::Overview(const Recording& recording) : recording_(recording) {
  const Index& index = *recording.engine().index;
  for (std::uint32_t number = 0; number < index.segments().size(); ++number) {
    const Segment& segment = index.segments()[number];
    if (segment.chunk != kNoChunk && index.entryOf(segment.chunk).level == 0)
      segments_[segment.thread].push_back(number);
  }
}

Flames Overview::sample(double fromNs, double toNs, unsigned columns) {
  const auto& segments = recording_.engine().index->segments();
  const auto originNs = static_cast<double>(recording_.summary().startNs);
  Flames flames;
  for (const auto& [thread, numbers] : segments_) {
    if (static_cast<double>(segments[numbers.front()].startNs) > originNs + toNs ||
        static_cast<double>(segments[numbers.back()].endNs) < originNs + fromNs)
      continue;
    if (flames.lanes.size() == kMostLanes) {
      ++flames.lanesLeftOut;
    } else {
      flames.lanes.push_back(Sampler(*this, thread, fromNs, toNs, columns).run(columns));
    }
  }
  return flames;
}

std::optional<Moment> Overview::momentAt(std::uint32_t thread, double timeNs) const {
  const auto found = segments_.find(thread);
  if (found == segments_.end()) return std::nullopt;
  const Index& index = *recording_.engine().index;
  const double clockNs = static_cast<double>(recording_.summary().startNs) + timeNs;
  const auto after = firstAfter(index, found->second, clockNs);
  const auto hasSteps = [&](std::uint32_t number) { return index.segments()[number].stepCount != 0; };
  if (const auto last = std::find_if(std::reverse_iterator(after), found->second.rend(), hasSteps);
      last != found->second.rend())
    return Moment{index.segments()[*last].step + stepsBy(index.segments()[*last], clockNs) - 1};
  const auto first = std::find_if(after, found->second.end(), hasSteps);
  return first != found->second.end() ? std::optional(Moment{index.segments()[*first].step}) : std::nullopt;
}

}  // namespace reel::replay
