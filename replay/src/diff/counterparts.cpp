#include "diff/counterparts.h"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <ranges>

namespace reel::replay {
namespace {

using Texts = std::vector<std::string>;
/// A place in each of two lists, or in only one.
using Pair = std::array<std::optional<std::size_t>, 2>;

/// The most that both have in order, and between those what only one has.
std::vector<Pair> mergeEqual(const std::array<Texts, 2>& texts) {
  constexpr std::size_t kMostCells = 100'000'000;
  const auto& [a, b] = texts;
  const std::size_t head = std::ranges::mismatch(a, b).in1 - a.begin();
  const auto skipped = static_cast<std::ptrdiff_t>(head);
  const std::size_t tail =
      std::mismatch(a.rbegin(), a.rend() - skipped, b.rbegin(), b.rend() - skipped).first - a.rbegin();
  const std::size_t rows = a.size() - head - tail;
  const std::size_t columns = b.size() - head - tail;
  // How many they can share from each two places on, between the equal ends.
  std::vector<std::uint16_t> shared(rows * columns <= kMostCells ? rows * columns : 0);
  const auto sharedFrom = [&](std::size_t i, std::size_t j) {
    return i < rows && j < columns && !shared.empty() ? shared[i * columns + j] : 0;
  };
  for (std::size_t cell = shared.size(); cell-- > 0;) {
    const auto [i, j] = std::pair(cell / columns, cell % columns);
    shared[cell] = a[head + i] == b[head + j] ? sharedFrom(i + 1, j + 1) + 1
                                              : std::max(sharedFrom(i + 1, j), sharedFrom(i, j + 1));
  }
  std::vector<Pair> pairs;
  pairs.reserve(std::max(a.size(), b.size()));
  for (std::size_t i = 0; i < head; ++i) pairs.push_back({i, i});
  for (std::size_t i = 0, j = 0; i < rows || j < columns;) {
    const bool isSame = i < rows && j < columns && a[head + i] == b[head + j];
    const bool takesA = isSame || j == columns || (i < rows && sharedFrom(i + 1, j) >= sharedFrom(i, j + 1));
    Pair& pair = pairs.emplace_back();
    if (takesA) pair[0] = head + i++;
    if (isSame || !takesA) pair[1] = head + j++;
  }
  for (std::size_t left = tail; left != 0; --left) pairs.push_back({a.size() - left, b.size() - left});
  return pairs;
}

/// Lines that an edit has changed are paired too: all if they are as many, or else those with the same first word.
std::vector<Pair> merge(const std::array<Texts, 2>& texts) {
  const auto isWhole = [](const Pair& pair) { return pair[0] && pair[1]; };
  std::vector<Pair> pairs;
  for (const auto run : mergeEqual(texts) | std::views::chunk_by([&](const Pair& a, const Pair& b) {
                          return isWhole(a) == isWhole(b);
                        })) {
    std::array<std::vector<std::size_t>, 2> places;
    std::array<Texts, 2> words;
    for (const auto& [pair, side] : std::views::cartesian_product(run, std::array{0, 1})) {
      if (!pair[side]) continue;
      const std::string& text = texts[side][places[side].emplace_back(*pair[side])];
      words[side].push_back(text.substr(0, text.find_first_of(" (")));
    }
    if (words[0].size() == words[1].size()) words[0] = words[1];
    for (Pair pair : mergeEqual(words)) {
      for (const int side : {0, 1}) pair[side] = pair[side].transform([&](std::size_t i) { return places[side][i]; });
      pairs.push_back(pair);
    }
  }
  return pairs;
}

/// One function's text, of which each unit that uses it has a copy.
struct Definition {
  std::vector<const Function*> copies;
  std::string head;
  Texts steps;
};

auto stepsOf(const Function& function) {
  return std::views::iota(std::uint32_t{0}, function.entryCounter - function.firstSite) |
         std::views::filter(
             [&](std::uint32_t i) { return function.table->sites[i].kind <= format::SiteKind::LineStep; });
}

using Overloads = std::vector<Definition>;

std::map<std::string_view, Overloads> definitionsOf(const Program& program) {
  std::unordered_map<const Source*, std::vector<std::string_view>> lines;
  const auto textOf = [&](const Source* source, std::uint32_t line) {
    auto& all = lines[source];
    if (all.empty()) {
      for (const auto text : std::views::split(source->text, '\n')) all.emplace_back(text);
    }
    std::string_view text = line - 1 < all.size() ? all[line - 1] : "";
    text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
    return std::string(text.substr(0, text.find_last_not_of(" \t\r") + 1));
  };
  std::map<std::tuple<std::string_view, std::string, std::uint32_t, std::ptrdiff_t>, Definition> distinct;
  for (const Function& function : program.functions()) {
    const Source* source = function.module->sources[function.table->file];
    Definition& definition = distinct[{function.table->name, std::filesystem::path(source->path).filename(),
                                       function.table->line, std::ranges::distance(stepsOf(function))}];
    definition.copies.push_back(&function);
    if (definition.copies.size() != 1) continue;
    definition.head = textOf(source, function.table->line);
    for (const std::uint32_t site : stepsOf(function))
      definition.steps.push_back(textOf(function.locationOf(site).source, function.locationOf(site).line));
  }
  std::map<std::string_view, Overloads> byName;
  for (auto& [key, definition] : distinct) byName[std::get<0>(key)].push_back(std::move(definition));
  return byName;
}

}  // namespace

std::array<std::vector<std::uint32_t>, 2> numberCounterparts(const Program& good, const Program& bad) {
  std::array numbers{std::vector<std::uint32_t>(good.siteCount()), std::vector<std::uint32_t>(bad.siteCount())};
  std::uint32_t next = 0;
  const auto number = [&](const std::array<Definition, 2>& both) {
    const std::vector<Pair> steps = merge({both[0].steps, both[1].steps});
    for (const int side : {0, 1}) {
      for (const Function* copy : both[side].copies) {
        numbers[side][copy->entryCounter] = next;
        auto sites = stepsOf(*copy);
        auto site = sites.begin();
        for (const auto& [i, step] : std::views::enumerate(steps)) {
          if (step[side]) numbers[side][copy->firstSite + *site++] = next + 1 + i;
        }
      }
    }
    next += steps.size() + 1;
  };
  std::map<std::string_view, std::array<Overloads, 2>> byName;
  for (auto& [name, overloads] : definitionsOf(good)) byName[name][0] = std::move(overloads);
  for (auto& [name, overloads] : definitionsOf(bad)) byName[name][1] = std::move(overloads);
  std::map<Texts, std::array<Overloads, 2>> unpaired;  // by their steps, which a new name leaves as they are
  for (auto& [name, overloads] : byName) {
    const auto headsOf = [](const Overloads& all) {
      return std::ranges::to<Texts>(all | std::views::transform(&Definition::head));
    };
    for (const Pair& pair : merge({headsOf(overloads[0]), headsOf(overloads[1])})) {
      const int side = pair[0] ? 0 : 1;
      const Definition& one = overloads[side][*pair[side]];
      pair[0] && pair[1] ? number({one, overloads[1][*pair[1]]}) : unpaired[one.steps][side].push_back(one);
    }
  }
  for (auto& [steps, both] : unpaired) {
    const std::size_t count = std::max(both[0].size(), both[1].size());
    for (Overloads& all : both) all.resize(count);
    for (std::size_t i = 0; i < count; ++i) number({both[0][i], both[1][i]});
  }
  return numbers;
}

}  // namespace reel::replay
