#include "reel/replay/named_events.h"

#include <fnmatch.h>

#include "notices.h"

namespace reel::replay {
namespace {

using Kind = format::EventRecord::Kind;

template <class Number>
std::string numberIn(std::string_view bytes) {
  Number number{};
  bytes.copy(reinterpret_cast<char*>(&number), sizeof number);
  return fmt::to_string(number);
}

}  // namespace

std::string valueOfNamedEvent(const Notice& notice) {
  switch (notice.kind) {
    case Kind::Integer: return numberIn<std::int64_t>(notice.value);
    case Kind::Real: return numberIn<double>(notice.value);
    case Kind::Text: return fmt::format("{:?}", notice.value);
    case Kind::Hidden: return "<redacted>";
    default: return "nullptr";
  }
}

std::vector<NamedEvent> namedEvents(const Recording& recording, const std::string& pattern, std::size_t most) {
  Engine& engine = recording.engine();
  std::vector<NamedEvent> events;
  forEachNotice(*engine.index, kNamedNotices, {}, [&](const PlacedNotice& notice) {
    const std::string name(notice.name);
    if (fnmatch(pattern.c_str(), name.c_str(), 0) != 0) return true;
    events.push_back({notice.moment(engine),
                      notice.segment.startNs - std::min(notice.segment.startNs, recording.summary().startNs),
                      notice.segment.thread, name, valueOfNamedEvent(notice)});
    return events.size() < most;
  });
  return events;
}

}  // namespace reel::replay
