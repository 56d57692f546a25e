// Random rules, as text, against an evaluator that follows the definitions and looks back over all events each time.
#include "check/monitor.h"

#include <random>
#include <ranges>
#include <set>

#include "support.h"

namespace reel::test {
namespace {

using namespace replay;

constexpr std::array<std::string_view, 5> kAtoms{"call a(x = $1)", "return b(x = $1)", "throw c", "event d", "{e}"};

struct Happening {
  std::uint64_t timeNs = 0;
  std::array<int, kAtoms.size()> atoms{};  // 0 where it does not hold; for the first two, else the value
};

/// What one value sees: at each of its events, the time and the atoms that hold for it.
using Seen = std::vector<std::pair<std::uint64_t, std::array<bool, kAtoms.size()>>>;

struct Naive {
  std::string text;
  std::function<bool(const Seen&, int now)> holds;
};

Naive randomFormula(std::mt19937& random, int depth) {
  if (depth == 0) {
    const std::size_t atom = random() % kAtoms.size();
    return {std::string(kAtoms[atom]), [=](const Seen& seen, int now) { return seen[now].second[atom]; }};
  }
  const auto operand = [&] { return randomFormula(random, static_cast<int>(random() % depth)); };
  const Naive a = operand();
  const Naive b = operand();
  const std::uint64_t limit = random() % 2 == 0 ? UINT64_MAX : random() % 8;
  const std::string within = limit == UINT64_MAX ? "" : fmt::format(" within {}ns", limit);
  const auto recent = [=](const Seen& seen, int now) {
    return std::views::iota(0, now + 1) |
           std::views::filter([=, &seen](int then) { return seen[now].first - seen[then].first <= limit; });
  };
  const auto binary = [&](std::string_view word, const std::string& more = "") {
    return fmt::format("({}) {} ({}){}", a.text, word, b.text, more);
  };
  switch (random() % 8) {
    case 0: return {"not (" + a.text + ")", [=](const Seen& seen, int now) { return !a.holds(seen, now); }};
    case 1: return {binary("and"), [=](const Seen& seen, int now) { return a.holds(seen, now) && b.holds(seen, now); }};
    case 2: return {binary("or"), [=](const Seen& seen, int now) { return a.holds(seen, now) || b.holds(seen, now); }};
    case 3:
      return {binary("implies"), [=](const Seen& seen, int now) { return !a.holds(seen, now) || b.holds(seen, now); }};
    case 4:
      return {"previously (" + a.text + ")",
              [=](const Seen& seen, int now) { return now != 0 && a.holds(seen, now - 1); }};
    case 5:
      return {"once (" + a.text + ")" + within, [=](const Seen& seen, int now) {
                return std::ranges::any_of(recent(seen, now), [&](int then) { return a.holds(seen, then); });
              }};
    case 6:
      return {"always (" + a.text + ")" + within, [=](const Seen& seen, int now) {
                return std::ranges::all_of(recent(seen, now), [&](int then) { return a.holds(seen, then); });
              }};
    default:
      return {binary("since", within), [=](const Seen& seen, int now) {
                return std::ranges::any_of(recent(seen, now), [&](int then) {
                  return b.holds(seen, then) && std::ranges::all_of(std::views::iota(then + 1, now + 1),
                                                                    [&](int i) { return a.holds(seen, i); });
                });
              }};
  }
}

using Breaches = std::set<std::pair<std::size_t, std::string>>;

Breaches naiveBreaches(const Naive& formula, const Rule& rule, const std::vector<Happening>& run) {
  Breaches breaches;
  for (int value = 1; value <= (rule.variables.empty() ? 1 : 4); ++value) {
    Seen seen;
    bool hasAppeared = rule.variables.empty();
    for (const auto& [i, happening] : std::views::enumerate(run)) {
      const auto& atoms = happening.atoms;
      const std::array holding{atoms[0] == value, atoms[1] == value, atoms[2] != 0, atoms[3] != 0, atoms[4] != 0};
      if (!holding[0] && !holding[1] && !holding[2] && !holding[3]) continue;
      hasAppeared = hasAppeared || holding[0] || holding[1];
      seen.emplace_back(happening.timeNs, holding);
      if (hasAppeared && !formula.holds(seen, static_cast<int>(seen.size()) - 1))
        breaches.emplace(i, rule.variables.empty() ? "" : fmt::to_string(value));
    }
  }
  return breaches;
}

/// -1 if the rule does not name it.
int bitOf(const Rule& rule, std::size_t atom) {
  const auto found = std::ranges::find(rule.atoms, kAtoms[atom], &Atom::text);
  return found != rule.atoms.end() ? static_cast<int>(found - rule.atoms.begin()) : -1;
}

Breaches monitoredBreaches(const Rule& rule, const std::vector<Happening>& run) {
  Breaches breaches;
  Monitor monitor(rule);
  for (const auto& [i, happening] : std::views::enumerate(run)) {
    Monitor::Event event{.timeNs = happening.timeNs};
    std::map<std::string, Monitor::Atoms> byValue;
    for (const auto& [atom, value] : std::views::enumerate(happening.atoms)) {
      if (value != 0)
        (atom < 2   ? byValue[fmt::to_string(value)]
         : atom < 4 ? event.forAll
                    : event.expressions) |= Monitor::Atoms{1} << bitOf(rule, atom);
    }
    event.byValue.assign(byValue.begin(), byValue.end());
    monitor.take(event, [&](const Monitor::Breach& breach) { EXPECT_TRUE(breaches.emplace(i, breach.value).second); });
  }
  return breaches;
}

TEST(Monitor, AgreesWithTheDefinitions) {
  std::mt19937 random(1);
  std::size_t broken = 0;
  for (int round = 0; round < 3000; ++round) {
    const Naive formula = randomFormula(random, 1 + round % 4);
    const auto rules = parseRules("rule random: " + formula.text);
    if (!rules && rules.error().message.contains("names none")) continue;
    ASSERT_TRUE(rules) << formula.text << ": " << rules.error().message;
    std::vector<Happening> run(30);
    for (std::uint64_t timeNs = 0; Happening& happening : run) {
      happening.timeNs = timeNs += random() % 3;
      for (const auto& [atom, value] : std::views::enumerate(happening.atoms))
        value = bitOf(rules->front(), atom) < 0 || random() % 3 != 0 ? 0 : 1 + static_cast<int>(random() % 4);
    }
    const Breaches expected = naiveBreaches(formula, rules->front(), run);
    ASSERT_EQ(monitoredBreaches(rules->front(), run), expected) << formula.text;
    broken += expected.empty() ? 0 : 1;
  }
  EXPECT_GT(broken, 1000);
}

// If each event without a value went through all values, this would take hours.
TEST(Monitor, TakesManyValuesThatEachHaveTheirOwnTime) {
  constexpr std::uint64_t kValues = 200'000;
  const auto rules = parseRules(fmt::format("rule r: throw c implies once call a(x = $1) within {}ns", kValues - 2));
  Monitor monitor(rules->front());
  std::vector<std::string> broken;
  for (std::uint64_t i = 0; i < kValues; ++i) {
    const auto report = [&](const Monitor::Breach& breach) { broken.emplace_back(breach.value); };
    monitor.take({.timeNs = i, .byValue = {{fmt::to_string(i), 2}}}, report);
    monitor.take({.timeNs = i, .forAll = 1}, report);
  }
  EXPECT_THAT(broken, testing::ElementsAre("0"));
}

}  // namespace
}  // namespace reel::test
