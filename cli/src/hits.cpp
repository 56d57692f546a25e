#include "output.h"
#include "reel/replay/hit_log.h"

namespace reel::cli {

Result<int> runHits(const Query& query, const std::string& place, const std::vector<std::string>& expressions) {
  const auto opened = open(query);
  if (!opened) return failure(opened);
  const replay::Recording& recording = *opened->recording;
  const auto hits = replay::hitsOf(recording, place);
  if (!hits) return failure(hits);
  Rows rows(query, "hits");
  const auto undecided =
      replay::logHits(recording, *hits, {query.condition, expressions, opened->from, opened->to, query.thread},
                      [&](const replay::LoggedHit& hit) {
                        if (query.json) {
                          Json row = toJson(recording, hit.moment, hit.thread);
                          row["values"] = Json::array();
                          for (const replay::Shown& value : hit.values) row["values"].push_back(value.text);
                          if (!query.condition.empty()) row["condition"] = nameOf(hit.certainty);
                          return rows.add(row);
                        }
                        std::string row = momentText(recording, hit.moment, hit.thread);
                        for (std::size_t i = 0; i < hit.values.size(); ++i)
                          row += fmt::format("  {} = {}", expressions[i], hit.values[i].text);
                        if (hit.certainty != replay::Certainty::Exact)
                          row += fmt::format("  [the condition is {}]", nameOf(hit.certainty));
                        return rows.addText(row);
                      });
  if (!undecided) return failure(undecided);
  if (undecided->count != 0)
    note(fmt::format("the condition has no value at {} of the hits; at @{}, {}", undecided->count,
                     undecided->first.step, undecided->reason));
  return rows.finish({{"total", hits->count()}, {"undecided", undecided->count}});
}

}  // namespace reel::cli
