#include "reel/replay/verify.h"

#include "output.h"

namespace reel::cli {

Result<int> runVerify(const Query& query) {
  const auto opened = open(query);
  if (!opened) return failure(opened);
  const replay::Recording& recording = *opened->recording;
  replay::Verdict verdict = replay::verify(recording);
  hideProgress();
  verdict.misses.resize(std::min(verdict.misses.size(), query.limit));
  const std::size_t gaps = recording.summary().gaps.size();
  if (query.json) {
    Json json{{"reads", verdict.reads}, {"exact", verdict.exact},     {"marked", verdict.marked},
              {"wrong", verdict.wrong}, {"derived", verdict.derived}, {"gaps", gaps},
              {"misses", Json::array()}};
    for (const replay::Miss& miss : verdict.misses) {
      json["misses"]
          .emplace_back(toJson(miss.location))
          .update(Json{
              {"wrong", miss.wrong}, {"marked", miss.marked}, {"step", miss.first.step}, {"example", miss.example}});
    }
    printJson(json);
  } else {
    const double share =
        verdict.reads == 0 ? 1 : static_cast<double>(verdict.exact) / static_cast<double>(verdict.reads);
    fmt::print("reads    {}\nexact    {} ({:.4f}%)\nmarked   {}\nwrong    {}\n", verdict.reads, verdict.exact,
               100 * share, verdict.marked, verdict.wrong);
    if (verdict.derived != 0) fmt::print("derived  {} values and branches compared\n", verdict.derived);
    if (gaps != 0) fmt::print("gaps     {}, which could not be checked\n", gaps);
    for (const replay::Miss& miss : verdict.misses) {
      fmt::print("{}: {} wrong, {} marked; at @{}: {}\n", placeText(recording, miss.location), miss.wrong, miss.marked,
                 miss.first.step, miss.example);
    }
  }
  return verdict.wrong == 0 ? kDone : kAnswerIsNo;
}

}  // namespace reel::cli
