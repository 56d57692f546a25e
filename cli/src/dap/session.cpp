#include "dap/session.h"

namespace reel::cli::dap {

using replay::Direction;
using replay::Stride;

Result<int> Session::serve() {
  for (;;) {
    const auto request = channel_.take();
    if (!request) return failure(request);
    if (!*request) return kDone;
    const std::string command = (**request)["command"];
    Answer answer;
    try {
      answer = dispatch(command, (*request)->value("arguments", Json::object()));
    } catch (const Json::exception& error) {
      answer = badInput("{} has wrong arguments: {}", printable(command), error.what());
    } catch (const replay::Cancelled&) {
      answer = noAnswer("cancelled");
    }
    channel_.respond(**request, answer);
    if (command == "disconnect") return kDone;
    if (const auto next = std::exchange(afterResponse_, nullptr)) next();
  }
}

Session::Answer Session::dispatch(const std::string& command, const Json& arguments) {
  static const std::map<std::string_view, Answer (Session::*)(const Json&)> kQuestions{
      {"configurationDone", &Session::configurationDone},
      {"dataBreakpointInfo", &Session::dataBreakpointInfo},
      {"evaluate", &Session::evaluate},
      {"scopes", &Session::scopes},
      {"setBreakpoints", &Session::setBreakpoints},
      {"setDataBreakpoints", &Session::setDataBreakpoints},
      {"setExceptionBreakpoints", &Session::setExceptionBreakpoints},
      {"setFunctionBreakpoints", &Session::setFunctionBreakpoints},
      {"source", &Session::source},
      {"stackTrace", &Session::stackTrace},
      {"threads", &Session::threads},
      {"variables", &Session::variables}};
  static const std::map<std::string_view, std::pair<std::optional<Stride>, Direction>> kMoves{
      {"continue", {std::nullopt, Direction::Forward}}, {"reverseContinue", {std::nullopt, Direction::Backward}},
      {"next", {Stride::Over, Direction::Forward}},     {"stepBack", {Stride::Over, Direction::Backward}},
      {"stepIn", {Stride::Into, Direction::Forward}},   {"stepOut", {Stride::Out, Direction::Forward}}};
  if (command == "initialize") return initialize(arguments);
  if (command == "launch" || command == "attach") return launch(arguments);
  if (command == "pause" || command == "disconnect") return Json::object();
  if (!kQuestions.contains(command) && !kMoves.contains(command))
    return badInput("a recording does not take '{}'", printable(command));
  if (!recording_) return badInput("no dump is open");
  if (kMoves.contains(command)) return move(arguments, kMoves.at(command).first, kMoves.at(command).second);
  return (this->*kQuestions.at(command))(arguments);
}

Session::Answer Session::initialize(const Json& arguments) {
  firstLine_ = arguments.value("linesStartAt1", true) ? 1 : 0;
  Json capabilities{
      {"exceptionBreakpointFilters", Json::array({{{"filter", "thrown"}, {"label", "Thrown exceptions"}},
                                                  {{"filter", "uncaught"}, {"label", "Uncaught exceptions"}}})}};
  for (const char* feature :
       {"ConfigurationDoneRequest", "ConditionalBreakpoints", "DataBreakpoints", "DelayedStackTraceLoading",
        "EvaluateForHovers", "FunctionBreakpoints", "LogPoints", "StepBack"})
    capabilities[std::string("supports") + feature] = true;
  return capabilities;
}

Session::Answer Session::launch(const Json& arguments) {
  if (recording_) return badInput("a dump is open already");
  Query query{.dump = arguments.value("dump", ""), .at = arguments.value("at", "")};
  if (query.dump.empty()) return badInput(R"(the configuration needs a "dump")");
  if (arguments.contains("pid")) query.pid = arguments["pid"].get<std::uint32_t>();
  for (const Json& place : arguments.value("symbols", Json::array()))
    query.symbols.emplace_back(place.get<std::string>());
  auto opened = open(query);
  if (!opened) return failure(opened);
  recording_ = std::move(opened->recording);
  recording_->setWatcher([this](std::optional<double>) { return !channel_.isInterrupted(); });
  sources_.emplace(*recording_);
  moment_ = opened->moment;
  afterResponse_ = [this] { channel_.tell("initialized"); };
  return Json::object();
}

Session::Answer Session::configurationDone(const Json& /*arguments*/) {
  afterResponse_ = [this] { arrive(moment_, "entry"); };
  return Json::object();
}

Session::Answer Session::source(const Json& arguments) {
  return sources_->find(arguments).transform(
      [](const replay::Source* found) { return Json{{"content", found->text}}; });
}

}  // namespace reel::cli::dap

reel::Result<int> reel::cli::runDap() { return dap::Session().serve(); }
