#include "output.h"

namespace reel::cli {
namespace {

using replay::Origin;

constexpr std::array kRoles{"value", "index", "condition", "caller"};

Json treeToJson(const replay::Recording& recording, const Origin& origin) {
  Json json{{"role", kRoles[static_cast<std::size_t>(origin.role)]}, {"name", origin.name}, {"value", origin.value}};
  if (origin.moment) json.update(toJson(recording, *origin.moment, origin.thread));
  if (origin.location.source != nullptr) json.update(toJson(origin.location));
  json.update(Json{{"note", origin.note}, {"cut_off", origin.isCutOff}, {"inputs", Json::array()}});
  for (const Origin& input : origin.inputs) json["inputs"].push_back(treeToJson(recording, input));
  return json;
}

void printTree(const replay::Recording& recording, const Origin& origin, const std::string& head,
               const std::string& indent) {
  constexpr std::array kPrefixes{"", "index ", "under the condition", "in the call"};
  constexpr std::size_t kLongestSource = 72;
  std::string row = kPrefixes[static_cast<std::size_t>(origin.role)] + printableLine(origin.name);
  if (!origin.value.empty()) row += " = " + origin.value;
  if (origin.moment) row += fmt::format("{}@{}", row.empty() ? "" : "  ", origin.moment->step);
  if (origin.moment && recording.summary().threads.size() > 1) row += fmt::format(" thread {}", origin.thread);
  if (const std::string_view text = origin.location.text(); origin.location.source != nullptr) {
    const std::size_t end =
        text.size() <= kLongestSource ? text.size() : std::min(text.find(' ', kLongestSource), text.size());
    row += fmt::format(" {}  {}{}", placeText(recording, origin.location), printableLine(text.substr(0, end)),
                       end < text.size() ? " ..." : "");
  }
  if (!origin.note.empty()) row += fmt::format("  [{}]", printableLine(origin.note));
  fmt::print("{}{}{}\n", head, row, origin.isCutOff ? "  [and more]" : "");
  for (const Origin& input : origin.inputs) {
    const bool isLast = &input == &origin.inputs.back();
    printTree(recording, input, indent + (isLast ? "`- " : "|- "), indent + (isLast ? "   " : "|  "));
  }
}

}  // namespace

Result<int> runWhy(const Query& query, const std::string& expression, replay::TrailLimits limits) {
  const auto visited = visit(query);
  if (!visited) return failure(visited);
  const replay::State& state = visited->state;
  const auto origin = expression.empty()
                          ? replay::whyHere(state, query.frame, limits)
                          : objectOf(query, state, expression).and_then([&](const replay::Value& object) {
                              return replay::whyValue(state, query.frame, {expression, object}, limits);
                            });
  if (!origin) return failure(origin);
  hideProgress();
  query.json ? printJson(treeToJson(*visited->recording, *origin)) : printTree(*visited->recording, *origin, "", "");
  return kDone;
}

}  // namespace reel::cli
