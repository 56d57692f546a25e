#include "output.h"
#include "reel/replay/tuning.h"

namespace reel::cli {
namespace {

constexpr std::array kLibrary{"std::*", "__gnu_cxx::*"};

/// A string of TOML, for a pattern that matches just this name.
std::string patternFor(std::string_view name) {
  std::string pattern;
  for (const char letter : name)
    pattern.append(std::string_view("*?[\\").find(letter) != std::string_view::npos ? "\\" : "").push_back(letter);
  return lineOf(pattern);
}

double percentOf(std::uint64_t part, std::uint64_t whole) {
  return 100 * static_cast<double>(part) / static_cast<double>(std::max<std::uint64_t>(whole, 1));
}

void printTable(const replay::Tuning& tuning, double budget) {
  fmt::print(
      "\n# From `reel tune`, for a budget of {:g}%. With these {} functions dropped, the hooks of the rest take about "
      "{:.1f}%.\n",
      100 * budget, tuning.dropped.size(), 100 * tuning.cost);
  if (!tuning.dropped.empty()) {
    fmt::print(
        "# That gives up {:.1f}% of the steps that ran, on {} of the {} lines that ran. These functions will have no "
        "lines,\n"
        "# frames or variables. After each call of one, memory is stale until a recorded line reads it.\n",
        percentOf(tuning.allDropped.steps, tuning.all.steps), tuning.allDropped.lines, tuning.all.lines);
  }
  fmt::print("[functions]\ndrop = [\n");
  for (const replay::Tuning::Function& function : tuning.dropped)
    fmt::print("  {},  # {:.2f}% of the steps, in {} calls\n", patternFor(function.name),
               percentOf(function.steps, tuning.all.steps), function.calls);
  if (tuning.dropsLibrary)
    fmt::print("  \"{}\", \"{}\",  # so containers and strings are known only from a ring's snapshot\n", kLibrary[0],
               kLibrary[1]);
  fmt::print("]\n");
}

}  // namespace

Result<int> runTune(const Query& query, double budget, const std::vector<std::string>& kept) {
  const auto opened = open(query);
  if (!opened) return failure(opened);
  if (const auto& off = opened->recording->summary().switchedOff; !off.empty())
    return noAnswer(
        "{} was off at times, so the dump does not say how hot it is; record with no --budget, --history or --off",
        off.front().location.function);
  const replay::Tuning tuning = replay::tune(*opened->recording, budget, kept);
  if (!query.json) return printTable(tuning, budget), kDone;
  Json names = Json::array();
  for (const replay::Tuning::Function& function : tuning.dropped) names.push_back(function.name);
  printJson({{"functions", names},
             {"drops_library", tuning.dropsLibrary},
             {"cost", tuning.cost},
             {"steps", tuning.all.steps},
             {"dropped_steps", tuning.allDropped.steps},
             {"lines", tuning.all.lines},
             {"dropped_lines", tuning.allDropped.lines}});
  return kDone;
}

}  // namespace reel::cli
