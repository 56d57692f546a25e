// Rules in past-time temporal logic, checked in one pass over a recording. docs/rules.md has their language.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "reel/replay/hit_log.h"

namespace reel::replay {

struct Violation {
  struct Event {
    Moment moment;
    std::uint32_t thread = 0;
    std::string text;  // as the rule has it
  };
  std::string rule;
  std::string values;  // for which it is broken, as in "fd = 3"
  Event event;
  /// The latest earlier one of each kind that the rule names, in order.
  std::vector<Event> causes;

  [[nodiscard]] std::string title() const { return rule + (values.empty() ? ": broken" : ": broken for ") + values; }
};

/// Visits the violations in order, as long as `visit` returns true. It passes over each event at which an expression
/// has no value.
[[nodiscard]] Result<Undecided> check(const Recording& recording, const std::filesystem::path& rules,
                                      const std::function<bool(const Violation&)>& visit);

}  // namespace reel::replay
