// From the options that questions share to a recording, a moment and a state.
#pragma once

#include <functional>
#include <memory>

#include "commands.h"
#include "reel/replay/state.h"

namespace reel::cli {

struct Opened {
  std::unique_ptr<replay::Recording> recording;
  replay::Moment moment;
  replay::Moment from;
  replay::Moment to;
};
Result<Opened> open(const Query& query);

struct Visited : Opened {
  replay::State state;
};
/// Whether all that the command will show of a state is exact.
using IsExact = std::function<bool(const replay::State&)>;
/// Also checks the thread and the frame. With `isExact`, a question about the end of a large dump is answered from its
/// last chunks alone if it can be, and so does not wait for the index.
Result<Visited> visit(const Query& query, const IsExact& isExact = nullptr);

/// The error names the expression.
Result<replay::Value> objectOf(const Query& query, const replay::State& state, const std::string& expression);

}  // namespace reel::cli
