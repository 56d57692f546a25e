#include "reel/replay/profile.h"

#include <algorithm>

#include "output.h"
#include "reel/replay/tuning.h"

namespace reel::cli {

Result<int> runProfile(const Query& query, const std::string& order) {
  using replay::formatDuration;
  using replay::FunctionProfile;
  const auto opened = open(query);
  if (!opened) return failure(opened);
  const replay::Recording& recording = *opened->recording;
  const std::map<std::string_view, std::uint64_t FunctionProfile::*> columns{
      {"calls", &FunctionProfile::calls}, {"total", &FunctionProfile::totalNs},
      {"self", &FunctionProfile::selfNs}, {"least", &FunctionProfile::leastNs},
      {"mean", &FunctionProfile::meanNs}, {"greatest", &FunctionProfile::greatestNs}};
  if (!columns.contains(order)) return badInput("--sort takes calls, total, self, least, mean or greatest");
  std::vector<FunctionProfile> all = replay::profile(recording, opened->from, opened->to);
  std::ranges::stable_sort(all, std::greater(), columns.at(order));
  Rows rows(query, "functions");
  hideProgress();
  constexpr const char* kRow = "{:>12} {:>9} {:>9} {:>9} {:>9} {:>9}  {}";
  if (!query.json && !all.empty())
    fmt::print("{}\n", fmt::format(kRow, "calls", "total", "self", "least", "mean", "greatest", "function"));
  for (const FunctionProfile& one : std::span(all).first(std::min(all.size(), query.rows))) {
    Json row = toJson(one.function);
    for (const auto& [name, column] : columns)
      row[fmt::format("{}{}", name, name == "calls" ? "" : "_ns")] = one.*column;
    query.json ? rows.add(row)
               : rows.addText(fmt::format(
                     kRow, one.calls, formatDuration(one.totalNs), formatDuration(one.selfNs),
                     formatDuration(one.leastNs), formatDuration(one.meanNs), formatDuration(one.greatestNs),
                     fmt::format("{}  {}", printableLine(one.function.function), placeText(recording, one.function))));
  }
  const replay::Precision precision = replay::precisionOf(recording);
  const int status = rows.finish({{"clock_interval_ns", precision.intervalNs}, {"overhead_share", precision.overhead}});
  if (!query.json) note(precision.text());
  return status;
}

}  // namespace reel::cli
