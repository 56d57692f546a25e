#include "similar_names.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>
#include <vector>

namespace reel::replay {
namespace {

std::size_t editDistance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 0; j < b.size(); ++j) {
      diagonal = std::exchange(row[j + 1], std::min({row[j] + 1, row[j + 1] + 1, diagonal + (letter == b[j] ? 0 : 1)}));
    }
  }
  return row.back();
}

}  // namespace

std::string suggestion(std::string_view wanted, std::span<const std::string_view> names) {
  constexpr std::size_t kMostNames = 3;
  const std::size_t furthest = (wanted.size() + 2) / 3;
  std::set<std::pair<std::size_t, std::string_view>> near;
  for (const std::string_view name : names) {
    if (std::max(name.size(), wanted.size()) - std::min(name.size(), wanted.size()) > furthest) continue;
    if (const std::size_t distance = editDistance(wanted, name); distance <= furthest && distance < wanted.size())
      near.emplace(distance, name);
  }
  std::vector<std::string_view> best;
  for (auto next = near.begin(); next != near.end() && best.size() < kMostNames; ++next) best.push_back(next->second);
  return best.empty() ? "" : fmt::format("; did you mean {}?", fmt::join(best, " or "));
}

}  // namespace reel::replay
