// Each command is a function from its options to an exit status.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "reel/format/result.h"
#include "reel/recorder/record.h"

namespace reel::cli {

inline constexpr int kDone = 0;
inline constexpr int kAnswerIsNo = static_cast<int>(Error::Kind::NoAnswer);
inline constexpr int kBadInput = static_cast<int>(Error::Kind::BadInput);

/// What all questions about a dump have in common.
struct Query {
  std::string dump;
  std::optional<std::uint32_t> pid;
  bool json = false;
  std::string at;  // empty for the crash, or else the start
  std::uint32_t thread = 0;
  std::size_t limit = 200;
};

Result<int> runRecord(recorder::RecordOptions options);
Result<int> runInfo(const Query& query);
Result<int> runPrint(const Query& query, std::size_t frame, const std::vector<std::string>& expressions);
Result<int> runStack(const Query& query);
Result<int> runCalls(const Query& query);
Result<int> runVerify(const Query& query);
Result<int> runWrap(std::vector<std::string> command);
/// Becomes the viewer, which is a program of its own so that `reel` needs no Qt.
Result<int> runView(const Query& query, const std::string& screenshot);

}  // namespace reel::cli
