// gdb watches the very process that is being recorded at -O0, and both must see the same values.
#include <nlohmann/json.hpp>

#include <random>
#include <regex>
#include <sstream>

#include "reel/replay/hits.h"
#include "support.h"

namespace reel::test {
namespace {

using namespace replay;
using nlohmann::json;

constexpr std::size_t kHits = 200;
constexpr std::uint64_t kLatestHit = 400;  // gdb stops at each one that it passes over

/// A breakpoint on a line with a loop or a label would count other hits than the line's.
json chooseHits(const Recording& recording) {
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
  plan.erase(plan.begin() + 2 * kHits, plan.end());  // some are inlined, and the watched run may take another path
  return plan;
}

TEST(Gdb, AgreesOnEveryInitialisedScalar) {
  const Workshop workshop;
  workshop.shell(
      fmt::format("reel-cc -O0 -g -I/usr/share/duktape '{}' -lm -o js && setarch -R reel record -o trial.reel ./js 1",
                  projectFile("bench/workloads/js_engine.c").string()));
  workshop.write("plan.json", chooseHits(*workshop.open("trial.reel")).dump());
  workshop.shell(fmt::format("reel record -o run.reel -- gdb -batch -nx -x '{}' --args ./js 1",
                             projectFile("tests/gdb_watcher.py").string()));
  json stops = json::parse(workshop.read("stops.json"));
  ASSERT_GE(stops.size(), kHits);
  stops.erase(stops.begin() + kHits, stops.end());

  const auto recording = workshop.open("run.reel");
  int compared = 0;
  for (const json& stop : stops) {
    const std::string where =
        fmt::format("{}:{}#{}", stop[0].get<std::string>(), stop[1].get<int>(), stop[2].get<int>());
    const auto state = State::at(*recording, momentOf(*recording, where));
    for (const NamedValue& local : state->locals(0)) {
      if (!stop[3].contains(local.name)) continue;
      const json& seen = stop[3][local.name];
      const Shown value =
          state->show(*state->evaluate((seen.is_string() ? "(double)" : "(unsigned long)") + local.name));
      if (value.certainty == Certainty::Uninitialised) continue;
      ++compared;
      if (seen.is_string()) {
        EXPECT_EQ(fmt::to_string(std::strtod(value.text.c_str(), nullptr)),
                  fmt::to_string(std::strtod(seen.get<std::string>().c_str(), nullptr)))
            << where;
        EXPECT_EQ(value.certainty, Certainty::Exact) << where;
      } else {
        EXPECT_EQ(value.text, seen.dump()) << local.name << " at " << where;
      }
    }
  }
  EXPECT_GT(compared, 3 * kHits);
  RecordProperty("values", compared);
}

}  // namespace
}  // namespace reel::test
