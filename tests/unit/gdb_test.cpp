// gdb watches the very process that is being recorded at -O0, and both must see the same values.
#include <nlohmann/json.hpp>

#include <algorithm>
#include <random>
#include <regex>
#include <sstream>

#include "reel/replay/hits.h"
#include "support.h"

namespace reel::test {
namespace {

using namespace replay;
using nlohmann::json;

constexpr std::uint64_t kLatestHit = 400;  // gdb stops at each one that it passes over

/// A breakpoint on a line with a loop or a label would count other hits than the line's.
json chooseHits(const Recording& recording, std::size_t hits) {
  const std::regex simple(R"(\s*(?!for\b|while\b|do\b|case\b|default\b|else\b)[a-zA-Z_*(].*(;|\{)\s*(/\*.*)?)");
  std::mt19937 random(1);
  json plan = json::array();
  for (const Source* source : recording.sources()) {
    const auto counts = hitCounts(recording, *source);
    std::istringstream text{std::string(source->text)};
    std::uint32_t number = 1;
    for (std::string line; std::getline(text, line); ++number) {
      if (!counts.contains(number) || counts.at(number) == 0 || !std::regex_match(line, simple)) continue;
      plan.push_back({recording.shortNameOf(*source), number, 1 + random() % std::min(counts.at(number), kLatestHit)});
    }
  }
  std::shuffle(plan.begin(), plan.end(), random);
  // Some are inlined, and the watched run may take another path.
  plan.erase(plan.begin() + static_cast<std::ptrdiff_t>(std::min(2 * hits, plan.size())), plan.end());
  return plan;
}

/// `build` makes ./program, and `run` starts it. Returns how many values agree.
int compareWithGdb(const std::string& build, const std::string& run, std::size_t hits) {
  const Workshop workshop;
  workshop.shell(fmt::format("{} -O0 -g -o program && setarch -R reel record -o trial.reel {}", build, run));
  workshop.write("plan.json", chooseHits(*workshop.open("trial.reel"), hits).dump());
  workshop.shell(fmt::format("reel record -o run.reel -- gdb -batch -nx -x '{}' --args {}",
                             projectFile("tests/gdb_watcher.py").string(), run));
  json stops = json::parse(workshop.read("stops.json"));
  EXPECT_GE(stops.size(), hits);
  if (stops.size() > hits) stops.erase(stops.begin() + static_cast<std::ptrdiff_t>(hits), stops.end());

  const auto recording = workshop.open("run.reel");
  int compared = 0;
  for (const json& stop : stops) {
    const std::string where =
        fmt::format("{}:{}#{}", stop[0].get<std::string>(), stop[1].get<int>(), stop[2].get<int>());
    const auto state = State::at(*recording, momentOf(*recording, where));
    const std::vector<NamedValue> locals = state->locals(0);
    for (const auto& [expression, seen] : stop[3].items()) {
      if (std::ranges::count(locals, expression.substr(0, expression.find_first_of(".[")), &NamedValue::name) == 0)
        continue;
      const auto answer = state->evaluate((seen.is_array()    ? ""
                                           : seen.is_string() ? "(double)"
                                                              : "(unsigned long)") +
                                          expression);
      const Shown value = answer ? state->show(*answer) : Shown{answer.error().message};
      if (value.certainty == Certainty::Uninitialised) continue;
      ++compared;
      if (seen.is_string()) {
        EXPECT_EQ(fmt::to_string(std::strtod(value.text.c_str(), nullptr)),
                  fmt::to_string(std::strtod(seen.get<std::string>().c_str(), nullptr)))
            << where;
        EXPECT_EQ(value.certainty, Certainty::Exact) << where;
      } else {
        EXPECT_EQ(value.text, seen.is_array() ? fmt::format("{:?}", seen[0].get<std::string>()) : seen.dump())
            << expression << " at " << where;
      }
    }
  }
  testing::Test::RecordProperty("values", compared);
  return compared;
}

TEST(Gdb, AgreesOnEveryInitialisedScalar) {
  const std::string build =
      fmt::format("reel-cc -I/usr/share/duktape '{}' -lm", projectFile("bench/workloads/js_engine.c").string());
  EXPECT_GT(compareWithGdb(build, "./program 1", 200), 600);
}

TEST(Gdb, AgreesOnClassesAndContainers) {
  EXPECT_GT(compareWithGdb(fmt::format("reel-c++ '{}'", projectFile("tests/programs/wrong_total.cpp").string()),
                           "./program 500", 20),
            100);
  EXPECT_GT(
      compareWithGdb(fmt::format("reel-c++ -std=c++20 '{}'", projectFile("tests/cases/cxx_printers.cpp").string()),
                     "./program", 25),
      100);
}

}  // namespace
}  // namespace reel::test
