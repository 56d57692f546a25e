#include <algorithm>
#include <map>

#include "output.h"

namespace reel::cli {
namespace {

using format::SampleEntry;

double percentOf(std::uint64_t now, std::uint64_t before, std::uint64_t whole) {
  return whole == 0 || now < before ? 0 : 100 * static_cast<double>(now - before) / static_cast<double>(whole);
}

/// Shares of CPU are over the time since the sample before, and 100% is one core, but for the system's.
Json rowOf(const SampleEntry& now, const SampleEntry& before, std::uint64_t startNs) {
  const std::uint64_t spanNs = now.timeNs - before.timeNs;
  std::map<std::uint32_t, SampleEntry::Thread> earlier;
  for (const SampleEntry::Thread& thread : before.threads) earlier[thread.tid] = thread;
  Json threads = Json::array();
  for (const SampleEntry::Thread& thread : now.threads) {
    threads.push_back({{"tid", thread.tid},
                       {"cpu_percent", percentOf(thread.cpuNs, earlier[thread.tid].cpuNs, spanNs)},
                       {"page_faults", thread.pageFaults - earlier[thread.tid].pageFaults}});
  }
  return {{"time_ns", now.timeNs - startNs},
          {"system_cpu_percent",
           percentOf(now.systemBusyNs, before.systemBusyNs,
                     now.systemBusyNs + now.systemIdleNs - before.systemBusyNs - before.systemIdleNs)},
          {"system_bytes", now.systemBytes},
          {"available_bytes", now.availableBytes},
          {"cpu_percent", now.cpuPercentSince(before)},
          {"resident_bytes", now.residentBytes},
          {"threads", threads}};
}

void printRow(const Json& row) {
  constexpr double kMegabyte = 1e6;
  const Json& threads = row["threads"];
  const auto busiest = std::max_element(
      threads.begin(), threads.end(), [](const Json& a, const Json& b) { return a["cpu_percent"] < b["cpu_percent"]; });
  fmt::print("{:9.3f}s {:9.0f}% {:9.0f} MB {:10.0f}% {:9.1f} MB {:8}  {}\n", secondsOf(row["time_ns"]),
             row["system_cpu_percent"].get<double>(), row["available_bytes"].get<double>() / kMegabyte,
             row["cpu_percent"].get<double>(), row["resident_bytes"].get<double>() / kMegabyte, threads.size(),
             busiest == threads.end() ? ""
                                      : fmt::format("tid {}, {:.0f}%", (*busiest)["tid"].get<unsigned>(),
                                                    (*busiest)["cpu_percent"].get<double>()));
}

}  // namespace

Result<int> runSensors(const Query& query) {
  const auto opened = open(query);
  if (!opened) return failure(opened);
  const replay::Summary& summary = opened->recording->summary();
  Json rows = Json::array();
  for (std::size_t i = std::max(summary.samples.size(), query.limit + 1) - query.limit; i < summary.samples.size(); ++i)
    rows.push_back(rowOf(*summary.samples[i], *summary.samples[i - 1], summary.startNs));
  if (query.json) return printJson({{"samples", rows}}), kDone;
  if (rows.empty()) return noAnswer("the dump has no samples: its run was too short, or `reel recover` saved it");
  fmt::print("      time system CPU    available process CPU     resident  threads  busiest\n");
  std::for_each(rows.begin(), rows.end(), printRow);
  return kDone;
}

}  // namespace reel::cli
