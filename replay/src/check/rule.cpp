#include "check/rule.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <ranges>

#include "reel/replay/navigation.h"

namespace reel::replay {
namespace {

constexpr int kDeepestNesting = 200;
constexpr std::string_view kSpace = " \t\r\n";

std::string trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return std::string(text.substr(0, text.find_last_not_of(kSpace) + 1));
}

bool isInName(unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; }

class Parser {
 public:
  class Mistake : public std::runtime_error {
   public:
    using std::runtime_error::runtime_error;
  };

  explicit Parser(std::string_view text) : rest_(text) {
    if (rest_.starts_with("\xEF\xBB\xBF")) rest_.remove_prefix(3);
  }

  std::vector<Rule> all() {
    std::vector<Rule> rules;
    do {
      if (!accept("rule")) fail(rules.empty() ? "'rule NAME:'" : "an operator or the next rule");
      rule_ = {.name = trimmed(take(rest_.find_first_of(":\n")))};
      if (rule_.name.empty() || !rest_.starts_with(':')) throw Mistake("a rule begins as in 'rule NAME:'");
      take(1);
      implication();
      if (std::ranges::all_of(rule_.atoms, [](const Atom& atom) { return atom.kind == Atom::Kind::Expression; })) {
        line_ = rule_.atoms.front().line;
        throw Mistake("a rule is checked at the events that it names, and this one names none");
      }
      rules.push_back(std::move(rule_));
    } while (!peek().empty());
    return rules;
  }

  [[nodiscard]] std::size_t line() const { return line_; }

 private:
  using Kind = Formula::Kind;
  using Index = std::uint32_t;

  std::string_view take(std::size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    if (!rest_.empty()) line_ += std::ranges::count(taken, '\n');
    return taken;
  }

  /// The next word or bracket.
  std::string_view peek() {
    for (take(rest_.find_first_not_of(kSpace)); rest_.starts_with('#'); take(rest_.find_first_not_of(kSpace)))
      take(rest_.find('\n'));
    return rest_.substr(0, std::max<std::size_t>(rest_.find_first_of(" \t\r\n(){}#"), 1));
  }

  bool accept(std::string_view word) { return peek() == word && !take(word.size()).empty(); }

  [[noreturn]] void fail(std::string_view wanted) {
    throw Mistake(
        fmt::format("{} is missing {}", wanted, peek().empty() ? "at the end" : fmt::format("before {:?}", peek())));
  }

  Index add(Formula formula) {
    rule_.formulas.push_back(formula);
    return rule_.formulas.size() - 1;
  }
  Index negated(Index formula) { return add({Kind::Not, formula}); }

  template <class Parse>
  Index nested(Parse parse) {
    if (++depth_ > kDeepestNesting) throw Mistake(fmt::format("it nests deeper than {}", kDeepestNesting));
    const Index formula = parse();
    --depth_;
    return formula;
  }

  Index implication() {
    const Index left = disjunction();
    if (!accept("implies")) return left;
    return negated(add({Kind::And, left, negated(nested([this] { return implication(); }))}));
  }

  Index disjunction() {
    Index left = conjunction();
    while (accept("or")) left = negated(add({Kind::And, negated(left), negated(conjunction())}));
    return left;
  }

  Index conjunction() {
    Index left = since();
    while (accept("and")) left = add({Kind::And, left, since()});
    return left;
  }

  Index since() {
    Index left = unary();
    while (accept("since")) left = add({Kind::Since, left, unary(), within()});
    return left;
  }

  std::uint64_t within() {
    if (!accept("within")) return UINT64_MAX;
    const auto ns = durationNsIn(peek());
    if (!ns || *ns < 0) fail("a time such as 5ms");
    take(peek().size());
    return static_cast<std::uint64_t>(std::min(*ns, 1e18));
  }

  Index unary() {
    return nested([this] {
      if (accept("not")) return negated(unary());
      if (accept("previously")) return add({Kind::Previously, unary()});
      if (accept("once")) return add({Kind::Since, add({}), unary(), within()});
      if (accept("always")) return negated(add({Kind::Since, add({}), negated(unary()), within()}));
      if (!accept("(")) return atom();
      const Index inner = implication();
      if (!accept(")")) fail("')'");
      return inner;
    });
  }

