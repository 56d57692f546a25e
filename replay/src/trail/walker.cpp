#include "trail/walker.h"

#include <algorithm>

namespace reel::replay {

using Kind = Walker::Found::Kind;

bool Walker::mayMatter(std::uint32_t chunk, Activation frame, Sites sites) const {
  const ChunkSummary& summary = index_.summaries()[chunk];
  bool hasSite = false;
  if (summary.shallowestFrame >= frame.depth && summary.shallowestDepth <= frame.depth && !sites.empty()) {
    summary.counts.forEach({sites.front(), sites.back() + 1}, [&](Range run, std::uint64_t) {
      const auto first = std::ranges::lower_bound(sites, run.begin);
      return !(hasSite = first != sites.end() && *first < run.end);
    });
  }
  return summary.shallowestFrame < frame.depth || hasSite;
}

bool Walker::mayEnter(std::uint32_t chunk, std::uint32_t from) {
  if (chunk == from) return true;
  hasGivenUp_ = patience_ == 0;
  patience_ -= hasGivenUp_ ? 0 : 1;
  return !hasGivenUp_;
}

Walker::Found Walker::before(Spot from, Activation frame, Sites sites) {
  for (std::uint32_t chunk = from.chunk;; --chunk) {
    if (mayMatter(chunk, frame, sites)) {
      if (!mayEnter(chunk, from.chunk)) return {};
      const auto decoded = index_.decoded(chunk);
      std::uint32_t step = chunk == from.chunk ? from.step : decoded->steps.size();
      const Entry* entry = std::ranges::upper_bound(decoded->entries, step, {}, &Entry::step);
      for (;; --step) {
        for (; entry != decoded->entries.begin() && entry[-1].step == step; --entry) {
          if (entry[-1].depth == frame.depth && entry[-1].counter == frame.function->entryCounter)
            return {Kind::Entry, {chunk, step}};
        }
        if (step == 0) break;
        const Step& earlier = decoded->steps[step - 1];
        if (earlier.depth > frame.depth) continue;
        if (earlier.depth < frame.depth || !frame.function->has(earlier.site)) return {};
        if (std::ranges::binary_search(sites, earlier.site)) return {Kind::Step, {chunk, step - 1}};
      }
    }
    if (!index_.continues(chunk)) return {};
  }
}

Walker::End Walker::endOf(Spot from, Activation frame, Sites sites) {
  std::uint32_t chunk = from.chunk;
  for (; chunk == from.chunk || index_.continues(chunk); ++chunk) {
    if (!mayMatter(chunk, frame, sites)) continue;
    if (!mayEnter(chunk, from.chunk)) break;
    const auto decoded = index_.decoded(chunk);
    const Segment& last = index_.segments()[index_.timeline().segmentsOf(chunk).back()];
    std::uint32_t step = chunk == from.chunk ? from.step + 1 : 0;
    const Entry* entry = std::ranges::lower_bound(decoded->entries, step, {}, &Entry::step);
    for (; step <= last.firstStep + last.stepCount; ++step) {
      for (; entry != decoded->entries.end() && entry->step == step; ++entry) {
        if (entry->depth <= frame.depth) return {{chunk, step}};
      }
      if (step == last.firstStep + last.stepCount) break;
      const Step& later = decoded->steps[step];
      if (later.depth > frame.depth) continue;
      if (later.depth < frame.depth || !frame.function->has(later.site)) return {{chunk, step}};
      if (std::ranges::binary_search(sites, later.site)) return {{chunk, step}, true};
    }
  }
  const Segment& last = index_.segments()[index_.timeline().segmentsOf(chunk - 1).back()];
  return {{chunk - 1, last.firstStep + last.stepCount}};
}

Walker::Found Walker::latestAt(Spot from, std::uint32_t depth) {
  for (std::uint32_t chunk = from.chunk;; --chunk) {
    if (index_.summaries()[chunk].shallowestDepth <= depth) {
      const auto decoded = index_.decoded(chunk);
      for (std::uint32_t step = chunk == from.chunk ? from.step : decoded->steps.size(); step-- > 0;) {
        const std::uint32_t own = decoded->steps[step].depth;
        if (own <= depth) return {own == depth ? Kind::Step : Kind::Lost, {chunk, step}};
      }
    }
    if (!index_.continues(chunk)) return {};
  }
}

Walker::Found Walker::ownerOf(std::uint32_t chunk, std::uint32_t event) {
  const auto decoded = index_.decoded(chunk);
  const Event& made = decoded->events[event];
  if (made.site == kNoSite) return {};
  const std::uint32_t begun =
      std::ranges::upper_bound(decoded->steps, event, {}, &Step::event) - decoded->steps.begin();
  for (const Entry& entry : std::ranges::equal_range(decoded->entries, begun, {}, &Entry::step)) {
    if (entry.depth == made.depth && entry.event <= event) return {Kind::Entry, {chunk, begun}};
  }
  const Found found = latestAt({chunk, begun}, made.depth);
  const bool isOwn = found.kind == Kind::Step && program_.functionOfSite(made.site).has(
                                                     index_.decoded(found.spot.chunk)->steps[found.spot.step].site);
  return isOwn ? found : Found();
}

const Acts& Walker::actsIn(std::uint32_t chunk) {
  constexpr std::size_t kCachedChunks = 4;
  auto found = std::ranges::find(acts_, chunk, [](const auto& entry) { return entry.first; });
  if (found == acts_.end()) {
    if (acts_.size() < kCachedChunks) acts_.emplace_back();
    found = std::prev(acts_.end());
    found->first = kNoChunk;
    found->second.hasSets = true;
    index_.replay(chunk, {.acts = &found->second});
    found->first = chunk;
  }
  acts_.splice(acts_.begin(), acts_, found);
  return found->second;
}

StepTrace Walker::trace(Spot step, bool withReads) {
  StepTrace trace;
  const std::uint32_t depth = index_.decoded(step.chunk)->steps[step.step].depth;
  bool isOver = traceIn({step.chunk, step.step + 1}, depth, withReads, trace);
  for (std::uint32_t chunk = step.chunk + 1; !isOver && index_.continues(chunk); ++chunk) {
    if (index_.summaries()[chunk].shallowestFrame <= depth) isOver = traceIn({chunk, 0}, depth, withReads, trace);
  }
  return trace;
}

/// `from` has the number of steps that have begun.
bool Walker::traceIn(Spot from, std::uint32_t depth, bool withReads, StepTrace& trace) {
  const auto decoded = index_.decoded(from.chunk);
  const Step* next = std::find_if(&decoded->steps[from.step], decoded->steps.end(),
                                  [&](const Step& step) { return step.depth <= depth; });
  bool isOver = next != decoded->steps.end();
  Progress end{depth, static_cast<std::uint32_t>(next - decoded->steps.begin()),
               isOver ? next->event : static_cast<std::uint32_t>(decoded->events.size())};
  const std::vector<Act>& acts = actsIn(from.chunk).list;
  for (auto act = std::ranges::lower_bound(acts, from.step, {}, [](const Act& one) { return one.at.step; });
       act != acts.end() && act->at.step <= end.step; ++act) {
    const bool isOfCallee = act->kind == Act::Kind::Enter || act->kind == Act::Kind::Leave;
    if (isOfCallee && act->at.depth <= depth) {
      end = act->at, isOver = true;
      break;
    }
    const auto instant =
        act->at.depth == depth + (isOfCallee ? 1 : 0) ? index_.instantAt(from.chunk, act->at) : std::nullopt;
    if (!instant) continue;
    const Deed deed{
        *act, {from.chunk, act->at.step, act->at.event, static_cast<std::uint32_t>(act - acts.begin())}, *instant};
    if (act->kind == Act::Kind::Set) trace.sets.push_back(deed);
    if (act->kind == Act::Kind::Enter || act->kind == Act::Kind::CallOut) trace.calls.push_back({deed});
    const auto open = std::find_if(trace.calls.rbegin(), trace.calls.rend(), [&](const StepTrace::Call& call) {
      return act->kind == Act::Kind::Leave ? call.begin.act.kind == Act::Kind::Enter
                                           : act->kind == Act::Kind::Resume && call.begin.act.call == act->call;
    });
    if (open != trace.calls.rend() && !open->end) open->end = deed;
  }
  for (std::uint32_t i = from.step == 0 ? 0 : decoded->steps[from.step - 1].event; withReads && i < end.event; ++i) {
    const Event& event = decoded->events[i];
    const auto instant =
        event.kind == EventKind::Read && event.depth == depth ? index_.instantOf(from.chunk, i) : std::nullopt;
    if (instant) trace.reads.push_back({event.range(), *instant});
  }
  trace.end = index_.instantAt(from.chunk, end).value_or(trace.end);
  return isOver;
}

}  // namespace reel::replay
