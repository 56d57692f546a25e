#pragma once

#include <deque>

#include "dap/channel.h"
#include "dap/sources.h"
#include "dap/stops.h"

namespace reel::cli::dap {

/// One client's view of one recording. Each request is a function from its arguments to the body of its response.
class Session {
 public:
  /// Until the client leaves.
  Result<int> serve();

 private:
  using Answer = Result<Json>;

  // session.cpp
  Answer dispatch(const std::string& command, const Json& arguments);
  Answer initialize(const Json& arguments);
  Answer launch(const Json& arguments);
  Answer configurationDone(const Json& arguments);
  Answer source(const Json& arguments);

  // breakpoints.cpp
  struct Breakpoint {
    int id = 0;
    const char* reason = "";
    Stop stop;
    std::function<void(Passage)> log;  // instead of a stop
  };
  Answer setBreakpoints(const Json& arguments);
  Answer setFunctionBreakpoints(const Json& arguments);
  Answer setExceptionBreakpoints(const Json& arguments);
  Answer dataBreakpointInfo(const Json& arguments);
  Answer setDataBreakpoints(const Json& arguments);
  /// `make` turns each that is asked for into a breakpoint.
  Json replaceBreakpoints(const std::string& group, const Json& asked,
                          const std::function<Result<Breakpoint>(const Json&)>& make);
  Result<Breakpoint> breakpointAt(Result<replay::Hits> hits, const char* reason, const Json& asked);

  // moves.cpp
  /// Without a stride it runs. The move comes after the response.
  Answer move(const Json& arguments, std::optional<replay::Stride> stride, replay::Direction direction);
  void travel(Passage passage, const char* reason);
  void arrive(replay::Moment moment, const char* reason, const std::vector<int>& hitIds = {});
  /// It comes out in the order of the moments, once the move is done. Returns whether more is wanted.
  bool print(replay::Moment moment, const char* category, std::string_view text);

  // inspection.cpp
  /// What the client names by a number, until the next move: a frame, its globals, or a value that it sees.
  struct Handle {
    const replay::State* state = nullptr;
    std::size_t frame = 0;
    bool isGlobals = false;
    std::optional<replay::Value> value;
  };
  Answer threads(const Json& arguments);
  Answer stackTrace(const Json& arguments);
  Answer scopes(const Json& arguments);
  Answer variables(const Json& arguments);
  Answer evaluate(const Json& arguments);
  Result<const replay::State*> stateOf(std::uint32_t thread);
  /// Without the member, the innermost frame.
  Result<Handle> handleIn(const Json& arguments, const char* member);
  std::size_t add(Handle handle) { return handles_.push_back(std::move(handle)), handles_.size(); }
  static std::vector<replay::NamedValue> childrenOf(const Handle& handle, std::uint64_t first, std::uint64_t most);
  /// Whether its children are [0], [1] and so on.
  static bool isIndexed(const replay::State& state, const replay::Value& value);
  Json describe(const Handle& parent, const replay::Value& value, const char* textMember);

  Channel channel_;
  std::function<void()> afterResponse_;
  int firstLine_ = 1;
  std::unique_ptr<replay::Recording> recording_;
  std::optional<Sources> sources_;
  replay::Moment moment_;
  std::map<std::uint32_t, replay::State> states_;  // by thread
  std::deque<Handle> handles_;
  std::map<std::string, std::vector<Breakpoint>> breakpoints_;  // by what one request sets
  int lastId_ = 0;
  std::vector<Watched> watched_;
  std::multimap<replay::Moment, Json> printed_;
};

}  // namespace reel::cli::dap
