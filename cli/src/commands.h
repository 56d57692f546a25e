// Each command is a function from its options to an exit status.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "reel/recorder/control.h"
#include "reel/recorder/record.h"
#include "reel/replay/navigation.h"
#include "reel/replay/why.h"

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace reel::cli {

inline constexpr int kDone = 0;
inline constexpr int kAnswerIsNo = static_cast<int>(Error::Kind::NoAnswer);
inline constexpr int kBadInput = static_cast<int>(Error::Kind::BadInput);

/// What all questions about a dump have in common.
struct Query {
  std::string dump;
  std::optional<std::uint32_t> pid;
  std::vector<std::filesystem::path> symbols;
  bool json = false;
  std::string at;  // empty for the crash, or else the start
  std::uint32_t thread = 0;
  std::size_t limit = 200;
  std::size_t frame = 0;
  // Of a list.
  std::string from;
  std::string to;
  std::string condition;
  std::size_t rows = SIZE_MAX;
};

struct CallFilter {
  std::uint32_t levels = UINT32_MAX;
  std::string function;
  std::string slowerThan;
};

/// One of its texts is given.
struct Target {
  std::string hit;
  std::string write;
  std::string read;
};

struct ViewOptions {
  std::string screenshot;
  std::string rules;
  std::string goodDump;
};

/// The options of `reel record`, and of REEL_RECORD.
void addRecordOptions(CLI::App& app, recorder::RecordOptions& options);
CLI::Option* addBudget(CLI::App& app, double& share, const std::string& description);

Result<int> runRecord(recorder::RecordOptions options);
Result<int> runCollect(const std::string& program);
Result<int> runRecover(const std::string& folder);
Result<int> runControl(std::uint32_t pid, recorder::Order order, const std::string& text, bool json);
Result<int> runPack(const Query& query, const std::string& output);
Result<int> runTune(const Query& query, double budget, const std::vector<std::string>& kept);
Result<int> runEvents(const Query& query, const std::string& pattern);
Result<int> runSensors(const Query& query);
Result<int> runInfo(const Query& query);
Result<int> runPrint(const Query& query, const std::vector<std::string>& expressions);
Result<int> runStack(const Query& query);
Result<int> runCalls(const Query& query, const CallFilter& filter);
Result<int> runHits(const Query& query, const std::string& place, const std::vector<std::string>& expressions);
Result<int> runHistory(const Query& query, const std::string& expression);
Result<int> runWhy(const Query& query, const std::string& expression, replay::TrailLimits limits);
Result<int> runExceptions(const Query& query, const std::string& type);
Result<int> runOutput(const Query& query, const std::string& text);
Result<int> runStep(const Query& query, replay::Stride stride, bool isBackward);
Result<int> runNext(const Query& query, const Target& target, bool isBackward);
Result<int> runVerify(const Query& query);
Result<int> runProfile(const Query& query, const std::string& order);
Result<int> runExport(const Query& query, const std::string& format, const std::string& part);
/// The query is about the bad run.
Result<int> runDiff(const Query& query, const std::string& goodDump, std::size_t most);
Result<int> runCheck(const Query& query, const std::string& rules);
Result<int> runDap();
Result<int> runWrap(std::vector<std::string> command);
/// Becomes the viewer, which is a program of its own so that `reel` needs no Qt.
Result<int> runView(const Query& query, const ViewOptions& options);

}  // namespace reel::cli
