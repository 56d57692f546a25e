#include "dap/session.h"

namespace reel::cli::dap {
namespace {

constexpr std::size_t kScalarsPerRow = 16;
constexpr std::uint64_t kMostRows = 1000;  // in one answer

}  // namespace

Result<const replay::State*> Session::stateOf(std::uint32_t thread) {
  if (!states_.contains(thread)) {
    auto state = replay::State::at(*recording_, moment_, thread);
    if (!state) return failure(state);
    states_.emplace(thread, std::move(*state));
  }
  return &states_.at(thread);
}

Result<Session::Handle> Session::handleIn(const Json& arguments, const char* member) {
  const std::size_t number = arguments.value(member, 0U);
  if (number == 0) return stateOf(0).transform([](const replay::State* state) { return Handle{state}; });
  if (number > handles_.size()) return badInput("{} {} is not of this moment", member, number);
  return handles_[number - 1];
}

Session::Answer Session::threads(const Json& /*arguments*/) {
  Json all = Json::array();
  for (const replay::ThreadSummary& thread : recording_->summary().threads)
    all.push_back({{"id", thread.number}, {"name", fmt::format("{} {}", thread.number, printable(thread.name))}});
  return Json{{"threads", all}};
}

Session::Answer Session::stackTrace(const Json& arguments) {
  const auto state = stateOf(arguments.at("threadId"));
  if (!state) return failure(state);
  const std::size_t first = arguments.value("startFrame", 0U);
  const std::uint64_t wanted = arguments.value("levels", 0U);
  const auto frames = (*state)->frames(first + (wanted != 0 ? std::min(wanted, kMostRows) : kMostRows));
  Json all = Json::array();
  for (std::size_t i = first; i < frames.size(); ++i) {
    const replay::Location& place = frames[i].location;
    all.push_back({{"id", add({*state, i})},
                   {"name", printableLine(place.function)},
                   {"source", sources_->describe(*place.source)},
                   {"line", place.line - 1 + firstLine_},
                   {"column", 0}});
  }
  return Json{{"stackFrames", all}, {"totalFrames", (*state)->depth()}};
}

Session::Answer Session::scopes(const Json& arguments) {
  return handleIn(arguments, "frameId").transform([this](const Handle& frame) {
    return Json{{"scopes", Json::array({{{"name", "Locals"},
                                         {"presentationHint", "locals"},
                                         {"variablesReference", add(frame)},
                                         {"expensive", false}},
                                        {{"name", "Globals"},
                                         {"variablesReference", add({frame.state, frame.frame, true})},
                                         {"expensive", true}}})}};
  });
}

std::vector<replay::NamedValue> Session::childrenOf(const Handle& handle, std::uint64_t first, std::uint64_t most) {
  const replay::State& state = *handle.state;
  const auto scope = handle.value       ? std::vector<replay::NamedValue>()
                     : handle.isGlobals ? state.globals(handle.frame)
                                        : state.locals(handle.frame);
  const std::uint64_t count = handle.value ? state.childCount(*handle.value) : scope.size();
  std::vector<replay::NamedValue> children;
  for (std::uint64_t i = first; i < count && children.size() < std::min(most, kMostRows); ++i)
    children.push_back(handle.value ? state.child(*handle.value, i) : scope[i]);
  return children;
}

bool Session::isIndexed(const replay::State& state, const replay::Value& value) {
  const std::uint64_t count = state.childCount(value);
  return count != 0 && state.child(value, 0).name == "[0]" && (count == 1 || state.child(value, 1).name == "[1]");
}

Json Session::describe(const Handle& parent, const replay::Value& value, const char* textMember) {
  const replay::State& state = *parent.state;
  const replay::Shown shown = state.show(value, kScalarsPerRow);
  const std::uint64_t count = state.childCount(value);
  Json described{{textMember, shown.text},
                 {"type", shown.type},
                 {"variablesReference", count != 0 ? add({&state, parent.frame, false, value}) : 0}};
  // A client asks for these a page at a time.
  if (count > kScalarsPerRow) described["indexedVariables"] = std::min<std::uint64_t>(count, INT32_MAX);
  return described;
}

Session::Answer Session::variables(const Json& arguments) {
  const auto parent = handleIn(arguments, "variablesReference");
  if (!parent) return failure(parent);
  const bool isPaged = parent->value && parent->state->childCount(*parent->value) > kScalarsPerRow;
  const std::uint64_t wanted = arguments.value("count", 0U);
  Json all = Json::array();
  if (arguments.value("filter", "") == (isPaged ? "named" : "indexed")) return Json{{"variables", all}};
  for (const replay::NamedValue& child :
       childrenOf(*parent, arguments.value("start", 0U), wanted != 0 ? wanted : kMostRows)) {
    all.push_back(describe(*parent, child.value, "value"));
    all.back()["name"] = child.name.empty() ? "(anonymous)" : child.name;
  }
  return Json{{"variables", all}};
}

Session::Answer Session::evaluate(const Json& arguments) {
  return handleIn(arguments, "frameId").and_then([&](const Handle& frame) {
    return frame.state->evaluate(arguments.at("expression").get<std::string>(), frame.frame)
        .transform([&](const replay::Value& value) { return describe(frame, value, "result"); });
  });
}

}  // namespace reel::cli::dap
