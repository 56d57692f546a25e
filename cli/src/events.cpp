#include "output.h"
#include "reel/replay/named_events.h"

namespace reel::cli {

Result<int> runEvents(const Query& query, const std::string& pattern) {
  const auto opened = open(query);
  if (!opened) return failure(opened);
  Json list = Json::array();
  for (const replay::NamedEvent& event :
       replay::namedEvents(*opened->recording, pattern.empty() ? "*" : pattern, query.limit)) {
    if (query.json) {
      list.push_back({{"step", event.moment.step},
                      {"time_ns", event.timeNs},
                      {"thread", event.thread},
                      {"name", event.name},
                      {"value", event.value}});
    } else {
      fmt::print("@{}  {}  thread {}  {} = {}\n", event.moment.step, replay::formatTime(event.timeNs), event.thread,
                 printable(event.name), event.value);
    }
  }
  if (query.json) printJson({{"events", list}});
  return kDone;
}

}  // namespace reel::cli
