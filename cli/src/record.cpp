// The commands that record, and their options.
#include <unistd.h>
#include <CLI/CLI.hpp>

#include <cstdio>

#include "commands.h"
#include "reel/replay/navigation.h"

namespace reel::cli {

using recorder::RecordOptions;
using std::chrono::nanoseconds;

namespace {

constexpr std::size_t kMostSlowCalls = 4;
constexpr std::size_t kMostThrowTypes = 7;
constexpr std::size_t kLongestTypeName = 128;

/// A service's standard error may have been closed.
void warn(const std::string& text) { static_cast<void>(std::fprintf(stderr, "reel: %s\n", text.c_str())); }

nanoseconds durationOf(const std::string& option, const std::string& text) {
  constexpr double kShortestNs = 1e6;
  constexpr double kLongestNs = 1000 * 3600e9;
  const auto ns = replay::durationNsIn(text);
  if (!ns || *ns < kShortestNs || *ns > kLongestNs)
    throw CLI::ValidationError(option, fmt::format("'{}' is no time from 1ms to 1000h, such as 250ms or 60s", text));
  return nanoseconds(std::llround(*ns));
}

void addDuration(CLI::App& app, const std::string& name, nanoseconds& time, const std::string& description) {
  app.add_option_function<std::string>(
         name, [name, &time](const std::string& text) { time = durationOf(name, text); }, description)
      ->type_name("TIME");
}

void addSize(CLI::App& app, const std::string& name, auto& bytes, const std::string& description, std::uint64_t most) {
  const auto isInRange = [most](const std::string& text) {
    const std::uint64_t size = std::stoull(text);
    return size < recorder::kSmallestLimit ? "it must be 1M at least"
           : size > most                   ? fmt::format("it can be {}G at most", most >> 30)
                                           : "";
  };
  app.add_option(name, bytes, description)
      ->transform(CLI::AsSizeValue(false).description(""))
      ->check(isInRange)
      ->type_name("SIZE");
}

void addTriggers(CLI::App& app, RecordOptions& options) {
  const auto takeSlowCalls = [&options](const std::vector<std::string>& texts) {
    for (const std::string& text : texts) {
      const std::size_t equals = text.rfind('=');
      if (equals == std::string::npos || equals == 0)
        throw CLI::ValidationError("--dump-on-slow", "give FUNCTION=TIME, as in handle=250ms");
      options.slowCalls.push_back({text.substr(0, equals), durationOf("--dump-on-slow", text.substr(equals + 1))});
    }
    if (texts.size() > kMostSlowCalls)
      throw CLI::ValidationError("--dump-on-slow", fmt::format("it can name {} functions at most", kMostSlowCalls));
  };
  app.add_option_function<std::vector<std::string>>("--dump-on-slow", takeSlowCalls,
                                                    "Write a dump once a call of the function has taken so long")
      ->type_name("FUNCTION=TIME")
      ->allow_extra_args(false);
  const auto takeTypes = [&options](const std::vector<std::string>& types) {
    const auto isBad = [](const std::string& type) {
      return type.empty() || type.size() > kLongestTypeName || type.find_first_of("<>*& ") != std::string::npos;
    };
    if (types.size() > kMostThrowTypes || std::ranges::any_of(types, isBad))
      throw CLI::ValidationError(
          "--dump-on-throw",
          fmt::format("give up to {} names of classes, without template arguments", kMostThrowTypes));
    options.throwTypes = types;
  };
  app.add_option_function<std::vector<std::string>>("--dump-on-throw", takeTypes,
                                                    "Write a dump when this class, or one derived from it, is thrown")
      ->type_name("TYPE")
      ->allow_extra_args(false);
}

RecordOptions withDefaults(RecordOptions options) {
  constexpr std::chrono::seconds kUsualHistory(60);
  if (options.budget != 0 && options.history == nanoseconds()) options.history = kUsualHistory;
  const bool needsRing = options.history != nanoseconds() || !options.folder.empty() || !options.throwTypes.empty() ||
                         !options.slowCalls.empty();
  if (needsRing && options.ringBytes == 0) options.ringBytes = recorder::kUsualRing;
  if (options.dump.empty() && options.folder.empty())
    options.dump = std::filesystem::path(options.command.front()).filename().string() + ".reel";
  options.warn = warn;
  return options;
}

}  // namespace

CLI::Option* addBudget(CLI::App& app, double& share, const std::string& description) {
  const auto take = [&share](const std::string& text) {
    char* end = nullptr;
    share = std::strtod(text.c_str(), &end) / 100;
    if (end != std::string_view("%") || !(share > 0 && share <= 1))
      throw CLI::ValidationError("--budget", fmt::format("'{}' is no share from above 0% to 100%, such as 5%", text));
  };
  return app.add_option_function<std::string>("--budget", take, description)->type_name("SHARE");
}

void addRecordOptions(CLI::App& app, RecordOptions& options) {
  app.add_option("-o,--output", options.dump, "The dump; without it or --dir, PROGRAM.reel")->type_name("FILE");
  app.add_option("--from", options.from, "Keep nothing from before the first call of this function")
      ->type_name("FUNCTION");
  addSize(app, "--max-size", options.mostBytes,
          "The most that the dump, or all in --dir, may take, such as 10G; without it, half of the free disk",
          UINT64_MAX);
  addSize(app, "--ring", options.ringBytes,
          "Keep so much of the latest records in memory; 256M for the options that need a ring",
          recorder::kLargestRing);
  app.add_option("--off", options.off, "Leave hooks off in the functions or files that match")
      ->type_name("PATTERN")
      ->allow_extra_args(false);
  addBudget(app, options.budget, "Sample hot functions, so that recording takes at most this share of CPU time");
  addDuration(app, "--history", options.history,
              "Sample them so that the ring reaches this far back; 60s under a budget");
  app.add_option("--dir", options.folder, "The folder for the dumps of crashes and triggers")->type_name("DIR");
  app.add_option("--max-dumps", options.mostDumps, "The most that --dir keeps")
      ->capture_default_str()
      ->check(CLI::Range(1, INT32_MAX));
  addDuration(app, "--dump-interval", options.dumpInterval,
              fmt::format("After {} in a row, the program's triggers get one dump in this time; without it, 1min",
                          recorder::kDumpBurst));
  addTriggers(app, options);
  app.add_option("--symbols", options.symbols,
                 "Where a stripped program's debug file is, for the options that name functions")
      ->type_name("PATH")
      ->allow_extra_args(false);
}

Result<int> runRecord(RecordOptions options) {
  const bool isNamed = !options.dump.empty();
  options = withDefaults(std::move(options));
  const auto outcome = recorder::record(options);
  if (outcome && outcome->hasDump && !isNamed && isatty(STDERR_FILENO) != 0)
    warn("the dump is " + options.dump.string());
  return outcome.transform([](const recorder::Outcome& ended) { return ended.status; });
}

Result<int> runCollect(const std::string& program) {
  const char* text = std::getenv("REEL_RECORD");
  RecordOptions options{.command = {program}};
  CLI::App app;
  addRecordOptions(app, options);
  try {
    app.parse(text != nullptr ? text : "");
  } catch (const CLI::ParseError& error) {
    return badInput("REEL_RECORD: {}; the program runs unrecorded", error.what());
  }
  const auto outcome = recorder::collect(withDefaults(std::move(options)));
  if (!outcome) return badInput("{}; the program runs unrecorded", outcome.error().message);
  return kDone;
}

Result<int> runRecover(const std::string& folder) {
  return recorder::recover(folder, warn).transform([](const std::vector<std::filesystem::path>& dumps) {
    for (const std::filesystem::path& dump : dumps) fmt::print("{}\n", dump.string());
    return kDone;
  });
}

}  // namespace reel::cli
