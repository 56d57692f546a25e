#include "reel/replay/calls.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "reel/replay/state.h"
#include "similar_names.h"
#include "values/printer.h"

namespace reel::replay {
namespace {

/// Values are shown only once the page is known, since that decodes other chunks.
struct Call {
  struct Pending {
    Value value;
    Instant instant;
  };
  CallNode node;
  std::uint64_t order = 0;
  std::vector<Pending> arguments;
  std::optional<Pending> result;
  bool isOff = false;
};

/// Gathers the calls of one run of chunks.
class CallGatherer {
 public:
  CallGatherer(const Recording& recording, const CallOptions& options, std::vector<Call>& calls)
      : recording_(recording), engine_(recording.engine()), index_(*engine_.index), options_(options), calls_(calls) {
    if (options.function.empty()) return;
    for (const Function& function : engine_.program->functions()) {
      const auto isCallOut = [&](const CallSite& call) {
        return call.callee.name == 0 && matchesName(options.function, call.table->callee);
      };
      if (matchesName(options.function, function.table->name)) counters_.push_back(function.entryCounter);
      if (std::ranges::any_of(function.calls, isCallOut))
        callers_.push_back({function.firstSite, function.entryCounter});
    }
  }

  [[nodiscard]] bool matchesAny() const { return options_.function.empty() || !counters_.empty() || !callers_.empty(); }

  /// Returns the chunk after the run.
  std::uint32_t run(std::uint32_t first) {
    kept_ = 0;
    for (chunk_ = first; chunk_ == first || index_.continues(chunk_); ++chunk_) {
      const Moment start = index_.timeline().momentOf(chunk_, 0);
      if (!matters(start)) continue;
      index_.report(static_cast<double>(start.step) / static_cast<double>(recording_.end().step + 1));
      index_.replay(chunk_, {.acts = &acts_});
      for (const Act& act : acts_.list) take(act);
    }
    const Segment& last = index_.segments()[index_.timeline().segmentsOf(chunk_ - 1).back()];
    while (!open_.empty())
      close({last.step + last.stepCount}, last.endNs - std::min(last.endNs, recording_.summary().startNs));
    return chunk_;
  }

 private:
  struct Open {
    std::uint32_t frame = 0;  // the callee's depth, or for unrecorded code the caller's
    bool isOut = false;
    const Module* module = nullptr;
    format::TypeIndex resultType = format::kVoidType;
    std::uint64_t startNs = 0;
    std::unique_ptr<Call> call;  // if it may be listed
  };

  [[nodiscard]] bool isFull() const { return kept_ > options_.most; }

  [[nodiscard]] bool matters(Moment start) {
    const ChunkSummary& summary = index_.summaries()[chunk_];
    const auto innermost =
        std::find_if(open_.rbegin(), open_.rend(), [](const Open& open) { return open.call != nullptr; });
    if (innermost != open_.rend() && summary.shallowestFrame < innermost->frame + (innermost->isOut ? 1 : 0))
      return true;
    const bool isTooDeep =
        open_.size() >= options_.levels && summary.shallowestFrame > open_[options_.levels - 1].frame;
    const bool hasMatch =
        options_.function.empty() ||
        std::ranges::any_of(counters_, [&](std::uint32_t counter) { return summary.counts.countAt(counter) != 0; }) ||
        std::ranges::any_of(callers_, [&](Range sites) { return summary.counts.overlaps(sites); });
    const bool mayBegin = !isFull() && start <= options_.to && !isTooDeep && hasMatch &&
                          index_.timeline().momentOf(chunk_, summary.stepCount) >= options_.from;
    while (!mayBegin && !open_.empty() && !open_.back().call && open_.back().frame > summary.shallowestFrame)
      open_.pop_back();
    return mayBegin;
  }

