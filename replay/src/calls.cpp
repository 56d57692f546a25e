#include "reel/replay/calls.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>

#include "reel/replay/state.h"
#include "values/printer.h"

namespace reel::replay {
namespace {

constexpr std::size_t kScalarsPerValue = 8;

/// Gathers calls while chunks are decoded. Values are shown afterwards, since that decodes other chunks.
class CallGatherer : public CallObserver {
 public:
  struct Pending {
    Value value;
    Instant instant;
  };
  struct Call {
    CallNode node;
    std::vector<Pending> arguments;
    std::optional<Pending> result;
    bool isOff = false;
  };

  CallGatherer(Engine& engine, Moment start, std::size_t most) : engine_(engine), start_(start), most_(most) {}

  void run(std::uint32_t first) {
    Index& index = *engine_.index;
    const auto continues = [&] {
      return chunk_ < index.summaries().size() && !index.timeline().segmentsOf(chunk_).empty() &&
             index.entryOf(chunk_).stream == index.entryOf(first).stream &&
             index.entryOf(chunk_).sequence - index.entryOf(first).sequence == chunk_ - first;
    };
    for (chunk_ = first; continues() && (calls.size() < most_ || !open_.empty()); ++chunk_) {
      // Once the list is full, only the returns of its calls matter.
      const bool isDeeper = calls.size() == most_ && index.summaries()[chunk_].shallowestDepth > open_.back().frame + 1;
      if (!isDeeper) index.replay(chunk_, {.observer = this});
    }
  }

  void calledOut(const Function& caller, const format::Call& call, Slots slots, Progress at) override {
    dropFrom(at.depth, true);
    const auto instant = engine_.index->instantAt(chunk_, at);
    const Moment moment = engine_.index->timeline().momentOf(chunk_, std::max(at.step, 1U) - 1);
    if (!instant || moment < start_ || calls.size() == most_) return;
    std::string name = call.callee;
    if (call.kind == format::CallKind::Indirect) {
      name = engine_.program->functionNameAt(slots[call.target]);
      if (name.empty()) name = fmt::format("{:#x}", slots[call.target]);
    }
    Call& added = add({.moment = moment, .text = name, .isUnrecorded = true}, {at.depth, true, caller.module});
    for (const format::Argument& argument : call.arguments) {
      if (argument.type != format::kVoidType)
        added.arguments.push_back({valueOf(*caller.module, argument.type, slots, argument.slot), *instant});
    }
  }

  void resumed(const format::Call& call, const char* result, Progress at) override {
    dropFrom(at.depth + 1, false);
    if (open_.empty() || open_.back().frame != at.depth || !open_.back().isOut ||
        call.kind == format::CallKind::Runtime)
      return;
    std::uint64_t bits = 0;
    std::memcpy(&bits, result, sizeof bits);
    close(call.resultType, View::fromBits(engine_.types->of(*open_.back().module, call.resultType), bits), at);
  }

  void skipped(const std::string& name, Progress at) override {
    dropFrom(at.depth, true);
    const Moment moment = engine_.index->timeline().momentOf(chunk_, std::max(at.step, 1U) - 1);
    if (moment < start_ || calls.size() == most_ || !engine_.index->instantAt(chunk_, at)) return;
    add({.moment = moment, .text = name, .isUnrecorded = true}, {}).isOff = true;
    calls.back().node.hasReturned = true;
    open_.pop_back();
  }

  void entered(const Function& function, Progress at) override {
    dropFrom(at.depth, false);
    const Moment moment = engine_.index->timeline().momentOf(chunk_, at.step);
    if (moment < start_ || calls.size() == most_ || !engine_.index->instantAt(chunk_, at)) return;
    add({.moment = moment, .text = function.table->name},
        {at.depth, false, function.module, function.table->resultType});
  }

  void returned(Slots slots, format::Slot result, Progress at) override {
    dropFrom(at.depth, true);
    if (open_.empty() || open_.back().frame != at.depth) return;
    const Open& frame = open_.back();
    close(result != format::kNoSlot ? frame.resultType : format::kVoidType,
          valueOf(*frame.module, frame.resultType, slots, result), at);
  }

  std::vector<Call> calls;

 private:
  struct Open {
    std::uint32_t frame = 0;  // the callee's depth, or for unrecorded code the caller's
    bool isOut = false;
    const Module* module = nullptr;
    format::TypeIndex resultType = format::kVoidType;
    std::size_t call = 0;
  };

  /// Calls that a jump has left never return.
  void dropFrom(std::uint32_t frame, bool keepsFrame) {
    while (!open_.empty() &&
           (open_.back().frame > frame || (open_.back().frame == frame && (open_.back().isOut || !keepsFrame))))
      open_.pop_back();
  }

  Call& add(CallNode node, Open open) {
    node.depth = open_.size();
    open.call = calls.size();
    open_.push_back(open);
    return calls.emplace_back(std::move(node));
  }

  void close(format::TypeIndex type, const Value& result, Progress at) {
    Call& call = calls[open_.back().call];
    open_.pop_back();
    const auto instant = engine_.index->instantAt(chunk_, at);
    call.node.hasReturned = instant.has_value();
    if (instant && type != format::kVoidType) call.result = {result, *instant};
  }

  Value valueOf(const Module& module, format::TypeIndex index, Slots slots, format::Slot slot) {
    const Type& type = engine_.types->of(module, index);
    if (slot == format::kNoSlot) return View::without(type, {Certainty::NotRecorded});
    return isKnown(slots[slot]) ? View::fromBits(type, slots[slot]) : View::without(type, markOf(slots[slot]));
  }

  Engine& engine_;
  Moment start_;
  std::size_t most_;
  std::uint32_t chunk_ = 0;
  std::vector<Open> open_;
};

}  // namespace

std::vector<CallNode> callsFrom(const Recording& recording, Moment start, std::size_t most) {
  if (start >= recording.end()) return {};
  Engine& engine = recording.engine();
  CallGatherer gatherer(engine, start, most);
  gatherer.run(engine.index->segments()[engine.index->timeline().segmentOfStep(start.step)].chunk);
  const auto textOf = [&](const CallGatherer::Pending& pending) {
    View view(engine, pending.instant);
    return show(view, pending.value, kScalarsPerValue).text;
  };
  std::vector<CallNode> nodes;
  for (CallGatherer::Call& call : gatherer.calls) {
    if (call.result) call.node.result = textOf(*call.result);
    if (call.node.isUnrecorded) {
      std::vector<std::string> arguments(call.isOff ? 1 : 0, "...");
      std::ranges::transform(call.arguments, std::back_inserter(arguments), textOf);
      call.node.text += fmt::format("({})", fmt::join(arguments, ", "));
    } else if (const auto state = State::at(recording, call.node.moment); state && call.node.moment < recording.end()) {
      call.node.text = state->callText(0);
    }
    nodes.push_back(std::move(call.node));
  }
  return nodes;
}

}  // namespace reel::replay
