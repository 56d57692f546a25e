// The events that rules can name, in the order of the recording.
#pragma once

#include <functional>

#include "check/monitor.h"
#include "values/view.h"

namespace reel::replay {

struct Occurrence {
  Atom::Kind kind = Atom::Kind::Line;
  std::string_view name;         // of the function, the exception's type or the event
  std::uint32_t site = kNoSite;  // of a line; or else the counter of a function with hooks
  std::uint32_t thread = 0;
  std::uint64_t timeNs = 0;
  Monitor::Place place;
  View* view = nullptr;
  const FrameState* frame = nullptr;  // for a return, as the call began
  /// $result or $value, and the arguments of unrecorded code.
  std::span<const NamedValue> extras;
};

struct Wanted {
  std::vector<std::uint32_t> lines;
  std::vector<std::uint32_t> functions;  // their counters
  std::function<bool(const std::string&)> isCallee;
  bool hasCallsOut = false;  // into unrecorded code, for which `isCallee` holds
  bool hasReturns = false;
  std::uint32_t notices = 0;

  [[nodiscard]] bool hasCalls() const { return !functions.empty() || hasCallsOut; }
};

/// It may give more than is wanted. Goes on as long as `visit` returns true.
void forEachOccurrence(Engine& engine, Wanted wanted, const std::function<bool(const Occurrence&)>& visit);

}  // namespace reel::replay
