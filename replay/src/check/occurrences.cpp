#include "check/occurrences.h"

#include <algorithm>
#include <ranges>

#include "captures.h"
#include "notices.h"
#include "thread_stack.h"

namespace reel::replay {
namespace {

using Kind = Atom::Kind;

/// Something in a chunk that may be an occurrence. It comes once so many events and steps have begun.
struct Trigger {
  std::uint32_t events = 0;
  std::uint32_t steps = 0;
  const Act* act = nullptr;
  const Capture* capture = nullptr;  // with neither, it is the last of those events

  [[nodiscard]] std::tuple<std::uint32_t, std::uint32_t, bool> order() const {
    return {events, act == nullptr && capture == nullptr ? 0 : steps, capture == nullptr};
  }
};

class Finder {
 public:
  using Visit = std::function<bool(const Occurrence&)>;

  Finder(Engine& engine, Wanted wanted, const Visit& visit)
      : engine_(engine),
        index_(*engine.index),
        wanted_(std::move(wanted)),
        visit_(visit),
        captures_(engine, counters(), wanted_.hasCalls()),
        cursor_(*engine.memory, index_),
        isWanted_(engine.program->siteCount()) {
    for (const std::uint32_t counter : counters()) isWanted_[counter] = true;
    // A function that an exception leaves does not return.
    if (wanted_.hasReturns) wanted_.notices |= kExceptionNotices;
  }

  void run() {
    // A return, or the rest of a step, can be in a chunk that has no step of its function.
    const auto matters = [&, counters = counters()](const ChunkSummary& summary) {
      return wanted_.hasReturns || wanted_.hasCallsOut || (summary.notices & wanted_.notices) != 0 ||
             std::ranges::any_of(counters, [&](std::uint32_t counter) { return summary.counts.countAt(counter) != 0; });
    };
    index_.sweep(index_.chunksWhere(matters), 0, [this](const Segment& segment, const DecodedChunk& chunk) {
      segment_ = &segment;
      chunk_ = &chunk;
      stream_ = &streams_[segment.stream];
      if (std::exchange(stream_->chunk, segment.chunk) != segment.chunk) findTriggers();
      cursor_.begin(segment, chunk);
      for (; goesOn_ && stream_->next < stream_->triggers.size(); ++stream_->next) {
        const Trigger& trigger = stream_->triggers[stream_->next];
        if (trigger.events > segment.firstEvent + segment.eventCount ||
            trigger.steps > segment.firstStep + segment.stepCount)
          break;
        take(trigger);
      }
      cursor_.end();
      if (index_.endsRun(segment)) streams_.erase(segment.stream);
      return goesOn_;
    });
  }

 private:
  struct OpenCall {
    std::uint32_t nesting = 0;           // twice the depth, and one more for unrecorded code
    const Function* function = nullptr;  // for that, the caller
    std::string name;
    FrameState frame;
    std::vector<NamedValue> extras;
  };
  struct Stream {
    std::uint32_t chunk = kNoChunk;
    std::vector<Trigger> triggers;
    std::size_t next = 0;
    std::vector<OpenCall> calls;
    std::uint32_t unwoundDepth = 0;  // the frames up to there are under an exception
  };

  [[nodiscard]] std::vector<std::uint32_t> counters() const {
    std::vector<std::uint32_t> all = wanted_.lines;
    all.append_range(wanted_.functions);
    return all;
  }

  [[nodiscard]] std::string calleeOf(const Act& act) const {
    return act.call->kind == format::CallKind::Indirect
               ? std::string(engine_.program->functionNameAt(chunk_->acts.words[act.value]))
               : act.call->callee;
  }

  bool isWanted(const Act& act) {
    if (act.kind == Act::Kind::Enter) return isWanted_[act.function->entryCounter];
    if (act.kind == Act::Kind::Leave) return wanted_.hasReturns;
    if (!wanted_.hasCallsOut) return false;
    if (act.kind != Act::Kind::CallOut)
      return wanted_.hasReturns && act.kind == Act::Kind::Resume && act.call->kind != format::CallKind::Runtime;
    const auto [known, isNew] = callees_.try_emplace({act.call, chunk_->acts.words[act.value]});
    if (isNew) known->second = wanted_.isCallee(calleeOf(act));
    return known->second;
  }

