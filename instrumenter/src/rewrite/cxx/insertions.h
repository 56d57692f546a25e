#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "rewrite/source_text.h"

namespace reel::instrumenter::cxx {

/// Of two wraps round the same text, the one that is listed first goes outside. A statement's is its depth.
enum class Layer : std::uint32_t {
  Body = 0,
  Condition = 1U << 30,
  Result,
  Note,
  Arrow,
  Use,
  Counter,
  Store,
  Call,
  Secret,
};

/// Text to put round pieces of the source, which nest. Each instantiation of a template asks for the same, and the
/// first to do so counts. No line moves.
class Insertions {
 public:
  void wrap(Span span, Layer layer, const std::string& before, const std::string& after = ")") {
    wraps_.try_emplace({span.begin, span.end, layer}, before, after);
  }
  void replace(Span span, const std::string& text) { replacements_.try_emplace(span.begin, span, text); }
  void take(Insertions other);

  [[nodiscard]] std::vector<Edit> edits() const;

 private:
  std::map<std::tuple<unsigned, unsigned, Layer>, std::pair<std::string, std::string>> wraps_;
  std::map<unsigned, Edit> replacements_;
};

}  // namespace reel::instrumenter::cxx
