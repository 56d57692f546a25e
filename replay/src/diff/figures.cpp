#include <algorithm>

#include "reel/replay/comparison.h"

namespace reel::replay {

std::vector<Figure> figuresOf(const Summary& summary) {
  const format::EndEntry end = summary.processes[summary.process].end.value_or({});
  const auto figure = [&](std::string_view key, std::string_view name, std::uint64_t atEnd,
                          std::uint64_t format::SampleEntry::* sampled, auto textOf) {
    for (const format::SampleEntry* sample : summary.samples.size() > 1 ? summary.samples : decltype(summary.samples)())
      atEnd = std::max(atEnd, sample->*sampled);
    return atEnd != 0 ? Figure{key, name, atEnd, textOf(atEnd)} : Figure{key, name, std::nullopt, "not measured"};
  };
  return {{"steps", "steps", summary.steps, fmt::to_string(summary.steps)},
          {"time_ns", "time", summary.durationNs, formatDuration(summary.durationNs)},
          figure("cpu_ns", "CPU time", end.cpuNs, &format::SampleEntry::cpuNs, formatDuration),
          figure("peak_bytes", "peak memory", end.peakBytes, &format::SampleEntry::residentBytes,
                 [](std::uint64_t bytes) { return fmt::format("{:.1f} MB", static_cast<double>(bytes) / 1e6); })};
}

}  // namespace reel::replay
