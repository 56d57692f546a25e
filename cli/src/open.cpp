#include "open.h"

#include "output.h"

namespace reel::cli {
namespace {

Result<Opened> open(const Query& query, bool onlyEnd) {
  const auto report = [](double share) { return showProgress("indexing", share), true; };
  auto recording = replay::Recording::open(query.dump, {query.pid, report, query.symbols, onlyEnd});
  hideProgress();
  if (!recording) return failure(recording);
  (*recording)->setWatcher([](std::optional<double> share) {
    return !share || (showProgress("searching", *share), true);
  });
  const auto resolve = [&](const std::string& where, replay::Moment usual) {
    return where.empty() ? usual : replay::resolveMoment(**recording, where);
  };
  const std::array moments{resolve(query.at, replay::defaultMoment(**recording)), resolve(query.from, {}),
                           resolve(query.to, (*recording)->end())};
  for (const auto& moment : moments) {
    if (!moment) return failure(moment);
  }
  return Opened{std::move(*recording), *moments[0], *moments[1], *moments[2]};
}

Result<Visited> visit(const Query& query, Result<Opened> opened) {
  if (!opened) return failure(opened);
  auto state = replay::State::at(*opened->recording, opened->moment, query.thread);
  if (!state) return failure(state);
  if (query.frame != 0 && (query.frame >= state->depth() || query.frame >= state->frames(query.frame + 1).size()))
    return noAnswer("there is no frame {}: the recording has {} here", query.frame, state->frames().size());
  return Visited{std::move(*opened), std::move(*state)};
}

}  // namespace

Result<Opened> open(const Query& query) { return open(query, false); }

Result<Visited> visit(const Query& query, const IsExact& isExact) {
  if (isExact && !query.json && (query.at.empty() || query.at == "end" || query.at == "crash")) {
    auto end = visit(query, open(query, true));
    if (end && end->moment == end->recording->end() && isExact(end->state)) return end;
  }
  return visit(query, open(query));
}

Result<replay::Value> objectOf(const Query& query, const replay::State& state, const std::string& expression) {
  return state.evaluate(expression, query.frame).transform_error([&](Error error) {
    return Error{error.kind, fmt::format("{}: {}", printable(expression), error.message)};
  });
}

}  // namespace reel::cli
