#include "output.h"

namespace reel::cli {
namespace {

bool isWhole(const replay::State& state, std::size_t limit) {
  const std::size_t count = state.frames(limit).size();
  for (std::size_t frame = 0; frame < count; ++frame) {
    for (const replay::NamedValue& argument : state.arguments(frame)) {
      if (state.show(argument.value, replay::kScalarsPerArgument).certainty != replay::Certainty::Exact) return false;
    }
  }
  return count != 0 && count == std::min(limit, state.depth());
}

}  // namespace

Json toJson(const replay::Recording& recording, const replay::State& state, const std::vector<replay::Frame>& frames) {
  Json json = toJson(recording, state.moment(), state.thread());
  json["depth"] = state.depth();
  json["calling"] = state.unrecordedCallee().empty() ? Json() : Json(state.unrecordedCallee());
  json["frames"] = Json::array();
  for (std::size_t i = 0; i < frames.size(); ++i) {
    Json& frame = json["frames"].emplace_back(toJson(frames[i].location));
    frame["signal_handler"] = frames[i].isSignalHandler;
    frame["arguments"] = Json::object();
    for (const replay::NamedValue& argument : state.arguments(i))
      frame["arguments"][argument.name] = state.show(argument.value).text;
  }
  return json;
}

void printFrames(const replay::Recording& recording, const replay::State& state, std::size_t most,
                 std::string_view indent) {
  const std::vector<replay::Frame> frames = state.frames(most);
  for (std::size_t i = 0; i < frames.size(); ++i) {
    const std::string callee = i == 0 ? state.unrecordedCallee() : "";
    fmt::print("{}#{} {} at {}{}{}\n", indent, i, state.callText(i), placeText(recording, frames[i].location),
               callee.empty() ? "" : ", calling " + callee, frames[i].isSignalHandler ? ", called by a signal" : "");
  }
  if (const std::size_t rest = state.depth() - frames.size(); rest != 0) {
    fmt::print("{}and {} outer frames, {}\n", indent, rest,
               frames.size() == most ? "which --limit shows" : "which are before a gap");
  }
}

Result<int> runStack(const Query& query) {
  const auto visited = visit(query, [&](const replay::State& state) { return isWhole(state, query.limit); });
  if (!visited) return failure(visited);
  const replay::Recording& recording = *visited->recording;
  const replay::State* state = &visited->state;
  if (state->depth() == 0)
    return noAnswer("thread {} is in no recorded function at @{}", state->thread(), state->moment().step);
  query.json ? printJson(toJson(recording, *state, state->frames(query.limit)))
             : printFrames(recording, *state, query.limit);
  return kDone;
}

}  // namespace reel::cli
