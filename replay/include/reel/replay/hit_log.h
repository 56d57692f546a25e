// A log statement that is added after the fact.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "reel/replay/hits.h"
#include "reel/replay/value.h"

namespace reel::replay {

struct LoggedHit {
  Moment moment;
  std::uint32_t thread = 0;
  Certainty certainty = Certainty::Exact;  // of the condition
  std::vector<Shown> values;               // "<no answer>" where an expression has none
};

struct LogOptions {
  std::string condition;
  std::vector<std::string> expressions;
  Moment from;
  Moment to{UINT64_MAX};
  std::uint32_t thread = 0;  // all
  std::size_t scalars = 16;
};

/// The hits at which the condition had no value, and which were therefore left out.
struct Undecided {
  std::uint64_t count = 0;
  Moment first;
  std::string reason;  // then
};

/// Visits the hits at which the condition holds, in order, as long as `visit` returns true.
[[nodiscard]] Result<Undecided> logHits(const Recording& recording, const Hits& hits, const LogOptions& options,
                                        const std::function<bool(const LoggedHit&)>& visit);

}  // namespace reel::replay
