#include "output.h"
#include "reel/replay/output.h"

namespace reel::cli {

Result<int> runOutput(const Query& query, const std::string& text) {
  const auto opened = open(query);
  if (!opened) return failure(opened);
  const replay::Recording& recording = *opened->recording;
  Rows rows(query, "output");
  replay::forEachOutputLine(recording, opened->from, [&](const replay::OutputLine& line) {
    if (line.moment > opened->to) return false;
    if (line.text.find(text) == std::string::npos) return true;
    if (!query.json) {
      return rows.addText(fmt::format("{}  {}  {}  {}", momentText(recording, line.moment, line.thread),
                                      placeText(recording, line.location), line.isError ? "stderr" : "stdout",
                                      line.isRedacted ? "<redacted>" : printableLine(line.text)));
    }
    Json row = toJson(recording, line.moment, line.thread);
    row.update(toJson(line.location));
    row.update(
        Json{{"stream", line.isError ? "stderr" : "stdout"}, {"text", line.isRedacted ? Json() : Json(line.text)}});
    return rows.add(row);
  });
  return rows.finish();
}

}  // namespace reel::cli
