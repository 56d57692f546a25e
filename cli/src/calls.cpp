#include "reel/replay/calls.h"

#include "output.h"

namespace reel::cli {

Result<int> runCalls(const Query& query, const CallFilter& filter) {
  const auto slowerThanNs = filter.slowerThan.empty() ? 0 : replay::durationNsIn(filter.slowerThan);
  if (!slowerThanNs || *slowerThanNs < 0) return badInput("'{}' is no duration such as 2.5ms", filter.slowerThan);
  const auto opened = open(query);
  if (!opened) return failure(opened);
  const auto page =
      replay::listCalls(*opened->recording, {opened->from, opened->to, query.thread, filter.levels, filter.function,
                                             static_cast<std::uint64_t>(*slowerThanNs), query.limit});
  if (!page) return failure(page);
  Rows rows(query, "calls");
  const std::size_t width = page->calls.empty() ? 0 : std::to_string(page->calls.back().moment.step).size();
  const bool hasThreads = opened->recording->summary().threads.size() > 1;
  for (const replay::CallNode& call : page->calls) {
    if (query.json) {
      Json row = toJson(*opened->recording, call.moment, call.thread);
      row.update(Json{{"depth", call.depth},
                      {"call", call.text},
                      {"recorded", !call.isUnrecorded},
                      {"returned", call.hasReturned},
                      {"result", call.result.empty() ? Json() : Json(call.result)},
                      {"duration_ns", call.durationNs},
                      {"end_step", call.end.step}});
      rows.add(row);
    } else {
      rows.addText(fmt::format("@{:<{}} {:>7}{}  {:{}}{}{}{}{}", call.moment.step, width,
                               replay::formatDuration(call.durationNs),
                               hasThreads ? fmt::format("  thread {}", call.thread) : "", "", 2 * call.depth, call.text,
                               call.result.empty() ? "" : " = " + call.result,
                               call.isUnrecorded ? "  [unrecorded]" : "", call.hasReturned ? "" : "  [no return]"));
    }
  }
  if (page->next && !query.json) note(fmt::format("there are more: --from @{}", page->next->step));
  return rows.finish({{"next", page->next ? Json(page->next->step) : Json()}});
}

}  // namespace reel::cli
