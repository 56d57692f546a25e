#include "reel/replay/profile.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>

#include "engine.h"

namespace reel::replay {
namespace {

/// One for all copies of a function.
struct Definition {
  Location location;
  std::size_t number = 0;
};

class Definitions {
 public:
  explicit Definitions(const Program& program) : bySite_(program.siteCount()) {
    for (const Function& function : program.functions()) {
      const Location place{function.module->sources[function.table->file], function.table->line, function.table->name};
      const auto known = all_.try_emplace({place.function, place.source, place.line}, place, all_.size()).first;
      std::fill(bySite_.begin() + function.firstSite, bySite_.begin() + function.entryCounter + 1, &known->second);
    }
  }
  [[nodiscard]] const Definition* at(std::uint32_t site) const { return bySite_[site]; }
  [[nodiscard]] std::size_t count() const { return all_.size(); }

 private:
  std::map<std::tuple<std::string_view, const Source*, std::uint32_t>, Definition> all_;
  std::vector<const Definition*> bySite_;
};

/// Follows the stack of one stream.
class Timer {
 public:
  Timer(const Definitions& definitions, std::uint32_t thread, const std::function<void(const TimedCall&)>& visit)
      : definitions_(definitions), thread_(thread), visit_(visit) {}

  /// Those of the segment's steps from `first` to before `end`, which count from its start.
  void take(const Segment& segment, const DecodedChunk& chunk, std::uint32_t first, std::uint32_t end,
            std::uint64_t originNs) {
    const auto timeAt = [&](std::uint32_t step) { return std::max(segment.timeNsAt(step), originNs) - originNs; };
    const Entry* entry = std::ranges::lower_bound(chunk.entries, segment.firstStep + first, {}, &Entry::step);
    for (std::uint32_t i = first; i < end; ++i) {
      const Step& step = chunk.steps[segment.firstStep + i];
      for (; entry != chunk.entries.end() && entry->step == segment.firstStep + i; ++entry)
        enter(entry->counter, entry->depth, timeAt(i), true);
      if (step.depth == frames_.size() && frames_.back().definition == definitions_.at(step.site)) continue;
      leaveTo(step.depth, timeAt(i), true);
      // A call from before, or a coroutine that goes on.
      if (step.depth != frames_.size() || frames_.back().definition != definitions_.at(step.site))
        enter(step.site, step.depth, timeAt(i), false);
    }
    lastNs_ = std::max(lastNs_, timeAt(end));
    for (; &chunk.steps[segment.firstStep + end] == chunk.steps.end() && end != first && entry != chunk.entries.end();
         ++entry)
      enter(entry->counter, entry->depth, lastNs_, true);
  }

  void cutOff() { leaveTo(0, lastNs_, false); }

 private:
  struct Frame {
    const Definition* definition = nullptr;  // null while it has run no step
    std::uint64_t startNs = 0;
    std::uint64_t calleesNs = 0;
    bool isEntered = false;
  };

  void enter(std::uint32_t site, std::uint32_t depth, std::uint64_t timeNs, bool isEntered) {
    Frame frame{definitions_.at(site), timeNs, 0, isEntered};
    leaveTo(depth, timeNs, true);
    if (!isEntered && frames_.size() == depth && frames_.back().definition == nullptr)
      frame = {frame.definition, frames_.back().startNs, frames_.back().calleesNs};
    leaveTo(depth - 1, timeNs, true);
    frames_.resize(depth - 1, {.startNs = timeNs});
    frames_.push_back(frame);
    if (frame.definition->number >= open_.size()) open_.resize(frame.definition->number + 1);
    ++open_[frame.definition->number];
  }

  void leaveTo(std::size_t depth, std::uint64_t timeNs, bool isLeft) {
    while (frames_.size() > depth) {
      const Frame frame = frames_.back();
      frames_.pop_back();
      const std::uint64_t ns = std::max(timeNs, frame.startNs) - frame.startNs;
      const Definition* caller = frames_.empty() ? nullptr : frames_.back().definition;
      if (frame.definition == nullptr) continue;
      if (!frames_.empty()) frames_.back().calleesNs += ns;
      visit_({&frame.definition->location, caller != nullptr ? &caller->location : nullptr, thread_, frame.startNs,
              frame.startNs + ns, ns - std::min(ns, frame.calleesNs), frame.isEntered, isLeft,
              --open_[frame.definition->number] != 0});
    }
  }

  const Definitions& definitions_;
  std::uint32_t thread_;
  const std::function<void(const TimedCall&)>& visit_;
  std::vector<Frame> frames_;
  std::vector<std::uint32_t> open_;  // how many frames each definition has
  std::uint64_t lastNs_ = 0;
};

}  // namespace

void forEachTimedCall(const Recording& recording, Moment from, Moment to,
                      const std::function<void(const TimedCall&)>& visit) {
  Index& index = *recording.engine().index;
  const Definitions definitions(*recording.engine().program);
  std::unordered_map<std::uint32_t, Timer> timers;  // by stream
  const std::uint64_t end = std::min(to, recording.end()).step + 1;
  index.sweep(index.timeline().chunksBackwards(), from.step == 0 ? 0 : index.timeline().segmentOfStep(from.step),
              [&](const Segment& segment, const DecodedChunk& chunk) {
                if (segment.step >= end) return false;
                Timer& timer = timers.try_emplace(segment.stream, definitions, segment.thread, visit).first->second;
                timer.take(segment, chunk,
                           std::min<std::uint64_t>(from.step - std::min(from.step, segment.step), segment.stepCount),
                           std::min<std::uint64_t>(end - segment.step, segment.stepCount), recording.summary().startNs);
                if (index.endsRun(segment)) {
                  timer.cutOff();
                  timers.erase(segment.stream);
                }
                return true;
              });
  for (auto& [stream, timer] : timers) timer.cutOff();
}

std::vector<FunctionProfile> profile(const Recording& recording, Moment from, Moment to) {
  std::unordered_map<const Location*, FunctionProfile> byFunction;
  forEachTimedCall(recording, from, to, [&](const TimedCall& call) {
    FunctionProfile& one = byFunction[call.function];
    const std::uint64_t ns = call.endNs - call.startNs;
    if (one.calls++ == 0) one.function = *call.function;
    one.totalNs += call.isRecursive ? 0 : ns;
    one.selfNs += call.selfNs;
    one.leastNs = std::min(one.leastNs, ns);
    one.meanNs += ns;
    one.greatestNs = std::max(one.greatestNs, ns);
  });
  std::vector<FunctionProfile> all;
  all.reserve(byFunction.size());
  std::ranges::copy(byFunction | std::views::values, std::back_inserter(all));
  for (FunctionProfile& one : all) one.meanNs /= one.calls;
  std::ranges::sort(all, std::greater(),
                    [](const FunctionProfile& one) { return std::pair(one.selfNs, one.function.function); });
  return all;
}

std::vector<std::pair<Location, std::uint64_t>> callCounts(const Recording& recording) {
  const Definitions definitions(*recording.engine().program);
  std::vector<std::pair<Location, std::uint64_t>> counts(definitions.count());
  for (const Function& function : recording.engine().program->functions()) {
    const Definition& definition = *definitions.at(function.entryCounter);
    counts[definition.number].first = definition.location;
    counts[definition.number].second += recording.engine().index->totalCounts()[function.entryCounter];
  }
  return counts;
}

}  // namespace reel::replay
