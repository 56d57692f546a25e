#include "reel/replay/check.h"

#include <algorithm>
#include <ranges>

#include "check/occurrences.h"
#include "notices.h"
#include "reel/format/mapped_file.h"
#include "similar_names.h"
#include "trail/terms.h"
#include "values/expression.h"
#include "values/operators.h"
#include "values/printer.h"

namespace reel::replay {
namespace {

using Kind = Atom::Kind;

/// A rule that cannot be checked.
class Mistake : public std::runtime_error {
 public:
  Mistake(const Atom& atom, std::string_view cause)
      : std::runtime_error(fmt::format("{}: {}: {}", atom.line, atom.text, cause)) {}
};

void refuseUnseenCalls(const Recording& recording, const Atom& atom, const Function& function) {
  for (std::uint32_t site = 0; function.table->isTagged() && site < function.table->sites.size(); ++site) {
    for (const Term term : Term::ofSite(function, site).transform(&Term::all).value_or({})) {
      if ((term.kind() != TermKind::Library && term.kind() != TermKind::Call) || !isNamedBy(term.text(), atom.name))
        continue;
      throw Mistake(atom,
                    fmt::format("C++ does not record its calls of code without hooks; name their lines, as in 'at {}'",
                                recording.placeOf(function.locationOf(site))));
    }
  }
}

void addCalls(const Recording& recording, const Atom& atom, Wanted& wanted) {
  const std::size_t before = wanted.functions.size();
  const auto& functions = recording.engine().program->functions();
  for (const Function& function : functions) {
    if (matchesName(atom.name, function.table->name)) wanted.functions.push_back(function.entryCounter);
  }
  const bool hasHooks = wanted.functions.size() != before;
  const bool mayBePointedTo = !hasHooks && recording.engine().program->functionAddress(atom.name) != 0;
  bool isCalled = false;
  for (const Function& function : functions) {
    const auto mayCall = [&](const CallSite& call) {
      return call.table->kind == format::CallKind::Indirect
                 ? mayBePointedTo
                 : call.callee.name == 0 && matchesName(atom.name, call.table->callee);
    };
    isCalled = isCalled || std::ranges::any_of(function.calls, mayCall);
    if (!hasHooks) refuseUnseenCalls(recording, atom, function);
  }
  wanted.hasCallsOut = wanted.hasCallsOut || isCalled;
  if (!hasHooks && !isCalled)
    throw Mistake(
        atom, fmt::format("the recording has no such function{}", suggestion(atom.name, recording.functionNames())));
}

class Checker {
 public:
  using Visit = std::function<bool(const Violation&)>;

  Checker(const Recording& recording, const std::vector<Rule>& rules, const Visit& visit)
      : recording_(recording), engine_(recording.engine()), rules_(rules), visit_(visit) {
    for (const Rule& rule : rules) monitors_.emplace_back(rule);
  }

  Undecided run() {
    Wanted wanted;
    std::vector<std::string> callees;
    for (const Atom& atom : rules_ | std::views::transform(&Rule::atoms) | std::views::join) {
      if (atom.kind == Kind::Line) {
        const auto hits = lineNamed(recording_, atom.name);
        if (!hits) throw Mistake(atom, hits.error().message);
        wanted.lines.append_range(lines_[&atom] = hits->counters());
      } else if (atom.kind <= Kind::Return) {
        addCalls(recording_, atom, wanted);
        callees.push_back(atom.name);
        wanted.hasReturns = wanted.hasReturns || atom.kind == Kind::Return;
      } else if (atom.kind != Kind::Expression) {
        wanted.notices |= atom.kind == Kind::Event ? kNamedNotices : kExceptionNotices;
      }
    }
    wanted.isCallee = [&](const std::string& name) {
      return std::ranges::any_of(callees, [&](const std::string& pattern) { return matchesName(pattern, name); });
    };
    forEachOccurrence(engine_, std::move(wanted), [this](const Occurrence& found) { return take(found), goesOn_; });
    for (const auto& [atom, reason] : meaningless_) {
      if (!reason.empty()) throw Mistake(*atom, reason);
    }
    return undecided_;
  }

