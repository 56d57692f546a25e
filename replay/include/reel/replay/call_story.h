// What one call did with each of its lines, and the rounds of the loop that it is in.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "reel/replay/state.h"

namespace reel::replay {

struct Function;
struct Spot;
class Walker;

/// A call can span the whole run, and then only a part of its answer is near at hand.
enum class Effort : std::uint8_t { Near, Whole };

template <class Answer>
struct Attempt {
  Answer answer;
  bool isWhole = true;
};

struct LineStory {
  // Its nearest hits in this call. With neither, the call does not run it.
  std::optional<Moment> before;
  std::optional<Moment> after;
  /// What it assigned, or else what it read, when it last ran. For the current line, what it is about to read.
  std::vector<std::pair<std::string, Shown>> values;
};

/// For the lines of the frame's function, in the file of its current line. Only those that ran last have values. A line
/// that the call may have run in a gap, or further away, is left out.
Attempt<std::map<std::uint32_t, LineStory>> storyOfCall(const State& state, std::size_t frame, Effort effort);

/// One run of a loop. It must not outlive its recording.
class Loop {
 public:
  /// The innermost that the frame is in.
  static Attempt<std::optional<Loop>> at(const State& state, std::size_t frame, Effort effort);

  [[nodiscard]] Location location() const { return location_; }
  [[nodiscard]] std::uint64_t count() const { return count_; }
  /// Expressions for what its steps assign, as far as they mean something where a round begins.
  [[nodiscard]] const std::vector<std::string>& variables() const { return variables_; }
  /// The round of the state, from 0.
  [[nodiscard]] std::uint64_t current() const { return current_; }
  /// Where the bodies of rounds begin, as far as there are any.
  [[nodiscard]] std::vector<Moment> rounds(std::uint64_t first, std::uint64_t most) const;
  /// The state's line in that round, or else its beginning.
  [[nodiscard]] Moment sameLineIn(std::uint64_t round) const;

 private:
  struct Part {
    std::uint32_t chunk = 0;
    std::uint32_t firstStep = 0;
    std::uint32_t endStep = 0;
    std::uint64_t count = 0;
  };
  bool findShape(const Function& function);
  bool findRounds(Walker& walker, const Function& function, Spot current);
  [[nodiscard]] std::vector<std::uint32_t> stepsIn(const Part& part) const;

  Engine* engine_ = nullptr;
  Location location_;
  std::uint32_t head_ = 0;  // the site that begins a round
  std::uint32_t site_ = 0;  // the state's
  std::uint32_t depth_ = 0;
  std::vector<Part> parts_;  // each of its chunks
  std::vector<std::string> variables_;
  std::vector<std::uint32_t> sites_;
  bool testsFirst_ = true;
  std::uint64_t count_ = 0;
  std::uint64_t current_ = 0;
};

}  // namespace reel::replay
