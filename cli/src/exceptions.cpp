#include "reel/replay/exceptions.h"

#include "output.h"

namespace reel::cli {

Result<int> runExceptions(const Query& query, const std::string& type) {
  const auto opened = open(query);
  if (!opened) return failure(opened);
  const replay::Recording& recording = *opened->recording;
  Rows rows(query, "exceptions");
  for (const replay::Exception& exception :
       replay::listExceptions(recording, {opened->from, opened->to, type, query.rows})) {
    const auto& caught = exception.caught;
    if (query.json) {
      Json row = toJson(recording, exception.moment, exception.thread);
      row.update(toJson(exception.location));
      row.update(Json{{"type", exception.type},
                      {"message", exception.message},
                      {"rethrown", exception.isRethrown},
                      {"catch", Json()}});
      if (caught)
        (row["catch"] = toJson(caught->location))
            .update(Json{{"step", caught->moment.step}, {"in_library", caught->isInLibrary}});
      rows.add(row);
      continue;
    }
    rows.addText(
        fmt::format("{}  {}  {}{}{}{}  {}", momentText(recording, exception.moment, exception.thread),
                    placeText(recording, exception.location), exception.isRethrown ? "again " : "",
                    printable(exception.type), exception.message.empty() ? "" : " ", exception.message,
                    !caught ? "[never caught]"
                            : fmt::format("[caught {} @{} {}]", caught->isInLibrary ? "by library code under" : "at",
                                          caught->moment.step, placeText(recording, caught->location))));
  }
  return rows.finish();
}

}  // namespace reel::cli
