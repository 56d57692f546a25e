#include "rewrite/cxx/insertions.h"

#include <algorithm>

namespace reel::instrumenter::cxx {

void Insertions::take(Insertions other) {
  wraps_.merge(other.wraps_);
  replacements_.merge(other.replacements_);
}

std::vector<Edit> Insertions::edits() const {
  // At one offset, wraps close from the inside out, and then open from the outside in.
  using Order = std::tuple<unsigned, int, std::int64_t, std::int64_t>;
  std::vector<std::pair<Order, std::string>> pieces;
  for (const auto& [key, texts] : wraps_) {
    const auto [begin, end, layer] = key;
    const auto depth = static_cast<std::int64_t>(layer);
    pieces.emplace_back(Order{begin, 1, -std::int64_t{end}, depth}, texts.first);
    pieces.emplace_back(begin == end ? Order{end, 2, 0, -depth} : Order{end, 0, -std::int64_t{begin}, -depth},
                        texts.second);
  }
  std::ranges::sort(pieces);
  std::vector<Edit> edits;
  edits.reserve(pieces.size() + replacements_.size());
  for (const auto& [order, text] : pieces)
    edits.push_back({{std::get<0>(order), std::get<0>(order)}, " " + text + " "});
  for (const auto& [offset, edit] : replacements_) edits.push_back(edit);
  return edits;
}

}  // namespace reel::instrumenter::cxx
