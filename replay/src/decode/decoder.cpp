#include "decode/decoder.h"

#include <algorithm>
#include <utility>

#include "decode/machine.h"

namespace reel::replay {

Result<void> decode(const Program& program, const format::ChunkEntry& chunk, DecodedChunk& out,
                    const DecodeOptions& options) {
  // Instructions read at fixed offsets from a record, without a check of their own.
  constexpr std::size_t kPadding = 2 * format::kSlackBytes + sizeof(std::uint64_t);
  if (chunk.records.size > format::kChunkBytes) return badInput("it is larger than a chunk can be");
  if (const auto unpacked = format::unpack(chunk.records, out.records, kPadding); !unpacked) return unpacked;
  out.events.clear();
  out.steps.clear();
  out.entries.clear();
  out.cuts.clear();
  out.captures.clear();
  out.capturedSlots.clear();
  if (options.acts != nullptr) options.acts->list.clear(), options.acts->words.clear();
  out.audited = 0;
  out.shallowestFrame = UINT32_MAX;
  Machine machine(program, chunk, out, options);
  try {
    machine.run();
  } catch (const Machine::Damaged& error) {
    return badInput("at byte {} of its records, {}", machine.offset(), error.what());
  }
  if (options.stack != nullptr) *options.stack = machine.stack();
  return {};
}

Breakpoints::Breakpoints(const Program& program, std::span<const std::uint32_t> sites) : isSet_(program.siteCount()) {
  for (const std::uint32_t site : sites) {
    isSet_[site] = true;
    const Function& function = program.functionOfSite(site);
    if (function.table->isTagged()) continue;
    const std::uint32_t index = program.site(site).instruction;
    const Action* step = &function.actions[index];
    if (step->op != format::Op::Step || step->run == endlessLoopHandler()) continue;
    replaced_.emplace_back(step, std::exchange(step->run, &Machine::leaveHandlers));
    // The handler before it may run both.
    if (index != 0 && step[-1].run != &Machine::leaveHandlers)
      replaced_.emplace_back(
          step - 1, std::exchange(step[-1].run, handlerFor({static_cast<const format::Instruction*>(step - 1), 1})));
  }
}

Breakpoints::~Breakpoints() {
  for (auto next = replaced_.rbegin(); next != replaced_.rend(); ++next) next->first->run = next->second;
}

void Machine::capture(const Frame& frame) {
  out_.captures.push_back({stepCount(), static_cast<std::uint32_t>(out_.capturedSlots.size())});
  out_.capturedSlots.insert(out_.capturedSlots.end(), &slots_[frame.base],
                            &slots_[frame.base] + frame.function->frameSlots);
}

Machine::Machine(const Program& program, const format::ChunkEntry& chunk, DecodedChunk& out,
                 const DecodeOptions& options)
    : program_(program),
      chunk_(chunk),
      out_(out),
      options_(options),
      errno_(program.errnoOf(chunk.thread)),
      next_(out.records.data()),
      end_(next_ + chunk.records.size),
      pause_(next_),
      isAtThreadStart_(chunk.sequence == 0) {}

void Machine::run() {
  cut({.order = chunk_.startStamp, .stamp = chunk_.startStamp, .timeNs = chunk_.startNs});
  if (next_ == end_ || static_cast<format::Tag>(*next_) != format::Tag::Keyframe) throw Damaged("there is no keyframe");
  while (isInCall_ ? readTaggedRecords() : runInstructions()) {
  }
  if (!isStopped_) noteEnd();
  out_.missingAtEnd = missing_;
  out_.depthAtEnd = depth();
  fillInTimes();
}

/// A stamp without a time is as far between those that have one as its steps say.
void Machine::fillInTimes() {
  Cut later{.step = stepCount(), .timeNs = chunk_.endNs};
  for (auto cut = out_.cuts.rbegin(); cut != out_.cuts.rend(); later = *cut++) {
    const auto earlier =
        std::find_if(cut, std::prev(out_.cuts.rend()), [](const Cut& next) { return next.timeNs != 0; });
    const std::uint64_t span = std::max(later.timeNs, earlier->timeNs) - earlier->timeNs;
    for (; cut != earlier; ++cut)
      cut->timeNs = earlier->timeNs + span * (cut->step - earlier->step) / std::max(later.step - earlier->step, 1U);
  }
}

Stack Machine::stack() const {
  Stack stack{.missing = missing_, .isInCall = isInCall_};
  for (const Frame& frame : frames_) {
    stack.frames.push_back(
        {frame.function, frame.site, {&slots_[frame.base], &slots_[frame.base] + frame.function->frameSlots}});
  }
  return stack;
}

void Machine::cut(Cut cut) {
  isStopped_ = isStopped_ || out_.cuts.size() == options_.stopAtCut;
  cut.event = out_.events.size();
  cut.step = stepCount();
  // A signal may come between taking a stamp and writing it.
  if (!out_.cuts.empty()) cut.order = std::max(cut.order, out_.cuts.back().order);
  out_.cuts.push_back(cut);
}

/// Called when a record of `needed` bytes would pass the pause. Returns whether decoding can go on.
///
/// The record that a handler interrupted is placed after the handler, and counts as unordered with it. So are all the
/// effects of an interrupted call.
bool Machine::takeInterrupts(std::size_t needed) {
  if (inFlight_ == InFlight::Record || (inFlight_ == InFlight::Call && !isInCall_)) {
    const Cut last = out_.cuts.back();
    cut({.order = last.order, .stamp = last.order, .timeNs = last.timeNs, .kind = Cut::Kind::Resumed});
    inFlight_ = InFlight::Nothing;
  }
  const auto& interrupts = chunk_.interrupts;
  for (; interrupt_ < interrupts.size() && interrupts[interrupt_].offset < offset() + needed; ++interrupt_) {
    const auto& interrupt = interrupts[interrupt_];
    const bool hasReturned = interrupt.leaveStamp != 0;
    if (isInCall_ && !frames_.empty() && frames_.back().callee.name == 0 && !frames_.back().hasReturned)
      ranUnrecorded();
    cut({.order = hasReturned ? interrupt.leaveStamp : interrupt.enterStamp,
         .stamp = interrupt.enterStamp,
         .timeNs = hasReturned ? interrupt.leaveNs : chunk_.endNs,
         .kind = Cut::Kind::Interrupt});
    inFlight_ = isInCall_ ? InFlight::Call : InFlight::Record;
  }
  if (inFlight_ != InFlight::Nothing) {
    pause_ = next_ + needed;
  } else {
    pause_ = interrupt_ < interrupts.size() ? out_.records.data() + interrupts[interrupt_].offset : end_;
  }
  pause_ = std::min(pause_, end_);
  if (static_cast<std::size_t>(end_ - next_) >= needed) return !isStopped_;
  const bool mayEndHere =
      isInCall_ || chunk_.ending == format::ChunkEnding::Open || chunk_.ending >= format::ChunkEnding::Faulted;
  if (next_ != end_ || !mayEndHere) throw Damaged("they end inside a function");
  return false;
}

Machine::Frame& Machine::push(const Function& function) {
  const std::uint32_t base = frames_.empty() ? function.temporarySlots : frames_.back().baseOfCallee(function);
  const std::size_t end = std::size_t{base} + function.frameSlots + 1;
  if (end > slots_.size()) {
    constexpr std::size_t kMostSlots = std::size_t{1} << 26;
    if (end > kMostSlots) throw Damaged("the frames are too large");
    slots_.resize(2 * end);
  }
  return frames_.add({&function, function.actions.data(), base});
}

}  // namespace reel::replay
