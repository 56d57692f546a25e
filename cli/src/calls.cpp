#include "reel/replay/calls.h"

#include "output.h"

namespace reel::cli {

Result<int> runCalls(const Query& query) {
  const auto opened = open(query);
  if (!opened) return failure(opened);
  const auto calls =
      replay::callsFrom(*opened->recording, query.at.empty() ? replay::Moment{0} : opened->moment, query.limit);
  Json list = Json::array();
  const std::size_t width = calls.empty() ? 0 : std::to_string(calls.back().moment.step).size();
  for (const replay::CallNode& call : calls) {
    if (query.json) {
      list.push_back({{"step", call.moment.step},
                      {"depth", call.depth},
                      {"call", call.text},
                      {"recorded", !call.isUnrecorded},
                      {"returned", call.hasReturned},
                      {"result", call.result.empty() ? Json() : Json(call.result)}});
    } else {
      fmt::print("@{:<{}} {:{}}{}{}{}{}\n", call.moment.step, width, "", 2 * call.depth, call.text,
                 call.result.empty() ? "" : " = " + call.result, call.isUnrecorded ? "  [unrecorded]" : "",
                 call.hasReturned ? "" : "  [no return]");
    }
  }
  if (query.json) printJson({{"calls", list}});
  return kDone;
}

}  // namespace reel::cli