 private:
  /// An atom at one place in one thread.
  struct Test {
    const Atom* atom = nullptr;
    Monitor::Atoms bit = 0;
    std::vector<std::optional<Expression>> parsed;  // its conditions, then its bindings
    bool isOutOfScope = false;
  };
  struct Plan {
    std::vector<std::pair<std::size_t, std::vector<Test>>> byRule;  // expressions last
    bool numbersArguments = false;
  };

  [[nodiscard]] bool matches(const Atom& atom, const Occurrence& found) const {
    if (atom.kind != found.kind) return false;
    return atom.kind == Kind::Line ? std::ranges::contains(lines_.at(&atom), found.site)
                                   : matchesName(atom.name, std::string(found.name));
  }

  Plan& planFor(const Occurrence& found) {
    const auto [entry, isNew] = plans_.try_emplace(
        {found.kind, found.site, found.thread, std::string(found.site == kNoSite ? found.name : "")});
    Plan& plan = entry->second;
    for (std::size_t number = 0; isNew && number < rules_.size(); ++number) {
      std::vector<Test> tests;
      for (const bool isExpression : {false, true}) {
        for (const auto& [i, atom] : std::views::enumerate(rules_[number].atoms)) {
          if (isExpression ? atom.kind != Kind::Expression || tests.empty() : !matches(atom, found)) continue;
          tests.push_back({&atom, Monitor::Atoms{1} << i,
                           std::vector<std::optional<Expression>>(atom.conditions.size() + atom.bindings.size())});
          plan.numbersArguments = plan.numbersArguments || (found.kind <= Kind::Return && atom.text.contains('$'));
        }
      }
      if (!tests.empty()) plan.byRule.emplace_back(number, std::move(tests));
    }
    return plan;
  }

  Value valueOf(Test& test, std::size_t number, View& view, const Names& names) {
    const Atom& atom = *test.atom;
    try {
      if (!test.parsed[number])
        test.parsed[number].emplace(
            *engine_.types, names,
            number < atom.conditions.size() ? atom.conditions[number] : atom.bindings[number - atom.conditions.size()]);
      return test.parsed[number]->evaluate(view, names);
    } catch (const ExpressionError& error) {
      const bool isUnknown = dynamic_cast<const UnknownName*>(&error) != nullptr;
      if (test.parsed[number] && (!isUnknown || atom.kind == Kind::Expression)) throw;
      throw Mistake(atom, error.what());
    }
  }

  /// Throws ExpressionError where it cannot tell.
  bool holds(Test& test, View& view, const Names& names) {
    try {
      for (std::size_t i = 0; !test.isOutOfScope && i < test.atom->conditions.size(); ++i) {
        const Number truth = truthOf(view, valueOf(test, i, view, names));
        if (test.atom->kind == Kind::Expression) meaningless_[test.atom].clear();
        if (truth.mark.certainty != Certainty::Exact)
          throw ExpressionError("{} is {}", test.atom->conditions[i], nameOf(truth.mark.certainty));
        if (truth.integer == 0) return false;
      }
    } catch (const UnknownName& error) {
      meaningless_.try_emplace(test.atom, error.what());
      test.isOutOfScope = true;
    }
    return !test.isOutOfScope;
  }

  std::string valuesOf(Test& test, const Rule& rule, View& view, const Names& names) {
    constexpr std::size_t kMostScalars = 1000;
    std::string text;
    for (const auto& [i, variable] : std::views::enumerate(rule.variables)) {
      const Shown shown = show(view, valueOf(test, test.atom->conditions.size() + i, view, names), kMostScalars);
      if (shown.certainty != Certainty::Exact) throw ExpressionError("{} is {}", variable, nameOf(shown.certainty));
      text.append(text.empty() ? "" : ", ").append(variable).append(" = ").append(shown.text);
    }
    return text;
  }

