#include <fmt/ranges.h>

#include <csignal>

#include "output.h"

namespace reel::cli {

using replay::Recording;
using replay::Summary;

namespace {

std::string commandText(const replay::ProcessSummary& process) {
  return printable(fmt::to_string(fmt::join(process.command, " ")));
}

template <class T, class Convert>
Json listOf(const std::vector<T>& items, Convert convert) {
  Json list = Json::array();
  for (const T& item : items) list.push_back(convert(item));
  return list;
}

Json functionToJson(const replay::FunctionWithoutHooks& function) {
  Json json = toJson(function.location);
  if (!function.reason.empty()) json["reason"] = function.reason;
  return json;
}

Json processToJson(const replay::ProcessSummary& process) {
  const format::EndEntry end = process.end.value_or(format::EndEntry());
  return {{"pid", process.pid},
          {"command", process.command},
          {"complete", process.end.has_value()},
          {"exit_code", end.exitCode >= 0 ? Json(end.exitCode) : Json()},
          {"signal", end.signal != 0 ? Json(end.signal) : Json()},
          {"fault_address", end.address ? Json(*end.address) : Json()},
          {"killed", end.wasKilled || end.signal == SIGKILL},
          {"trigger", end.trigger.empty() ? Json() : Json(end.trigger)},
          {"lost_dumps", end.lostDumps},
          {"lost_threads", end.lostThreads}};
}

Json summaryToJson(const Summary& summary, const std::optional<replay::Location>& crash) {
  Json json = processToJson(summary.processes[summary.process]);
  json.update(Json{{"crash", crash ? toJson(*crash) : Json()},
                   {"steps", summary.steps},
                   {"duration_ns", summary.durationNs},
                   {"window_ns", summary.windowNs},
                   {"snapshot_bytes", summary.snapshotBytes},
                   {"dump_bytes", summary.dumpBytes},
                   {"record_bytes", summary.recordBytes},
                   {"chunks", summary.chunks},
                   {"functions", summary.functions},
                   {"threads", listOf(summary.threads,
                                      [](const replay::ThreadSummary& thread) {
                                        return Json{{"thread", thread.number},
                                                    {"tid", thread.tid},
                                                    {"name", thread.name},
                                                    {"steps", thread.steps}};
                                      })},
                   {"gaps", listOf(summary.gaps,
                                   [](const replay::Gap& gap) {
                                     return Json{
                                         {"step", gap.moment.step}, {"thread", gap.thread}, {"cause", gap.cause}};
                                   })},
                   {"damage", summary.damage},
                   {"unrewritten", listOf(summary.unrewritten, functionToJson)},
                   {"off", listOf(summary.switchedOff, functionToJson)},
                   {"processes", listOf(summary.processes, processToJson)}});
  return json;
}

template <class T, class Describe>
void printSection(std::string_view title, const std::vector<T>& items, std::size_t most, Describe describe) {
  if (items.empty()) return;
  fmt::print("{} ({})\n", title, items.size());
  for (std::size_t i = 0; i < std::min(items.size(), most); ++i) fmt::print("  {}\n", describe(items[i]));
  if (items.size() > most) fmt::print("  and {} more, which --json or --limit shows\n", items.size() - most);
}

void printSummary(const Recording& recording, const std::optional<replay::Location>& crash, std::size_t most) {
  constexpr double kMegabyte = 1e6;
  const Summary& summary = recording.summary();
  const replay::ProcessSummary& process = summary.processes[summary.process];
  fmt::print("program  {} (pid {})\n", commandText(process), process.pid);
  fmt::print("end      {}{}\n", summary.ending(),
             crash ? fmt::format(", in {} at {}", crash->function, placeText(recording, *crash)) : "");
  fmt::print("steps    {} in {}\n", summary.steps, replay::formatTime(summary.durationNs));
  if (summary.windowNs != summary.durationNs)
    fmt::print("kept     the last {} of all threads\n", replay::formatTime(summary.windowNs));
  fmt::print("size     {:.2f} MB, from {:.2f} MB of records\n", static_cast<double>(summary.dumpBytes) / kMegabyte,
             static_cast<double>(summary.recordBytes) / kMegabyte);
  if (summary.snapshotBytes != 0)
    fmt::print("snapshot {:.2f} MB of memory\n", static_cast<double>(summary.snapshotBytes) / kMegabyte);
  if (process.end && process.end->lostDumps != 0)
    fmt::print("lost     {} earlier dumps, to the rate limit or the disk\n", process.end->lostDumps);
  if (process.end && process.end->lostThreads != 0)
    fmt::print("lost     {} threads found no room to record in\n", process.end->lostThreads);
  printSection("threads", summary.threads, most, [](const replay::ThreadSummary& thread) {
    return fmt::format("{}  {} (tid {}), {} steps", thread.number, printable(thread.name), thread.tid, thread.steps);
  });
  if (summary.processes.size() > 1) {
    printSection("processes, for --pid", summary.processes, most, [](const replay::ProcessSummary& other) {
      return fmt::format("{}  {}", other.pid, commandText(other));
    });
  }
  printSection("gaps", summary.gaps, most, [](const replay::Gap& gap) {
    return fmt::format("before @{}{}: {}", gap.moment.step,
                       gap.thread != 0 ? fmt::format(", in thread {}", gap.thread) : "", gap.cause);
  });
  printSection("damage", summary.damage, most, printable);
  const auto describe = [&](const replay::FunctionWithoutHooks& function) {
    return fmt::format("{} at {}{}{}", function.location.function, placeText(recording, function.location),
                       function.reason.empty() ? "" : ": ", printable(function.reason));
  };
  printSection("functions without hooks", summary.unrewritten, most, describe);
  printSection("functions switched off", summary.switchedOff, most, describe);
}

}  // namespace

Result<int> runInfo(const Query& query) {
  const auto opened = open(query);
  if (!opened) return failure(opened);
  const Recording& recording = *opened->recording;
  std::optional<replay::Location> crash;
  if (const auto state = replay::State::at(recording, recording.end()); state && recording.summary().endsOfNote()) {
    for (const replay::Frame& frame : state->frames(1)) crash = frame.location;
  }
  if (query.json) {
    printJson(summaryToJson(recording.summary(), crash));
  } else {
    printSummary(recording, crash, query.limit);
  }
  return kDone;
}

}  // namespace reel::cli
