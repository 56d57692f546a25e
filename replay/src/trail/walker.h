#pragma once

#include <list>

#include "engine.h"

namespace reel::replay {

/// One call of a function. With a spot in its time, that names it.
struct Activation {
  const Function* function = nullptr;
  std::uint32_t depth = 0;
};

/// An act, and where it was.
struct Deed {
  Act act;
  Spot spot;
  Instant instant;
};

/// What one frame did from one of its steps to the next.
struct StepTrace {
  struct Call {
    Deed begin;  // an Enter or a CallOut
    std::optional<Deed> end;
  };
  struct Read {
    Range range;
    Instant instant;
  };
  std::vector<Deed> sets;
  std::vector<Call> calls;
  std::vector<Read> reads;
  Instant end;
};

/// Goes along one frame, and passes over the chunks in which that does nothing of interest.
class Walker {
 public:
  struct Found {
    enum class Kind : std::uint8_t {
      Step,
      Entry,  // the spot is the frame's first step
      Lost,   // in a gap, or before the recording
    };
    Kind kind = Kind::Lost;
    Spot spot;
  };
  /// In order, and as the program numbers them.
  using Sites = std::span<const std::uint32_t>;

  /// before() and endOf() together look into `patience` chunks beyond those that they start in, and then give up.
  explicit Walker(Engine& engine, std::size_t patience = SIZE_MAX)
      : index_(*engine.index), program_(*engine.program), patience_(patience) {}
  [[nodiscard]] bool hasGivenUp() const { return hasGivenUp_; }
  /// Whether it may look into that chunk, on its way from another.
  bool mayEnter(std::uint32_t chunk, std::uint32_t from);

  [[nodiscard]] Moment momentOf(Spot spot) const { return index_.timeline().momentOf(spot.chunk, spot.step); }
  /// Of a moment before the end.
  [[nodiscard]] Spot spotOf(Moment moment) const {
    const Segment& segment = index_.segments()[index_.timeline().segmentOfStep(moment.step)];
    return {segment.chunk, static_cast<std::uint32_t>(segment.firstStep + moment.step - segment.step)};
  }
  [[nodiscard]] Step stepAt(Spot spot) const { return index_.decoded(spot.chunk)->steps[spot.step]; }
  /// The frame's nearest step at one of the sites.
  Found before(Spot from, Activation frame, Sites sites);
  std::optional<Spot> after(Spot from, Activation frame, Sites sites) {
    const End end = endOf(from, frame, sites);
    return end.isAtSite ? std::optional(end.spot) : std::nullopt;
  }
  /// The same, or else where the frame or its records end.
  struct End {
    Spot spot;
    bool isAtSite = false;
  };
  End endOf(Spot from, Activation frame, Sites sites);
  /// The step that a frame of a stack is at, or in.
  Found currentStepOf(Spot spot, std::uint32_t depth) {
    const bool isAtStep = spot.event == UINT32_MAX && stepAt(spot).depth == depth;
    return isAtStep ? Found{Found::Kind::Step, spot} : latestAt(spot, depth);
  }
  /// The latest step of the frame that runs at that depth.
  Found latestAt(Spot from, std::uint32_t depth);
  /// The step of the frame that made the event.
  Found ownerOf(std::uint32_t chunk, std::uint32_t event);
  StepTrace trace(Spot step, bool withReads = true);

 private:
  const Acts& actsIn(std::uint32_t chunk);
  [[nodiscard]] bool mayMatter(std::uint32_t chunk, Activation frame, Sites sites) const;
  /// Returns whether the step is over.
  bool traceIn(Spot from, std::uint32_t depth, bool withReads, StepTrace& trace);

  Index& index_;
  const Program& program_;
  std::size_t patience_;
  bool hasGivenUp_ = false;
  std::list<std::pair<std::uint32_t, Acts>> acts_;  // the latest first
};

}  // namespace reel::replay
