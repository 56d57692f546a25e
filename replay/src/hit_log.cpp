#include "reel/replay/hit_log.h"

#include <algorithm>

#include "captures.h"
#include "thread_stack.h"
#include "values/expression.h"
#include "values/operators.h"
#include "values/printer.h"

namespace reel::replay {
namespace {

/// An expression that no hit will give a meaning.
class Mistake : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class Logger {
 public:
  using Visit = std::function<bool(const LoggedHit&)>;

  Logger(Engine& engine, const Hits& hits, const LogOptions& options, const Visit& visit)
      : engine_(engine),
        index_(*engine.index),
        counters_(hits.counters()),
        options_(options),
        visit_(visit),
        captures_(engine, counters_),
        cursor_(*engine.memory, index_) {}

  Undecided run() {
    auto chunks = index_.chunksWhere([&](const ChunkSummary& summary) {
      return std::ranges::any_of(counters_,
                                 [&](std::uint32_t counter) { return summary.counts.countAt(counter) != 0; });
    });
    std::erase_if(chunks, [&](std::uint32_t chunk) {
      return options_.thread != 0 && index_.entryOf(chunk).thread != options_.thread;
    });
    // An entry may be the last record of its chunk, before `from`.
    const std::uint32_t first =
        index_.timeline().segmentOfStep(options_.from.step - std::min<std::uint64_t>(options_.from.step, 1));
    index_.sweep(std::move(chunks), first, [&](const Segment& segment, const DecodedChunk& chunk) {
      cursor_.begin(segment, chunk);
      const bool goesOn = segment.step <= options_.to.step && visitAll(segment, chunk);
      cursor_.end();
      return goesOn;
    });
    return undecided_;
  }

 private:
  bool visitAll(const Segment& segment, const DecodedChunk& chunk) {
    const bool isOfLine = engine_.program->functionOfSite(counters_.front()).has(counters_.front());
    const std::uint32_t end = segment.firstStep + segment.stepCount;
    if (isOfLine) {
      for (auto next = std::ranges::lower_bound(chunk.captures, segment.firstStep, {}, &Capture::step);
           next != chunk.captures.end() && next->step < end; ++next) {
        if (!visitStep(segment, chunk, next->step, &*next)) return false;
      }
      return true;
    }
    const bool isLast =
        &segment == &index_.segments()[index_.timeline().segmentsOf(segment.chunk).back()] && end == chunk.steps.size();
    auto capture = std::ranges::lower_bound(chunk.captures, segment.firstStep, {}, &Capture::step);
    for (const Entry* entry = std::ranges::lower_bound(chunk.entries, segment.firstStep, {}, &Entry::step);
         entry != chunk.entries.end() && (entry->step < end || isLast); ++entry) {
      if (!std::ranges::binary_search(counters_, entry->counter)) continue;
      while (capture != chunk.captures.end() && capture->step < entry->step) ++capture;
      const bool isCaptured = capture != chunk.captures.end() && capture->step == entry->step;
      if (!visitStep(segment, chunk, entry->step, isCaptured ? &*capture : nullptr)) return false;
    }
    return true;
  }

  bool visitStep(const Segment& segment, const DecodedChunk& chunk, std::uint32_t step, const Capture* capture) {
    hit_.moment = capture != nullptr ? Moment{segment.step + step - segment.firstStep}
                                     : index_.timeline().momentOf(segment.chunk, step);
    hit_.thread = segment.thread;
    if (hit_.moment < options_.from || hit_.moment > options_.to) return true;
    if (options_.condition.empty() && options_.expressions.empty()) return visit_(hit_);
    if (capture == nullptr) {
      ThreadStack stack(engine_, hit_.moment, segment.thread);
      View view(engine_, index_.instantAt(hit_.moment));
      return stack.frame(0) == nullptr || evaluate(view, stack.frame(0)->state);
    }
    View view(engine_, captures_.instantOf(segment, chunk, step), &cursor_);
    return evaluate(view, captures_.frameOf(chunk, *capture));
  }

  /// The condition is number 0.
  Value valueOf(std::size_t number, View& view, const Names& names, std::vector<std::optional<Expression>>& parsed) {
    const std::string& text = number == 0 ? options_.condition : options_.expressions[number - 1];
    const bool isFirst = parsed_.size() == 1 && !parsed[number];
    try {
      if (!parsed[number]) parsed[number].emplace(*engine_.types, names, text);
      return parsed[number]->evaluate(view, names);
    } catch (const ExpressionError& error) {
      if (!isFirst || (parsed[number] && dynamic_cast<const UnknownName*>(&error) == nullptr)) throw;
      throw Mistake(fmt::format("{}: {}", text, error.what()));
    }
  }

  bool holds(View& view, const Names& names, std::vector<std::optional<Expression>>& parsed) {
    std::string reason;
    try {
      const Number truth = truthOf(view, valueOf(0, view, names, parsed));
      hit_.certainty = truth.mark.certainty;
      if (hasValue(hit_.certainty)) return truth.integer != 0;
      reason = fmt::format("it is {}", nameOf(hit_.certainty));
    } catch (const ExpressionError& error) {
      reason = error.what();
    }
    if (undecided_.count++ == 0) undecided_.first = hit_.moment, undecided_.reason = reason;
    return false;
  }

  bool evaluate(View& view, const FrameState& frame) {
    const Names names(engine_, &frame, hit_.thread);
    auto& parsed = parsed_[{frame.function->firstSite + frame.site, hit_.thread}];
    parsed.resize(options_.expressions.size() + 1);
    if (!options_.condition.empty() && !holds(view, names, parsed)) return true;
    hit_.values.clear();
    for (std::size_t number = 1; number < parsed.size(); ++number) {
      try {
        hit_.values.push_back(show(view, valueOf(number, view, names, parsed), options_.scalars));
      } catch (const ExpressionError&) {
        hit_.values.push_back({.text = "<no answer>", .certainty = Certainty::NotRecorded});
      }
    }
    return visit_(hit_);
  }

  Engine& engine_;
  Index& index_;
  const std::vector<std::uint32_t>& counters_;
  const LogOptions& options_;
  const Visit& visit_;
  Captures captures_;
  MemoryCursor cursor_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::vector<std::optional<Expression>>>
      parsed_;  // by site and thread
  LoggedHit hit_;
  Undecided undecided_;
};

}  // namespace

Result<Undecided> logHits(const Recording& recording, const Hits& hits, const LogOptions& options,
                          const std::function<bool(const LoggedHit&)>& visit) {
  if (hits.count() == 0) return Undecided();
  try {
    return Logger(recording.engine(), hits, options, visit).run();
  } catch (const Mistake& error) {
    return noAnswer("{}", error.what());
  }
}

}  // namespace reel::replay