  void findTriggers() {
    std::vector<Trigger>& triggers = stream_->triggers;
    triggers.clear();
    stream_->next = 0;
    const auto mergeFrom = [&](std::size_t count) {
      std::ranges::inplace_merge(triggers, triggers.begin() + static_cast<std::ptrdiff_t>(count), {}, &Trigger::order);
      return triggers.size();
    };
    const auto atStep = [&](const Capture& capture, const Act* act) {
      return Trigger{chunk_->steps[capture.step].event, capture.step + 1, act, &capture};
    };
    auto capture = chunk_->captures.begin();
    for (const Act& act : wanted_.hasCalls() ? chunk_->acts.list : std::span<const Act>()) {
      if (!isWanted(act)) continue;
      // The arguments are in place at the first step.
      while (capture != chunk_->captures.end() && capture->step < act.at.step) ++capture;
      const bool isCaptured = act.kind == Act::Kind::Enter && capture != chunk_->captures.end() &&
                              capture->step == act.at.step && chunk_->steps[act.at.step].depth == act.at.depth &&
                              act.function->has(chunk_->steps[act.at.step].site);
      triggers.push_back(isCaptured ? atStep(*capture, &act) : Trigger{act.at.event, act.at.step, &act});
    }
    std::size_t count = triggers.size();
    for (const Capture& one : chunk_->captures) {
      if (isWanted_[chunk_->steps[one.step].site]) triggers.push_back(atStep(one, nullptr));
    }
    count = mergeFrom(count);
    if ((index_.summaries()[segment_->chunk].notices & wanted_.notices) == 0) return;
    for (std::uint32_t i = 0; i < chunk_->events.size(); ++i) {
      if (chunk_->events[i].kind != EventKind::Named || (bitOf(Notice(chunk_->events[i]).kind) & wanted_.notices) == 0)
        continue;
      triggers.push_back(
          {i + 1, static_cast<std::uint32_t>(std::ranges::upper_bound(chunk_->steps, i, {}, &Step::event) -
                                             chunk_->steps.begin())});
    }
    mergeFrom(count);
  }

  void take(const Trigger& trigger) {
    const Tick tick = segment_->tick + std::max(trigger.events, segment_->firstEvent) - segment_->firstEvent;
    View view(engine_,
              trigger.capture != nullptr
                  ? captures_.instantOf(*segment_, *chunk_, trigger.capture->step)
                  : Instant{static_cast<std::uint32_t>(segment_ - index_.segments().data()), tick, tick},
              &cursor_);
    const std::uint32_t step = trigger.capture != nullptr ? trigger.capture->step : trigger.steps;
    Occurrence found{.thread = segment_->thread,
                     .timeNs = segment_->timeNsAt(step - std::min(step, segment_->firstStep)),
                     .place = {.chunk = segment_->chunk, .step = step},
                     .view = &view};
    if (trigger.capture != nullptr) found.frame = &captures_.frameOf(*chunk_, *trigger.capture);
    if (trigger.act != nullptr) {
      takeAct(*trigger.act, found);
    } else if (trigger.capture != nullptr) {
      found.site = chunk_->steps[step].site;
      give(found);
    } else {
      takeNotice(chunk_->events[trigger.events - 1], found);
    }
  }

  void give(Occurrence& found) {
    found.place.number = ++count_;
    found.timeNs = lastNs_ = std::max(lastNs_, found.timeNs);
    goesOn_ = visit_(found);
  }

  [[nodiscard]] Value valueOf(const Notice& notice) const {
    Types& types = *engine_.types;
    const Type& type = notice.kind == Notice::Kind::Text
                           ? types.arrayOf(types.basic(TypeKind::Character, 1), notice.value.size() + 1)
                       : notice.kind == Notice::Kind::Real ? types.basic(TypeKind::Float, sizeof(double))
                                                           : types.basic(TypeKind::Integer, sizeof(long));
    if (notice.kind == Notice::Kind::Hidden) return View::without(type, {Certainty::Redacted});
    Value value{.type = &type, .bytes = std::vector<Byte>(type.size)};
    for (const auto& [byte, letter] : std::views::zip(value.bytes, notice.value)) byte.value = letter;
    return value;
  }