  [[nodiscard]] std::uint64_t timeNsOf(const Act& act) const {
    const auto instant = index_.instantAt(chunk_, act.at);
    const Segment& segment = instant ? index_.segments()[instant->segment] : index_.segments().back();
    const std::uint64_t time = segment.timeNsAt(act.at.step - std::min(act.at.step, segment.firstStep));
    return time - std::min(time, recording_.summary().startNs);
  }

  void close(Moment end, std::uint64_t endNs) {
    Open open = std::move(open_.back());
    open_.pop_back();
    if (!open.call) return;
    open.call->node.end = end;
    open.call->node.durationNs = endNs - std::min(endNs, open.startNs);
    if (options_.slowerThanNs != 0 && open.call->node.durationNs <= options_.slowerThanNs) return;
    kept_ += options_.slowerThanNs != 0 ? 1 : 0;
    calls_.push_back(std::move(*open.call));
  }

  void close(const Act& act) {
    open_.back().call ? close(index_.timeline().momentOf(chunk_, act.at.step), timeNsOf(act)) : open_.pop_back();
  }

  /// Calls that a jump has left never return.
  void dropFrom(const Act& act, std::uint32_t frame, bool keepsFrame) {
    while (!open_.empty() &&
           (open_.back().frame > frame || (open_.back().frame == frame && (open_.back().isOut || !keepsFrame))))
      close(act);
  }

  /// Returns null if it is not for the list.
  Call* begin(const Act& act, const std::string& name, Open open) {
    const bool isEntry = act.kind == Act::Kind::Enter;
    dropFrom(act, act.at.depth, !isEntry);
    if (!open_.empty() && open_.back().call) open_.back().call->node.hasCalls = true;
    const std::uint32_t nesting = 2 * act.at.depth + (isEntry ? 0 : 1);
    if (open_.size() >= options_.levels || nesting <= options_.inside) return nullptr;
    const bool isWanted = !isFull() && (isEntry && !options_.function.empty()
                                            ? std::ranges::binary_search(counters_, act.function->entryCounter)
                                            : matchesName(options_.function, name));
    const Moment moment = isWanted || !hasBegun_ ? index_.timeline().momentOf(
                                                       chunk_, isEntry ? act.at.step : std::max(act.at.step, 1U) - 1)
                                                 : Moment();
    if (!hasBegun_ && moment < options_.from) return nullptr;
    hasBegun_ = true;
    if (isWanted && moment >= options_.from && moment <= options_.to && index_.instantAt(chunk_, act.at)) {
      open.call = std::make_unique<Call>(CallNode{.moment = moment,
                                                  .thread = index_.entryOf(chunk_).thread,
                                                  .nesting = nesting,
                                                  .depth = static_cast<std::uint32_t>(open_.size()),
                                                  .name = name,
                                                  .isUnrecorded = !isEntry},
                                         order_++);
      open.startNs = timeNsOf(act);
      kept_ += options_.slowerThanNs == 0 ? 1 : 0;
    }
    return open_.emplace_back(std::move(open)).call.get();
  }

  void finish(const Act& act, bool hasResult) {
    const Open& open = open_.back();
    if (const auto instant = open.call ? index_.instantAt(chunk_, act.at) : std::nullopt) {
      open.call->node.hasReturned = true;
      if (hasResult && open.resultType != format::kVoidType)
        open.call->result = {View::fromSlot(engine_.types->of(*open.module, open.resultType), act.value), *instant};
    }
    close(act);
  }

  void callOut(const Act& act) {
    const std::uint64_t* words = &acts_.words[act.value];
    std::string name = act.call->kind == format::CallKind::Indirect
                           ? std::string(engine_.program->functionNameAt(*words))
                           : act.call->callee;
    if (name.empty()) name = fmt::format("{:#x}", *words);
    Call* call = begin(act, name, {act.at.depth, true, act.function->module, act.call->resultType});
    const auto instant = call != nullptr ? index_.instantAt(chunk_, act.at) : std::nullopt;
    for (const format::Argument& argument : act.call->arguments) {
      const Type& type = engine_.types->of(*act.function->module, argument.type);
      ++words;
      if (instant && argument.type != format::kVoidType)
        call->arguments.push_back({View::fromArgument(type, argument, *words), *instant});
    }
  }

