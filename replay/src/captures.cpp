#include "captures.h"

#include <algorithm>

namespace reel::replay {
namespace {

std::vector<std::uint32_t> sitesOf(const Program& program, std::span<const std::uint32_t> counters) {
  std::vector<std::uint32_t> sites;
  for (const std::uint32_t counter : counters) {
    const Function& function = program.functionOfSite(counter);
    const auto& all = function.table->sites;
    const auto first =
        std::ranges::find_if(all, [](const format::Site& site) { return site.kind <= format::SiteKind::LineStep; });
    if (function.has(counter) || first != all.end())
      sites.push_back(function.has(counter) ? counter : function.firstSite + (first - all.begin()));
  }
  return sites;
}

}  // namespace

Captures::Captures(Engine& engine, std::span<const std::uint32_t> counters, bool withActs)
    : engine_(engine), breakpoints_(*engine.program, sitesOf(*engine.program, counters)) {
  engine.index->setBreakpoints(&breakpoints_, withActs);
}

const FrameState& Captures::frameOf(const DecodedChunk& chunk, const Capture& capture) {
  const std::uint32_t site = chunk.steps[capture.step].site;
  if (frame_.function == nullptr || !frame_.function->has(site))
    frame_.function = &engine_.program->functionOfSite(site);
  frame_.site = site - frame_.function->firstSite;
  frame_.slots.assign_range(std::span(chunk.capturedSlots).subspan(capture.firstSlot, frame_.function->frameSlots));
  return frame_;
}

Instant Captures::instantOf(const Segment& segment, const DecodedChunk& chunk, std::uint32_t step) const {
  const auto tickOf = [&](std::uint32_t next) {
    return next < segment.firstStep + segment.stepCount ? segment.tick + chunk.steps[next].event - segment.firstEvent
                                                        : segment.endTick();
  };
  return {static_cast<std::uint32_t>(&segment - engine_.index->segments().data()), tickOf(step), tickOf(step + 1)};
}

}  // namespace reel::replay
