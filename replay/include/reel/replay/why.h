// Where a value came from, and what led to a line.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reel/replay/state.h"

namespace reel::replay {

struct Origin {
  /// What it is to the origin above it.
  enum class Role : std::uint8_t { Value, Index, Condition, Caller };
  Role role = Role::Value;
  std::string name;
  std::string value;             // empty where it has none, or that was not recorded
  std::optional<Moment> moment;  // the step that wrote, passed or returned it
  std::uint32_t thread = 0;
  Location location;
  std::string note;  // why the trail ends here, or what kind of write it was
  bool isCutOff = false;
  std::vector<Origin> inputs;
};

/// The nearest origins come first, as far as the limits allow.
struct TrailLimits {
  std::size_t origins = 40;
  std::size_t depth = 30;
};

/// `object` is a value that the state has given for that frame.
[[nodiscard]] Result<Origin> whyValue(const State& state, std::size_t frame, const NamedValue& object,
                                      TrailLimits limits = {});
/// The conditions and calls that led to the frame's line.
[[nodiscard]] Result<Origin> whyHere(const State& state, std::size_t frame, TrailLimits limits = {});

}  // namespace reel::replay
