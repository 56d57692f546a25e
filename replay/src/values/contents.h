// What an object of the standard library holds, apart from how libstdc++ lays it out.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "values/view.h"

namespace reel::replay {

/// The word of a std::expected that holds an error.
inline constexpr std::string_view kUnexpected = " (unexpected)";

struct Contents {
  enum class Form : std::uint8_t {
    Text,      // `count` characters
    Sequence,  // `count` elements
    Map,       // `count` pairs
    Tuple,
    Owner,     // `inner` is a pointer, and what it leads to is shown with it
    Iterator,  // the same, but it may lead to nothing
    Inner,     // `inner`, with `word` after it
    Absent,    // `word` alone
  };
  Form form = Form::Absent;
  Mark mark;  // of its size or state; without a value, nothing else counts
  std::uint64_t count = 0;
  /// In a container of nodes, it costs a read for each element before this one that has not been asked for.
  std::function<Value(std::uint64_t)> element;
  Value inner;
  std::string word;
  /// Of a map in ascending order: the pair for which `order` gives 0. It is negative if the key wanted is smaller.
  std::function<std::optional<Value>(const std::function<int(const Value& pair)>& order)> search;

  [[nodiscard]] bool hasElements() const { return form <= Form::Tuple; }
};

bool hasContents(const Type& type);
/// Nothing for any other type, and for a layout that we do not know.
std::optional<Contents> contentsOf(View& view, const Value& value);

}  // namespace reel::replay
