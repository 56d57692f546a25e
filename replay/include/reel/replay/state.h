#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "reel/format/result.h"
#include "reel/replay/recording.h"
#include "reel/replay/value.h"

namespace reel::replay {

/// As many as the text of a call shows.
inline constexpr std::size_t kScalarsPerArgument = 8;

struct Frame {
  Location location;
  bool isSignalHandler = false;
};

/// One thread's stack, and all memory, at one moment. It must not outlive its recording.
class State {
 public:
  /// `thread` 0 is the one that runs the moment's step.
  [[nodiscard]] static Result<State> at(const Recording& recording, Moment moment, std::uint32_t thread = 0);
  State(State&&) noexcept;
  State& operator=(State&&) noexcept;
  ~State();

  [[nodiscard]] Moment moment() const;
  [[nodiscard]] std::uint32_t thread() const;

  /// Innermost first. On a very deep stack, the outer frames cost a chunk's decoding for every few hundred.
  [[nodiscard]] std::vector<Frame> frames(std::size_t most = SIZE_MAX) const;
  [[nodiscard]] std::size_t depth() const;
  /// The unrecorded function that the innermost frame is calling, if it is in such a call.
  [[nodiscard]] std::string unrecordedCallee() const;

  [[nodiscard]] std::vector<NamedValue> arguments(std::size_t frame) const;
  /// The frame's function with its arguments, as in "push(head=0x7ffc1000, id=4)".
  [[nodiscard]] std::string callText(std::size_t frame) const;
  /// Arguments too, in the order of their declarations, without those that an inner one hides.
  [[nodiscard]] std::vector<NamedValue> locals(std::size_t frame) const;
  /// Those that the frame's translation unit defines or uses.
  [[nodiscard]] std::vector<NamedValue> globals(std::size_t frame) const;

  [[nodiscard]] Result<Value> evaluate(std::string_view expression, std::size_t frame = 0) const;

  /// Shows at most about `most` scalars, and "..." for the rest.
  [[nodiscard]] Shown show(const Value& value, std::size_t most = 200) const;
  /// What a pointer leads to, unless that is text, which show() has shown, or nothing that has a size.
  [[nodiscard]] std::optional<Value> pointee(const Value& value) const;
  /// The address and size of an object, or for a pointer, a string or a vector of what it holds.
  [[nodiscard]] Result<std::pair<std::uint64_t, std::uint64_t>> placeOf(const Value& value) const;
  [[nodiscard]] std::vector<Byte> bytesAt(std::uint64_t address, std::uint64_t size) const;
  /// Members, elements, or what a pointer leads to.
  [[nodiscard]] std::uint64_t childCount(const Value& value) const;
  [[nodiscard]] NamedValue child(const Value& value, std::uint64_t index) const;

  /// For the queries of this library.
  struct Parts;
  [[nodiscard]] Parts& parts() const { return *parts_; }

 private:
  explicit State(std::unique_ptr<Parts> parts);

  std::unique_ptr<Parts> parts_;
};

}  // namespace reel::replay
