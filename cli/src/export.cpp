// A recording in the formats of other tools. Each goes to standard output.
#include <fmt/compile.h>

#include <algorithm>
#include <map>

#include "output.h"
#include "reel/replay/branches.h"
#include "reel/replay/hits.h"
#include "reel/replay/profile.h"

namespace reel::cli {
namespace {

void printBranches(const replay::Branches& branches) {
  std::size_t count = 0;
  std::size_t taken = 0;
  for (const auto& [place, ways] : branches) {
    const bool hasRun = std::ranges::any_of(ways, [](const auto& way) { return way.second != 0; });
    for (const auto& [way, times] : ways) {
      fmt::print("BRDA:{},{},{},{}\n", place.first, place.second, way, hasRun ? fmt::to_string(times) : "-");
      ++count, taken += times != 0 ? 1 : 0;
    }
  }
  fmt::print("BRF:{}\nBRH:{}\n", count, taken);
}

Result<int> exportCoverage(const replay::Recording& recording) {
  // The format ends a name at a comma, and knows a function by its name alone.
  std::map<const replay::Source*, std::map<std::string, std::pair<std::uint32_t, std::uint64_t>>> functions;
  for (const auto& [place, count] : replay::callCounts(recording)) {
    std::string name = printableLine(place.function);
    std::ranges::replace(name, ',', ';');
    if (functions[place.source].contains(name)) name += fmt::format(" at {}", place.line);
    functions[place.source][name] = {place.line, count};
  }
  auto branches = replay::branchCounts(recording);
  hideProgress();
  for (const replay::Source* source : recording.sources()) {
    const auto lines = replay::hitCounts(recording, *source);
    if (lines.empty()) continue;
    const auto& own = functions[source];
    fmt::print("SF:{}\n", printableLine(source->path));
    for (const auto& [name, one] : own) fmt::print("FN:{},{}\n", one.first, name);
    for (const auto& [name, one] : own) fmt::print("FNDA:{},{}\n", one.second, name);
    fmt::print("FNF:{}\nFNH:{}\n", own.size(),
               std::ranges::count_if(own, [](const auto& one) { return one.second.second != 0; }));
    printBranches(branches[source]);
    for (const auto& [line, count] : lines) fmt::print("DA:{},{}\n", line, count);
    fmt::print("LF:{}\nLH:{}\nend_of_record\n", lines.size(),
               std::ranges::count_if(lines, [](const auto& one) { return one.second != 0; }));
  }
  if (!recording.summary().isWhole()) note("the dump lacks parts of the run, so more may have run than this says");
  return kDone;
}

Result<int> exportTrace(const Opened& opened) {
  constexpr std::uint64_t kMostSteps = 50'000'000;
  if (opened.to.step > opened.from.step + kMostSteps)
    return badInput("a trace can span {} million steps; choose them with --from and --until", kMostSteps / 1'000'000);
  const replay::Summary& summary = opened.recording->summary();
  const std::uint32_t pid = summary.processes[summary.process].pid;
  fmt::print(
      R"({{"displayTimeUnit":"ns","traceEvents":[{{"ph":"M","name":"process_name","pid":{},"args":{{"name":{}}}}})",
      pid,
      lineOf(summary.processes[summary.process].command.empty() ? ""
                                                                : summary.processes[summary.process].command.front()));
  for (const replay::ThreadSummary& thread : summary.threads)
    fmt::print(
        ",\n"
        R"({{"ph":"M","name":"thread_name","pid":{},"tid":{},"args":{{"name":{}}}}})",
        pid, thread.number, lineOf(thread.name));
  for (std::size_t i = 1; i < summary.samples.size(); ++i) {
    const format::SampleEntry& now = *summary.samples[i];
    const format::SampleEntry& before = *summary.samples[i - 1];
    const std::uint64_t timeNs = now.timeNs - summary.startNs;
    if (timeNs < opened.recording->timeNsOf(opened.from) ||
        before.timeNs > summary.startNs + opened.recording->timeNsOf(opened.to))
      continue;
    fmt::print(
        ",\n"
        R"({{"ph":"C","name":"sensors","pid":{},"ts":{},"args":{{"CPU percent":{:.0f},"resident bytes":{}}}}})",
        pid, timeNs / 1000, now.cpuPercentSince(before), now.residentBytes);
  }
  std::map<const replay::Location*, std::string> names;
  replay::forEachTimedCall(*opened.recording, opened.from, opened.to, [&](const replay::TimedCall& call) {
    std::string& name = names[call.function];
    if (name.empty()) name = lineOf(call.function->function);
    // There are millions, so the format is parsed once.
    const std::uint64_t ns = call.endNs - call.startNs;
    fmt::memory_buffer text;
    fmt::format_to(fmt::appender(text),
                   FMT_COMPILE(",\n"
                               R"({{"ph":"X","name":{},"pid":{},"tid":{},"ts":{}.{:03},"dur":{}.{:03}}})"),
                   name, pid, call.thread, call.startNs / 1000, call.startNs % 1000, ns / 1000, ns % 1000);
    fmt::print("{}", std::string_view(text.data(), text.size()));
  });
  fmt::print("\n]}}\n");
  return kDone;
}

/// Its class or namespace, without template arguments.
std::string scopeOf(std::string_view function) {
  std::string plain;
  int depth = 0;
  for (const char letter :
       function.substr(0, function.find("::operator") + (function.contains("::operator") ? 2 : 0))) {
    depth += letter == '<' ? 1 : 0;
    if (depth == 0) plain += letter;
    depth -= letter == '>' && depth != 0 ? 1 : 0;
  }
  return plain.contains("::") ? plain.substr(0, plain.rfind("::")) : "(no class)";
}

Result<int> exportGraph(const Opened& opened, const std::string& part) {
  const auto componentOf = [&](const replay::Location& function) {
    const std::filesystem::path file = function.source->path;
    const std::string name = part == "class"  ? scopeOf(function.function)
                             : part == "file" ? std::string(opened.recording->shortNameOf(*function.source))
                                              : file.parent_path().string();
    return fmt::format("{:?}", name);
  };
  using Edge = std::pair<const replay::Location*, const replay::Location*>;
  std::map<Edge, std::uint64_t*> counters;
  std::map<std::pair<std::string, std::string>, std::uint64_t> counts;
  replay::forEachTimedCall(*opened.recording, opened.from, opened.to, [&](const replay::TimedCall& call) {
    if (!call.isEntered || call.caller == nullptr) return;
    std::uint64_t*& counter = counters[{call.caller, call.function}];
    if (counter == nullptr) counter = &counts[{componentOf(*call.caller), componentOf(*call.function)}];
    ++*counter;
  });
  hideProgress();
  fmt::print("digraph calls {{\n  node [shape=box];\n");
  for (const auto& [edge, count] : counts) fmt::print("  {} -> {} [label=\"{}\"];\n", edge.first, edge.second, count);
  fmt::print("}}\n");
  return kDone;
}

}  // namespace

Result<int> runExport(const Query& query, const std::string& format, const std::string& part) {
  if (format == "lcov" && !(query.from.empty() && query.to.empty()))
    return badInput("coverage is of the whole recording");
  return open(query).and_then([&](const Opened& opened) {
    return format == "lcov"  ? exportCoverage(*opened.recording)
           : format == "dot" ? exportGraph(opened, part)
                             : exportTrace(opened);
  });
}

}  // namespace reel::cli
