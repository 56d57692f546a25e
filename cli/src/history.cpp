#include "reel/replay/history.h"

#include "output.h"

namespace reel::cli {

Result<int> runHistory(const Query& query, const std::string& expression) {
  const auto visited = visit(query);
  if (!visited) return failure(visited);
  const replay::Recording& recording = *visited->recording;
  const auto object = objectOf(query, visited->state, expression);
  if (!object) return failure(object);
  Rows rows(query, "writes");
  const auto done = replay::history(
      visited->state, query.frame, *object, {query.condition, visited->from, visited->to},
      [&](const replay::Write& write) {
        if (!query.json) {
          return rows.addText(fmt::format(
              "{}  {}  {}", momentText(recording, write.moment, write.thread),
              write.location.source != nullptr ? placeText(recording, write.location) : "(initial)", write.value.text));
        }
        Json row = toJson(recording, write.moment, write.thread);
        row.update(toJson(write.location));
        row.update(Json{{"value", write.value.text}, {"certainty", nameOf(write.value.certainty)}});
        return rows.add(row);
      });
  if (!done) return failure(done);
  return rows.finish();
}

}  // namespace reel::cli
