#include "reel/replay/output.h"

#include "notices.h"

namespace reel::replay {

void forEachOutputLine(const Recording& recording, Moment from, const std::function<bool(const OutputLine&)>& visit,
                       Moment until) {
  Engine& engine = recording.engine();
  std::array<std::optional<OutputLine>, 2> open;
  bool goesOn = true;
  const Tick last = until < recording.end() ? engine.index->instantAt(until).tick : UINT64_MAX;
  forEachNotice(*engine.index, bitOf(Notice::Kind::Output) | bitOf(Notice::Kind::HiddenOutput), from,
                [&](const PlacedNotice& notice) {
                  if (notice.tick() >= last) return false;
                  const bool isError = notice.name == "2";
                  std::optional<OutputLine>& line = open[isError ? 1 : 0];
                  std::optional<Moment> moment;
                  for (std::string_view rest = notice.value; goesOn && !rest.empty();) {
                    if (!line && !moment) moment = notice.moment(engine);
                    if (!line)
                      line = {moment.value_or(Moment()), notice.segment.thread,
                              engine.program->locationOf(notice.event.site), isError};
                    const std::size_t end = rest.find('\n');
                    line->isRedacted = line->isRedacted || notice.kind == Notice::Kind::HiddenOutput;
                    line->text = line->isRedacted ? "" : std::move(line->text.append(rest.substr(0, end)));
                    if (end == std::string_view::npos) break;
                    goesOn = visit(*line);
                    line.reset();
                    rest.remove_prefix(end + 1);
                  }
                  return goesOn;
                });
  for (const auto& line : open) goesOn = goesOn && (!line || visit(*line));
}

}  // namespace reel::replay
