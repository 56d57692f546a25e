#include "effects/effect_table.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

#include "effects/effect_text.h"
#include "effects/verbs.h"

namespace reel::instrumenter {
namespace {

constexpr std::string_view kBuiltIn =
#include "libc_effects.inc"
    ;

std::vector<std::string> splitOperands(llvm::StringRef text) {
  std::vector<std::string> operands;
  for (std::size_t start = 0, at = 0; at <= text.size() && !text.trim().empty(); ++at) {
    if (at == text.size() || text[at] == ',') {
      operands.push_back(text.slice(start, at).trim().str());
      start = at + 1;
    } else if (text[at] == '(') {
      at = closingParenthesis(text, at);
    }
  }
  return operands;
}

/// Returns the highest argument that the text names.
Result<unsigned> checkNames(llvm::StringRef text) {
  unsigned arity = 0;
  for (std::size_t at = text.find('$'); at != llvm::StringRef::npos; at = text.find('$', at + 1)) {
    const llvm::StringRef name = text.substr(at + 1).take_while(llvm::isAlnum);
    if (name.size() == 1 && name[0] >= '1' && name[0] <= '9') {
      arity = std::max<unsigned>(arity, name[0] - '0');
    } else if (name != "result") {
      return badInput("'${}' is neither $result nor an argument from $1 to $9", name.str());
    }
  }
  return arity;
}

bool isBalanced(llvm::StringRef text) {
  const std::string enclosed = "(" + text.str() + ")";
  return closingParenthesis(enclosed, 0) == enclosed.size() - 1;
}

Result<Clause> parseClause(llvm::StringRef text) {
  if (!isBalanced(text)) return badInput("the parentheses of '{}' do not match", text.str());
  Clause clause;
  text = text.trim();
  if (text.starts_with("if") && text.substr(2).ltrim().starts_with("(")) {
    const std::size_t open = text.find('(');
    const std::size_t close = closingParenthesis(text, open);
    clause.condition = text.slice(open + 1, close).str();
    text = text.substr(close + 1).ltrim();
  }
  const llvm::StringRef name = text.take_until([](char letter) { return letter == '('; }).trim();
  const auto* verb = std::ranges::find(kVerbs, std::string_view(name), &Verb::name);
  if (verb == kVerbs.end()) return badInput("'{}' is not an effect; docs/configuration.md lists them", name.str());
  clause.verb = verb;
  if (const std::size_t open = text.find('('); open != llvm::StringRef::npos) {
    if (closingParenthesis(text, open) != text.size() - 1) return badInput("text follows the effect '{}'", name.str());
    clause.operands = splitOperands(text.slice(open + 1, text.size() - 1));
  }
  if (verb->isSized && clause.operands.size() == 1) clause.operands.push_back("sizeof*(" + clause.operands[0] + ")");
  if (clause.operands.size() != verb->operands || llvm::is_contained(clause.operands, "")) {
    return badInput("'{}' takes {}{} operands", name.str(), verb->isSized ? "1 or " : "", verb->operands);
  }
  return clause;
}

Result<void> addClause(Effects& effects, const toml::node& node) {
  const auto text = node.value_exact<std::string>();
  if (!text) return badInput("an effect must be a string");
  auto clause = parseClause(*text);
  if (!clause) return failure(clause);
  const auto arity = checkNames(*text);
  if (!arity) return failure(arity);
  clause->line = node.source().begin.line;
  effects.arity = std::max(effects.arity, *arity);
  effects.isContained = effects.isContained || clause->verb->name == "contained";
  effects.writes = effects.writes || clause->verb->writes;
  effects.clauses.push_back(std::move(*clause));
  const EffectOperands stand{.arguments = std::vector<std::string>(effects.arity)};
  if (effectText(effects, stand).oldCount > Effects::kMostOldValues)
    return badInput("a function may use old() only {} times", Effects::kMostOldValues);
  return {};
}

}  // namespace

EffectTable EffectTable::builtIn() {
  EffectTable table;
  if (const auto added = addEffects(table, *toml::parse(kBuiltIn)["effects"].as_table(), "libc_effects.toml", true);
      !added)
    throw std::logic_error(added.error().message);
  return table;
}

Result<void> addEffects(EffectTable& table, const toml::table& section, const std::string& file, bool isBuiltIn) {
  for (const auto& [names, list] : section) {
    if (!list.is_array())
      return mistake(file, list.source(), fmt::format("the effects of '{}' must be a list of strings", names.str()));
    Effects effects{.file = file, .isBuiltIn = isBuiltIn};
    for (const toml::node& clause : *list.as_array()) {
      if (const auto added = addClause(effects, clause); !added)
        return mistake(file, clause.source(), added.error().message);
    }
    llvm::SmallVector<llvm::StringRef> functions;
    llvm::SplitString(names.str(), functions);
    for (const llvm::StringRef function : functions) table.set(function.str(), effects);
  }
  return {};
}

const Effects* EffectTable::find(std::string_view function) const {
  llvm::StringRef name = function;
  do {
    if (const auto found = functions_.find(std::string_view(name)); found != functions_.end()) return &found->second;
  } while (name.consume_front("__builtin_") || name.consume_back("_unlocked") || name.consume_back("64"));
  return nullptr;
}

}  // namespace reel::instrumenter