  /// What the bracket at hand encloses, divided at its own commas.
  std::vector<std::string> enclosed() {
    std::vector<std::string> parts;
    int depth = 0;
    char quote = 0;
    for (std::size_t i = 0, start = 1; i < rest_.size(); ++i) {
      const char letter = rest_[i];
      if (quote != 0 || letter == '"' || letter == '\'') {
        quote = quote == 0 ? letter : letter == quote ? '\0' : quote;
        i += letter == '\\' ? 1 : 0;
        continue;
      }
      depth += std::string_view("([{").contains(letter) ? 1 : std::string_view(")]}").contains(letter) ? -1 : 0;
      if (depth != 0 && (depth != 1 || letter != ',')) continue;
      parts.push_back(trimmed(rest_.substr(start, i - start)));
      start = i + 1;
      if (depth == 0) return take(start), parts;
    }
    throw Mistake(fmt::format("'{}' is never closed", rest_.front()));
  }

  std::string name() {
    if (!peek().starts_with('"')) {
      if (peek().empty() || std::string_view("(){}").contains(peek())) fail("a name");
      return std::string(take(peek().size()));
    }
    take(1);
    const std::string_view quoted = take(rest_.find_first_of("\"\n"));
    if (!rest_.starts_with('"')) throw Mistake("a name has no closing quote");
    take(1);
    return std::string(quoted);
  }

  void addClauses(Atom& atom) {
    std::map<std::string, std::string> bindings;
    for (const std::string& clause : enclosed()) {
      const std::string_view word(clause.begin(), std::ranges::find_if_not(clause, isInName));
      const std::string rest = trimmed(std::string_view(clause).substr(word.size()));
      if (!word.empty() && rest.starts_with('=') && !rest.starts_with("==")) {
        bindings[std::string(word)] = trimmed(rest.substr(1));
      } else if (!clause.empty()) {
        atom.conditions.push_back(clause);
      }
    }
    if (bindings.empty()) return;
    if (rule_.variables.empty()) rule_.variables.assign_range(std::views::keys(bindings));
    if (!std::ranges::equal(rule_.variables, std::views::keys(bindings)))
      throw Mistake(fmt::format("an event must give a value to all of the rule's variables ({}), or to none",
                                fmt::join(rule_.variables, ", ")));
    atom.bindings.assign_range(std::views::values(bindings));
  }

  Index atom() {
    static const std::map<std::string_view, Atom::Kind> kKinds{
        {"call", Atom::Kind::Call},   {"return", Atom::Kind::Return}, {"at", Atom::Kind::Line},
        {"throw", Atom::Kind::Throw}, {"catch", Atom::Kind::Catch},   {"event", Atom::Kind::Event}};
    const auto kind = kKinds.find(peek());
    Atom atom{.line = line_};
    const std::string_view start = rest_;
    if (kind != kKinds.end()) {
      take(kind->first.size());
      atom.kind = kind->second;
      atom.name = name();
      take(rest_.find_first_not_of(" \t"));
      if (rest_.starts_with('(')) addClauses(atom);
    } else if (peek() == "{") {
      atom.conditions = enclosed();
    } else {
      fail("call, return, at, throw, catch, event or {EXPR}");
    }
    atom.text = trimmed(start.substr(0, start.size() - rest_.size()));
    const auto known = std::ranges::find(rule_.atoms, atom.text, &Atom::text) - rule_.atoms.begin();
    if (known == Rule::kMostAtoms) throw Mistake(fmt::format("a rule can name {} events and expressions", known));
    if (known == std::ssize(rule_.atoms)) rule_.atoms.push_back(std::move(atom));
    return add({Kind::Atom, static_cast<Index>(known)});
  }

  std::string_view rest_;
  std::size_t line_ = 1;
  int depth_ = 0;
  Rule rule_;
};

}  // namespace

Result<std::vector<Rule>> parseRules(std::string_view text) {
  Parser parser(text);
  try {
    return parser.all();
  } catch (const Parser::Mistake& mistake) {
    return badInput("{}: {}", parser.line(), mistake.what());
  }
}

}  // namespace reel::replay
