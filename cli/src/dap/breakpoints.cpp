#include "dap/session.h"

namespace reel::cli::dap {
namespace {

/// The parts of "n is {n}": texts, with an expression between each two.
struct Message {
  explicit Message(std::string_view rest) {
    for (std::size_t open = 0, close = 0; (close = rest.find('}', open = rest.find('{'))) != std::string_view::npos;
         rest.remove_prefix(close + 1)) {
      texts.emplace_back(rest.substr(0, open));
      expressions.emplace_back(rest.substr(open + 1, close - open - 1));
    }
    texts.emplace_back(rest);
  }
  [[nodiscard]] std::string with(const std::vector<replay::Shown>& values) const {
    std::string text = texts.front();
    for (std::size_t i = 0; i < values.size(); ++i) text += values[i].text + texts[i + 1];
    return text;
  }

  std::vector<std::string> texts;
  std::vector<std::string> expressions;
};

}  // namespace

Json Session::replaceBreakpoints(const std::string& group, const Json& asked,
                                 const std::function<Result<Breakpoint>(const Json&)>& make) {
  std::vector<Breakpoint> made;
  Json answers = Json::array();
  for (const Json& one : asked) {
    auto breakpoint = make(one);
    answers.push_back({{"id", ++lastId_}, {"verified", breakpoint.has_value()}});
    if (one.contains("line")) answers.back()["line"] = one["line"];
    if (breakpoint) made.emplace_back(std::move(*breakpoint)).id = lastId_;
    if (!breakpoint) answers.back()["message"] = breakpoint.error().message;
  }
  breakpoints_[group] = std::move(made);
  return {{"breakpoints", answers}};
}

Result<Session::Breakpoint> Session::breakpointAt(Result<replay::Hits> hits, const char* reason, const Json& asked) {
  if (!hits) return failure(hits);
  const Message message(asked.value("logMessage", ""));
  const replay::LogOptions options{asked.value("condition", ""), message.expressions};
  // A mistake in an expression shows at the first hit.
  const auto tried = replay::logHits(*recording_, *hits, {options.condition, options.expressions, {}, hits->at(0)},
                                     [](const replay::LoggedHit&) { return true; });
  if (!tried) return failure(tried);
  if (asked.value("logMessage", "").empty())
    return Breakpoint{.reason = reason, .stop = stopAtHits(*recording_, std::move(*hits), options.condition)};
  return Breakpoint{.log = [this, hits = std::move(*hits), message, options](Passage passage) {
    const auto done = replay::logHits(
        *recording_, hits, {options.condition, options.expressions, passage.first(), passage.last()},
        [&](const replay::LoggedHit& hit) { return print(hit.moment, "console", message.with(hit.values)); });
    if (!done) print(passage.to, "console", done.error().message);
  }};
}

Session::Answer Session::setBreakpoints(const Json& arguments) {
  const Json& file = arguments.at("source");
  const auto source = sources_->find(file);
  const std::string group = fmt::format("lines {} {}", file.value("path", ""), file.value("sourceReference", 0));
  return replaceBreakpoints(group, arguments.value("breakpoints", Json::array()), [&](const Json& asked) {
    const auto hits = source.and_then([&](const replay::Source* found) -> Result<replay::Hits> {
      auto all = replay::Hits::ofLine(*recording_, *found, asked.at("line").get<std::uint32_t>() + 1 - firstLine_);
      if (all.count() == 0) return noAnswer("the recording has no hit of this line");
      return all;
    });
    return breakpointAt(hits, "breakpoint", asked);
  });
}

Session::Answer Session::setFunctionBreakpoints(const Json& arguments) {
  return replaceBreakpoints("functions", arguments.at("breakpoints"), [this](const Json& asked) {
    return breakpointAt(replay::hitsOf(*recording_, asked.at("name").get<std::string>()), "function breakpoint", asked);
  });
}

Session::Answer Session::setExceptionBreakpoints(const Json& arguments) {
  return replaceBreakpoints("exceptions", arguments.at("filters"), [this](const Json& filter) {
    return Breakpoint{.reason = "exception", .stop = stopAtThrows(*recording_, filter == "uncaught")};
  });
}

Session::Answer Session::dataBreakpointInfo(const Json& arguments) {
  const std::string name = arguments.at("name");
  const bool isChild = arguments.value("variablesReference", 0) != 0;
  const auto parent = handleIn(arguments, isChild ? "variablesReference" : "frameId");
  if (!parent) return failure(parent);
  const replay::State& state = *parent->state;
  Result<replay::Value> value = noAnswer("there is no '{}'", printable(name));
  if (!parent->value) value = state.evaluate(name, parent->frame);
  // An element may be far down its list.
  const std::uint64_t first = name.starts_with('[') && parent->value && isIndexed(state, *parent->value)
                                  ? std::strtoull(name.c_str() + 1, nullptr, 10)
                                  : 0;
  for (const replay::NamedValue& child :
       isChild ? childrenOf(*parent, first, SIZE_MAX) : std::vector<replay::NamedValue>()) {
    if (child.name == name) value = child.value;
  }
  if (value && !value->address && value->variable == nullptr) value = noAnswer("it is no object");
  if (!value) return Json{{"dataId", nullptr}, {"description", value.error().message}};
  const auto frames = state.frames(parent->frame + 1);
  watched_.push_back(
      {*value, state.thread(), state.depth() - parent->frame, frames.empty() ? "" : frames.back().location.function});
  return Json{
      {"dataId", std::to_string(watched_.size() - 1)}, {"description", name}, {"accessTypes", {"write", "read"}}};
}

Session::Answer Session::setDataBreakpoints(const Json& arguments) {
  return replaceBreakpoints("data", arguments.at("breakpoints"), [this](const Json& asked) -> Result<Breakpoint> {
    const std::size_t number = std::strtoull(asked.at("dataId").get<std::string>().c_str(), nullptr, 10);
    if (number >= watched_.size()) return badInput("this object is from another session");
    if (!asked.value("condition", "").empty())
      return badInput("a data breakpoint takes no condition; `reel history --if` does");
    const replay::Use use = asked.value("accessType", "write") == "read" ? replay::Use::Read : replay::Use::Write;
    return Breakpoint{.reason = "data breakpoint", .stop = stopAtUses(*recording_, watched_[number], use)};
  });
}

}  // namespace reel::cli::dap
