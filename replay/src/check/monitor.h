#pragma once

#include <functional>
#include <map>
#include <queue>
#include <span>
#include <unordered_map>

#include "check/rule.h"

namespace reel::replay {

/// Checks one rule against events as they come. Each value of its variables sees the events that have that value or
/// none. Values in the same state go together, so an event without one costs no more for there being many.
class Monitor {
 public:
  using Atoms = std::uint64_t;  // a bit for each that holds
  /// Says where an event was. The monitor only keeps it.
  struct Place {
    std::uint64_t number = 0;  // from 1, in order
    std::uint32_t chunk = 0;
    std::uint32_t step = 0;
    std::uint32_t depth = 0;  // if it is within the latest step of the frame at that depth, and not at `step`
  };
  struct Event {
    Place place;
    std::uint64_t timeNs = 0;
    Atoms forAll = 0;  // the events that have no value
    Atoms expressions = 0;
    std::vector<std::pair<std::string, Atoms>> byValue;  // each value once
  };
  struct Breach {
    std::string_view value;
    Atoms atoms;
    std::span<const Place> latest;  // for each atom, before this event
  };
  using Report = std::function<void(const Breach&)>;

  explicit Monitor(const Rule& rule);
  void take(const Event& event, const Report& report);

 private:
  /// For each formula that looks back: whether its operand held at the last event, or the time since which it holds.
  /// Where an event of one value gave that time, its slice has it, lest each value be a group.
  using State = std::vector<std::uint64_t>;
  struct Slice;
  using Groups = std::map<State, std::vector<Slice*>>;
  struct Slice {
    std::string_view value;
    Groups::value_type* group = nullptr;
    std::size_t position = 0;  // in that
    std::vector<Place> latest;
    State ownTimes;  // each has one Deadline
  };
  struct Deadline {
    std::uint64_t timeNs;  // no later than the true one
    Slice* slice;
    std::size_t memory;
    friend auto operator<=>(const Deadline&, const Deadline&) = default;
  };

  void keepOwnTimes(Slice& slice, State& state, std::uint64_t timeNs);
  void expire(std::uint64_t timeNs);
  bool step(State& state, Atoms atoms, std::uint64_t timeNs);
  static void join(Slice& slice, Groups::value_type& group);
  State leave(Slice& slice);
  void stepAll(const Event& event, const Report& report);
  void breach(const Slice& slice, Atoms atoms, const Report& report) const;

  const Rule& rule_;
  std::vector<bool> holds_;
  State limits_;  // how far back each looks
  std::priority_queue<Deadline, std::vector<Deadline>, std::greater<>> deadlines_;
  Groups groups_;
  Slice unseen_;  // stands for the values that no event has had yet
  std::unordered_map<std::string, Slice> slices_;
};

}  // namespace reel::replay
