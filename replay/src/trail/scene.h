#pragma once

#include "thread_stack.h"
#include "trail/terms.h"
#include "trail/walker.h"
#include "values/view.h"

namespace reel::replay {

/// An object as it was at some time, whose last write is wanted.
struct Lead {
  std::string name;
  Value value;
  Instant instant;
  // For a local that has no address.
  Activation frame;
  Spot spot;
  bool mayBeEarly = false;  // its line changed it, and nothing tells whether before or after the read
};

/// One step or one entry of a function, with its frame and all that it did. It gives its terms their values.
class Scene {
 public:
  /// `found` is a step or an entry. Null if the recording lacks its frame.
  static std::shared_ptr<Scene> of(Engine& engine, Walker& walker, Walker::Found found);

  /// The object that a Variable or an Object names, as the step read it before `until`.
  [[nodiscard]] std::optional<Lead> read(Term term, Instant until) const;
  /// The same as a target, which may exist only once it is written.
  [[nodiscard]] std::optional<Value> target(Term term, Instant written) const;
  /// The same once the step is over; nothing for a local that it has not assigned after all.
  [[nodiscard]] std::optional<Value> assigned(Term term) const;
  /// Whether the first part of a Choice held, if that can be told.
  [[nodiscard]] std::optional<bool> outcomeOf(Term choice) const;
  /// Those that the term may have made.
  [[nodiscard]] std::vector<const StepTrace::Call*> callsOf(Term term) const;
  [[nodiscard]] Location location() const;

  Moment moment;
  std::uint32_t thread = 0;
  Spot spot;
  Instant start;
  Activation activation;
  std::optional<Term> root;
  StepTrace trace;

 private:
  explicit Scene(Engine& engine) : engine_(engine) {}
  [[nodiscard]] std::optional<Value> valueOf(Term term, const FrameState& frame, Instant instant) const;
  [[nodiscard]] bool isAssignedBefore(Term term, const format::Variable& variable) const;

  Engine& engine_;
  FrameState frame_;
};

}  // namespace reel::replay