  void takeNotice(const Event& event, Occurrence found) {
    const Notice notice(event);
    const bool isException = notice.kind >= Notice::Kind::Throw;
    const std::string name = isException ? typeOfException(notice) : std::string(notice.name);
    const NamedValue value{"$value", isException ? Value() : valueOf(notice)};
    found.kind = !isException ? Kind::Event : notice.kind == Notice::Kind::Catch ? Kind::Catch : Kind::Throw;
    if (isException) stream_->unwoundDepth = found.kind == Kind::Throw ? event.depth : 0;
    found.name = name;
    found.extras = {&value, isException ? 0U : 1U};
    found.place.depth = event.depth;
    give(found);
  }

  void takeAct(const Act& act, Occurrence found) {
    const bool isOut = act.kind == Act::Kind::CallOut || act.kind == Act::Kind::Resume;
    const bool begins = act.kind == Act::Kind::Enter || act.kind == Act::Kind::CallOut;
    const std::uint32_t nesting = 2 * act.at.depth + (isOut ? 1 : 0);
    std::vector<OpenCall>& calls = stream_->calls;
    while (!calls.empty() && calls.back().nesting > nesting - (begins ? 1 : 0)) calls.pop_back();
    const bool isUnwound = act.kind == Act::Kind::Leave && act.at.depth <= stream_->unwoundDepth;
    if (isUnwound) stream_->unwoundDepth = act.at.depth - 1;
    if (begins) {
      calls.push_back(isOut ? callOut(act) : enter(act, found.frame));
      calls.back().nesting = nesting;
    } else if (calls.empty() || calls.back().nesting != nesting) {
      return;
    }
    OpenCall& call = calls.back();
    const format::TypeIndex result = isOut ? act.call->resultType : call.function->table->resultType;
    if (!begins) {
      const Type& type = engine_.types->of(*call.function->module, result);
      call.extras.push_back({"$result", isOut || act.slot != format::kNoSlot
                                            ? View::fromSlot(type, act.value)
                                            : View::without(type, {Certainty::NotRecorded})});
    }
    found.kind = begins ? Kind::Call : Kind::Return;
    found.name = isOut ? call.name : call.function->table->name;
    found.site = isOut ? kNoSite : call.function->entryCounter;
    found.frame = call.frame.function != nullptr ? &call.frame : nullptr;
    found.extras = call.extras;
    found.place.depth = act.kind == Act::Kind::Enter ? 0 : act.at.depth;
    if (!isUnwound) give(found);
    if (!begins || !wanted_.hasReturns) calls.pop_back();
  }

  OpenCall enter(const Act& act, const FrameState* captured) {
    if (captured != nullptr) return {.function = act.function, .frame = *captured};
    ThreadStack stack(engine_, index_.timeline().momentOf(segment_->chunk, act.at.step), segment_->thread);
    const ThreadStack::Item* top = stack.frame(0);
    return {.function = act.function,
            .frame = top != nullptr && top->state.function == act.function ? top->state : FrameState()};
  }

  [[nodiscard]] OpenCall callOut(const Act& act) const {
    OpenCall call{.function = act.function, .name = calleeOf(act)};
    for (const auto& [i, argument] : std::views::enumerate(act.call->arguments))
      call.extras.push_back(
          {fmt::format("${}", i + 1), View::fromArgument(engine_.types->of(*act.function->module, argument.type),
                                                         argument, chunk_->acts.words[act.value + 1 + i])});
    return call;
  }

  Engine& engine_;
  Index& index_;
  Wanted wanted_;
  const Visit& visit_;
  Captures captures_;
  MemoryCursor cursor_;
  std::vector<bool> isWanted_;  // by counter
  std::map<std::pair<const format::Call*, std::uint64_t>, bool> callees_;
  std::unordered_map<std::uint32_t, Stream> streams_;
  const Segment* segment_ = nullptr;
  const DecodedChunk* chunk_ = nullptr;
  Stream* stream_ = nullptr;
  std::uint64_t count_ = 0;
  std::uint64_t lastNs_ = 0;
  bool goesOn_ = true;
};

}  // namespace

void forEachOccurrence(Engine& engine, Wanted wanted, const std::function<bool(const Occurrence&)>& visit) {
  Finder(engine, std::move(wanted), visit).run();
}

}  // namespace reel::replay
