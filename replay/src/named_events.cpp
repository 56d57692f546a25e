#include "reel/replay/named_events.h"

#include <fnmatch.h>

#include <cstring>

#include "engine.h"

namespace reel::replay {
namespace {

using Kind = format::EventRecord::Kind;

template <class Number>
std::string numberIn(std::string_view bytes) {
  Number number{};
  bytes.copy(reinterpret_cast<char*>(&number), sizeof number);
  return fmt::to_string(number);
}

std::string valueText(Kind kind, std::string_view bytes) {
  switch (kind) {
    case Kind::Integer: return numberIn<std::int64_t>(bytes);
    case Kind::Real: return numberIn<double>(bytes);
    case Kind::Text: return fmt::format("{:?}", bytes);
    case Kind::Hidden: return "<redacted>";
    default: return "nullptr";
  }
}

}  // namespace

std::vector<NamedEvent> namedEvents(const Recording& recording, const std::string& pattern, std::size_t most) {
  Index& index = *recording.engine().index;
  std::vector<NamedEvent> events;
  for (const Segment& segment : index.segments()) {
    if (segment.chunk == kNoChunk || !index.summaries()[segment.chunk].hasNamedEvents) continue;
    const auto chunk = index.decoded(segment.chunk);
    for (Tick tick = segment.tick; const Event& event : eventsOf(segment, *chunk)) {
      ++tick;
      if (event.kind != EventKind::Named) continue;
      format::EventRecord record;
      std::memcpy(&record, reinterpret_cast<const char*>(event.data), sizeof record);
      const char* name = reinterpret_cast<const char*>(event.data) + sizeof record;
      NamedEvent found{.timeNs = segment.startNs - std::min(segment.startNs, recording.summary().startNs),
                       .thread = segment.thread,
                       .name = {name, record.nameSize},
                       .value = valueText(record.kind, {name + record.nameSize, record.valueSize})};
      if (fnmatch(pattern.c_str(), found.name.c_str(), 0) != 0) continue;
      if (events.size() == most) return events;
      found.moment = index.momentAt(tick - 1);
      events.push_back(std::move(found));
    }
  }
  return events;
}

}  // namespace reel::replay