  void take(const Act& act) {
    switch (act.kind) {
      case Act::Kind::Enter:
        begin(act, act.function->table->name,
              {act.at.depth, false, act.function->module, act.function->table->resultType});
        break;
      case Act::Kind::CallOut: callOut(act); break;
      case Act::Kind::Skip:
        if (Call* call = begin(act, *act.name, {act.at.depth, true})) call->isOff = true;
        if (!open_.empty() && open_.back().isOut && open_.back().frame == act.at.depth) finish(act, false);
        break;
      case Act::Kind::Resume:
        dropFrom(act, act.at.depth + 1, false);
        if (!open_.empty() && open_.back().frame == act.at.depth && open_.back().isOut &&
            act.call->kind != format::CallKind::Runtime)
          finish(act, true);
        break;
      default:
        dropFrom(act, act.at.depth, true);
        if (!open_.empty() && open_.back().frame == act.at.depth) finish(act, act.slot != format::kNoSlot);
    }
  }

  const Recording& recording_;
  Engine& engine_;
  Index& index_;
  const CallOptions& options_;
  std::vector<Call>& calls_;
  std::vector<std::uint32_t> counters_;
  std::vector<Range> callers_;
  std::uint32_t chunk_ = 0;
  Acts acts_;
  std::vector<Open> open_;
  std::size_t kept_ = 0;
  std::uint64_t order_ = 0;
  bool hasBegun_ = false;
};

CallNode shown(const Recording& recording, Call& call) {
  const auto textOf = [&](const Call::Pending& pending) {
    View view(recording.engine(), pending.instant);
    return show(view, pending.value, kScalarsPerArgument).text;
  };
  if (call.result) call.node.result = textOf(*call.result);
  call.node.text = call.node.name;
  if (call.node.isUnrecorded) {
    std::vector<std::string> arguments(call.isOff ? 1 : 0, "...");
    std::ranges::transform(call.arguments, std::back_inserter(arguments), textOf);
    call.node.text += fmt::format("({})", fmt::join(arguments, ", "));
  } else if (const auto state = State::at(recording, call.node.moment); state && call.node.moment < recording.end()) {
    call.node.text = state->callText(0);
  }
  return std::move(call.node);
}

}  // namespace

Result<CallPage> listCalls(const Recording& recording, const CallOptions& options) {
  CallPage page;
  if (options.from >= recording.end() || options.levels == 0) return page;
  Index& index = *recording.engine().index;
  std::vector<Call> calls;
  CallGatherer gatherer(recording, options, calls);
  if (!gatherer.matchesAny())
    return noAnswer("the recording has no function '{}'{}", options.function,
                    suggestion(options.function, recording.functionNames()));
  const bool isFiltered = !options.function.empty() || options.slowerThanNs != 0;
  const std::uint32_t own =
      index.entryOf(index.segments()[index.timeline().segmentOfStep(options.from.step)].chunk).stream;
  for (std::uint32_t chunk = 0; chunk < index.summaries().size();) {
    const format::ChunkEntry& entry = index.entryOf(chunk);
    const bool isWanted = options.thread != 0 ? entry.thread == options.thread && (isFiltered || entry.level == 0)
                                              : isFiltered || entry.stream == own;
    chunk = isWanted && !index.timeline().segmentsOf(chunk).empty() ? gatherer.run(chunk) : chunk + 1;
  }
  std::ranges::sort(calls, {}, [](const Call& call) { return call.order; });
  if (isFiltered) std::ranges::stable_sort(calls, {}, [](const Call& call) { return call.node.moment; });
  if (calls.size() > options.most) {
    page.next = calls[options.most].node.moment;
    calls.resize(options.most);
  }
  for (Call& call : calls) {
    if (isFiltered) call.node.depth = 0;
    page.calls.push_back(shown(recording, call));
  }
  return page;
}

}  // namespace reel::replay
