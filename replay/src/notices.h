#pragma once

#include <functional>

#include "trail/walker.h"

namespace reel::replay {

/// A named event, an exception or a piece of output, in its place.
struct PlacedNotice : Notice {
  const Segment& segment;
  const Event& event;
  std::uint32_t index = 0;  // of the event in its chunk

  [[nodiscard]] Tick tick() const { return segment.tick + index - segment.firstEvent; }
  /// The step of the frame that was running, or else the thread's last before it.
  [[nodiscard]] Moment moment(Engine& engine) const {
    Walker walker(engine);
    const Walker::Found owner = walker.ownerOf(segment.chunk, index);
    return owner.kind != Walker::Found::Kind::Lost ? walker.momentOf(owner.spot) : engine.index->momentAt(tick());
  }
};

inline constexpr std::uint32_t kNamedNotices = bitOf(Notice::Kind::Output) - 1;
inline constexpr std::uint32_t kExceptionNotices =
    bitOf(Notice::Kind::Throw) | bitOf(Notice::Kind::Rethrow) | bitOf(Notice::Kind::Catch);

/// As values print.
std::string valueOfNamedEvent(const Notice& notice);
/// The type of a throw or catch.
std::string typeOfException(const Notice& notice);

/// Visits those whose kinds have a bit in `kinds`, in order from a moment on, as long as `visit` returns true.
inline void forEachNotice(Index& index, std::uint32_t kinds, Moment from,
                          const std::function<bool(const PlacedNotice&)>& visit) {
  const Instant start =
      from.step == 0 ? Instant() : index.instantAt({std::min(from.step, index.timeline().stepCount())});
  index.sweep(index.chunksWhere([&](const ChunkSummary& summary) { return (summary.notices & kinds) != 0; }),
              start.segment, [&](const Segment& segment, const DecodedChunk& chunk) {
                for (const Event& event : eventsOf(segment, chunk)) {
                  if (event.kind != EventKind::Named) continue;
                  const PlacedNotice notice{Notice(event), segment, event,
                                            static_cast<std::uint32_t>(&event - chunk.events.begin())};
                  if ((bitOf(notice.kind) & kinds) != 0 && notice.tick() >= start.tick && !visit(notice)) return false;
                }
                return true;
              });
}

}  // namespace reel::replay
