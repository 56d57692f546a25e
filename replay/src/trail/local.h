#pragma once

#include <functional>

#include "trail/walker.h"
#include "values/view.h"

namespace reel::replay {

/// A variable that has no address, or a part of one, in one call of its function. It lives in slots, so no event tells
/// of it: its writes are found from the steps that can make them.
class Local {
 public:
  struct Write {
    Spot step;
    Deed deed;
  };

  Local(Walker& walker, Activation frame, const Value& value);

  /// Whether the other value has some of its bytes.
  [[nodiscard]] bool overlaps(const Value& other) const;
  /// The latest, and the step that made it; or else where the search ended.
  [[nodiscard]] std::pair<Walker::Found, std::optional<Deed>> lastWrite(Spot from) const;
  /// In order, from the step at `first` on, and as long as `visit` returns true.
  void forEachWrite(Spot first, const std::function<bool(const Write&)>& visit) const;
  /// The steps that name it other than as a target.
  [[nodiscard]] std::vector<std::uint32_t> readers() const;
  /// The value that it has in a frame of its function.
  [[nodiscard]] Value valueIn(Engine& engine, const FrameState& frame) const;

 private:
  [[nodiscard]] bool isSetBy(const Act& act) const;
  [[nodiscard]] bool isItsOwn(std::uint32_t site) const;
  void findWriters();

  Walker& walker_;
  Activation frame_;
  Value value_;
  Range slots_;
  std::vector<std::uint32_t> writers_;
};

}  // namespace reel::replay