  Monitor::Event eventOf(const Occurrence& found, const Rule& rule, std::vector<Test>& tests, const Names& names) {
    Monitor::Event event{found.place, found.timeNs};
    for (Test& test : tests) {
      const bool isExpression = test.atom->kind == Kind::Expression;
      if ((isExpression && event.forAll == 0 && event.byValue.empty()) || !holds(test, *found.view, names)) continue;
      if (test.atom->bindings.empty()) {
        (isExpression ? event.expressions : event.forAll) |= test.bit;
        continue;
      }
      std::string values = valuesOf(test, rule, *found.view, names);
      const auto same = std::ranges::find_if(event.byValue, [&](const auto& one) { return one.first == values; });
      (same != event.byValue.end() ? *same : event.byValue.emplace_back(std::move(values), 0)).second |= test.bit;
    }
    return event;
  }

  void take(const Occurrence& found) {
    Plan& plan = planFor(found);
    std::vector<NamedValue> extras;
    if (plan.numbersArguments && found.frame != nullptr) {
      for (NamedValue& argument : Names(engine_, found.frame, found.thread).arguments()) {
        if (argument.name != "this")
          extras.push_back({fmt::format("${}", extras.size() + 1), std::move(argument.value)});
      }
      extras.append_range(found.extras);
    }
    const Names names(engine_, found.frame, found.thread, extras.empty() ? found.extras : extras);
    for (auto& [number, tests] : plan.byRule) {
      try {
        monitors_[number].take(eventOf(found, rules_[number], tests, names), [&](const Monitor::Breach& breach) {
          goesOn_ = goesOn_ && visit_(violationOf(rules_[number], found.place, breach));
        });
      } catch (const ExpressionError& error) {
        if (undecided_.count++ == 0)
          undecided_.first = eventAt(found.place, "").moment, undecided_.reason = error.what();
      }
    }
  }

  [[nodiscard]] Violation::Event eventAt(Monitor::Place place, std::string text) const {
    Walker walker(engine_);
    const Spot spot{place.chunk, place.step};
    const Walker::Found owner = place.depth != 0 ? walker.latestAt(spot, place.depth) : Walker::Found();
    return {walker.momentOf(owner.kind != Walker::Found::Kind::Lost ? owner.spot : spot),
            engine_.index->entryOf(place.chunk).thread, std::move(text)};
  }

  [[nodiscard]] Violation violationOf(const Rule& rule, Monitor::Place place, const Monitor::Breach& breach) const {
    Violation violation{rule.name, std::string(breach.value),
                        eventAt(place, rule.atoms[std::countr_zero(breach.atoms)].text)};
    std::map<std::uint64_t, Violation::Event> causes;
    for (const auto& [atom, latest] : std::views::zip(rule.atoms, breach.latest)) {
      if (latest.number != 0) causes.try_emplace(latest.number, eventAt(latest, atom.text));
    }
    violation.causes.assign_range(std::views::values(causes));
    return violation;
  }

  const Recording& recording_;
  Engine& engine_;
  const std::vector<Rule>& rules_;
  const Visit& visit_;
  std::deque<Monitor> monitors_;
  std::map<const Atom*, std::vector<std::uint32_t>> lines_;
  std::map<std::tuple<Kind, std::uint32_t, std::uint32_t, std::string>, Plan> plans_;
  std::map<const Atom*, std::string> meaningless_;  // why an expression has had no meaning at any event; or else empty
  Undecided undecided_;
  bool goesOn_ = true;
};

}  // namespace

Result<Undecided> check(const Recording& recording, const std::filesystem::path& rules,
                        const std::function<bool(const Violation&)>& visit) {
  const auto file = format::MappedFile::open(rules);
  if (!file) return failure(file);
  const auto parsed = parseRules(file->bytes());
  if (!parsed) return badInput("{}:{}", rules.string(), parsed.error().message);
  try {
    return Checker(recording, *parsed, visit).run();
  } catch (const Mistake& mistake) {
    return badInput("{}:{}", rules.string(), mistake.what());
  }
}

}  // namespace reel::replay
