#include "reel/replay/hits.h"

#include <algorithm>

#include "engine.h"
#include "similar_names.h"

namespace reel::replay {
namespace {

template <class Visit>
void forEachLineStep(const Program& program, const Source& source, Visit visit) {
  for (const Function& function : program.functions()) {
    const auto& sources = function.module->sources;
    if (std::ranges::find(sources, &source) == sources.end()) continue;
    std::uint32_t number = function.firstSite;
    for (const format::Site& site : function.table->sites) {
      if (site.kind == format::SiteKind::LineStep && sources[site.file] == &source) visit(number, site.line);
      ++number;
    }
  }
}

}  // namespace

Hits Hits::ofLine(const Recording& recording, const Source& source, std::uint32_t line) {
  std::vector<std::uint32_t> counters;
  forEachLineStep(*recording.engine().program, source, [&](std::uint32_t site, std::uint32_t siteLine) {
    if (siteLine == line) counters.push_back(site);
  });
  return {recording, std::move(counters)};
}

Hits Hits::ofFunction(const Recording& recording, std::string_view name) {
  std::vector<std::uint32_t> counters;
  for (const Function& function : recording.engine().program->functions()) {
    if (isNamedBy(function.table->name, name)) counters.push_back(function.entryCounter);
  }
  return {recording, std::move(counters)};
}

Hits::Hits(const Recording& recording, std::vector<std::uint32_t> counters)
    : engine_(&recording.engine()), counters_(std::move(counters)) {
  const Index& index = *engine_->index;
  for (const std::uint32_t chunk : index.timeline().chunksBackwards()) {
    const ChunkSummary& summary = index.summaries()[chunk];
    Part part{.chunk = chunk};
    for (const std::uint32_t counter : counters_) part.count += summary.counts.countAt(counter);
    if (part.count == 0) continue;
    const Segment& last = index.segments()[index.timeline().segmentsOf(chunk).back()];
    if (last.firstStep + last.stepCount != summary.stepCount)
      part.count = momentsIn(part).size();  // a fork cuts it short
    part.firstStep = index.segments()[index.timeline().segmentsOf(chunk).front()].step;
    part.lastStep = index.timeline().momentOf(chunk, last.firstStep + last.stepCount).step;
    parts_.push_back(part);
    count_ += part.count;
  }
}

std::vector<Moment> Hits::momentsIn(const Part& part) const {
  Index& index = *engine_->index;
  const auto chunk = index.decoded(part.chunk);
  const Segment& last = index.segments()[index.timeline().segmentsOf(part.chunk).back()];
  const std::uint32_t end = last.firstStep + last.stepCount;
  std::vector<Moment> moments;
  const auto add = [&](std::uint32_t counter, std::uint32_t step) {
    const bool isKept = step < end || end == chunk->steps.size();
    if (isKept && std::ranges::binary_search(counters_, counter))
      moments.push_back(index.timeline().momentOf(part.chunk, step));
  };
  for (std::uint32_t step = 0; step < end; ++step) add(chunk->steps[step].site, step);
  for (const Entry& entry : chunk->entries) add(entry.counter, entry.step);
  return moments;
}

std::uint64_t Hits::countBefore(Moment moment) const {
  std::uint64_t count = 0;
  for (const Part& part : parts_) {
    if (part.lastStep < moment.step) {
      count += part.count;
    } else if (part.firstStep < moment.step) {
      count += std::ranges::count_if(momentsIn(part), [&](Moment hit) { return hit < moment; });
    }
  }
  return count;
}

std::optional<Moment> Hits::next(Moment from, Direction direction) const {
  const std::uint64_t index = direction == Direction::Forward ? countBefore({from.step + 1}) : countBefore(from) - 1;
  return index < count_ ? std::optional(at(index)) : std::nullopt;
}

Moment Hits::at(std::uint64_t index) const {
  // The hit lies between where it would be if all came at the starts of their chunks, and if all came at the ends.
  const auto boundBy = [&](std::uint64_t Part::* edge) {
    std::vector<Part> sorted = parts_;
    std::ranges::sort(sorted, {}, edge);
    std::uint64_t count = 0;
    return (*std::ranges::find_if(sorted, [&](const Part& part) { return (count += part.count) > index; })).*edge;
  };
  const std::uint64_t low = boundBy(&Part::firstStep);
  const std::uint64_t high = boundBy(&Part::lastStep);
  std::vector<Moment> near;
  std::uint64_t skipped = 0;
  for (const Part& part : parts_) {
    if (part.lastStep < low) {
      skipped += part.count;
    } else if (part.firstStep <= high) {
      std::ranges::copy(momentsIn(part), std::back_inserter(near));
    }
  }
  const auto wanted = near.begin() + static_cast<std::ptrdiff_t>(index - skipped);
  std::ranges::nth_element(near, wanted);
  return *wanted;
}

std::map<std::uint32_t, std::uint64_t> hitCounts(const Recording& recording, const Source& source) {
  const Engine& engine = recording.engine();
  const std::vector<std::uint64_t>& totals = engine.index->totalCounts();
  std::map<std::uint32_t, std::uint64_t> counts;
  forEachLineStep(*engine.program, source,
                  [&](std::uint32_t site, std::uint32_t line) { counts[line] += totals[site]; });
  return counts;
}

}  // namespace reel::replay
