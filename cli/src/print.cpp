#include <algorithm>

#include "output.h"

namespace reel::cli {

using replay::Certainty;
using replay::NamedValue;
using replay::State;

namespace {

std::vector<NamedValue> everythingInScope(const State& state, std::size_t frame) {
  std::vector<NamedValue> values = state.locals(frame);
  for (NamedValue& global : state.globals(frame)) {
    if (std::ranges::count(values, global.name, &NamedValue::name) == 0) values.push_back(std::move(global));
  }
  return values;
}

class Report {
 public:
  Report(const Query& query, const replay::Recording& recording, const State& state)
      : query_(query), recording_(recording), state_(state) {}

  void add(const NamedValue& value, bool showsName) {
    const replay::Shown shown = state_.show(value.value, query_.limit);
    if (query_.json) {
      Json& json = values_.emplace_back(Json{{"expression", value.name},
                                             {"value", shown.text},
                                             {"type", shown.type},
                                             {"certainty", nameOf(shown.certainty)}});
      if (shown.since) (json["since"] = toJson(recording_.locationOf(*shown.since)))["step"] = shown.since->step;
      return;
    }
    hideProgress();
    fmt::print("{}{}\n", showsName ? value.name + " = " : "", shown.text);
    if (!showsName && shown.since && shown.certainty != Certainty::Stale) {
      const replay::Location freed = recording_.locationOf(*shown.since);
      note(fmt::format("{}: freed by {} at {}, in thread {}", value.name, freed.function, placeText(recording_, freed),
                       recording_.threadOf(*shown.since)));
    }
  }

  /// It still takes its line, so that the lines of the others stay theirs.
  void addError(const std::string& expression, const Error& error) {
    status_ = kAnswerIsNo;
    if (query_.json) {
      values_.push_back({{"expression", expression}, {"error", error.message}});
      return;
    }
    fmt::print("<no answer>\n");
    note(fmt::format("{}: {}", expression, error.message));
  }

  int finish() {
    if (query_.json) {
      Json json = toJson(recording_, state_.moment(), state_.thread());
      json["values"] = std::move(values_);
      printJson(json);
    }
    return status_;
  }

 private:
  const Query& query_;
  const replay::Recording& recording_;
  const State& state_;
  Json values_ = Json::array();
  int status_ = kDone;
};

}  // namespace

Result<int> runPrint(const Query& query, const std::vector<std::string>& expressions) {
  const std::size_t frame = query.frame;
  const auto visited = visit(query, [&](const State& state) {
    const auto isExact = [&](const replay::Value& value) {
      return state.show(value, query.limit).certainty == Certainty::Exact;
    };
    if (expressions.empty())
      return state.depth() != 0 && std::ranges::all_of(everythingInScope(state, frame), isExact, &NamedValue::value);
    return state.depth() != 0 && std::ranges::all_of(expressions, [&](const std::string& expression) {
             return state.evaluate(expression, frame).transform(isExact).value_or(false);
           });
  });
  if (!visited) return failure(visited);
  const State* state = &visited->state;
  Report report(query, *visited->recording, *state);
  if (expressions.empty()) {
    for (const NamedValue& value : everythingInScope(*state, frame)) report.add(value, true);
  }
  for (const std::string& expression : expressions) {
    if (const auto value = state->evaluate(expression, frame)) {
      report.add({expression, *value}, false);
    } else {
      report.addError(expression, value.error());
    }
  }
  return report.finish();
}

}  // namespace reel::cli
