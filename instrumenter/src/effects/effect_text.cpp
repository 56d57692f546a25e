#include "effects/effect_text.h"

#include <fmt/format.h>

#include <cctype>

#include "effects/verbs.h"
#include "rewrite/quoting.h"

namespace reel::instrumenter {
namespace {

class Expander {
 public:
  Expander(const EffectOperands& operands, EffectText& out) : operands_(operands), out_(out) {}

  std::string expand(std::string_view text) {
    std::string result;
    for (std::size_t at = 0; at < text.size();) {
      const std::string_view rest = text.substr(at);
      const bool startsWord = at == 0 || (std::isalnum(text[at - 1]) == 0 &&
                                          std::string_view("_.>").find(text[at - 1]) == std::string_view::npos);
      const auto replace = [&](std::string_view word, std::string_view with) {
        if (!rest.starts_with(word)) return false;
        result += with;
        at += word.size();
        return true;
      };
      if (replace("$result", operands_.result) || replace("$rest", operands_.rest)) continue;
      if (startsWord && replace("length(", "__reel_length(")) continue;
      if (rest.size() > 1 && rest[0] == '$' && rest[1] >= '1' && rest[1] <= '9') {
        replace(rest.substr(0, 2), operands_.arguments.at(rest[1] - '1'));
      } else if (startsWord && rest.starts_with("old(")) {
        const std::string_view whole = rest.substr(0, closingParenthesis(rest, 3) + 1);
        replace(whole, remembered(expand(whole.substr(3))));
      } else {
        result += text[at++];
      }
    }
    return result;
  }

 private:
  std::string remembered(const std::string& expression) {
    const std::string word = fmt::format("{}[{}]", operands_.old, out_.oldCount++);
    out_.before += fmt::format("{}=(unsigned long){};", word, expression);
    return fmt::format("((__typeof__((void)0,{})){})", expression, word);
  }

  const EffectOperands& operands_;
  EffectText& out_;
};

}  // namespace

std::size_t closingParenthesis(std::string_view text, std::size_t open) {
  int depth = 0;
  for (std::size_t at = open; at < text.size(); ++at) {
    if (text[at] == '(') ++depth;
    if (text[at] == ')' && --depth == 0) return at;
  }
  return std::string_view::npos;
}

EffectText effectText(const Effects& effects, const EffectOperands& operands) {
  EffectText out;
  Expander expander(operands, out);
  for (const Clause& clause : effects.clauses) {
    const std::string marker = effects.isBuiltIn ? "" : lineMarker(effects.file, clause.line);
    out.before += marker;
    out.after += marker;
    if (clause.verb->name == "prints") {
      for (const std::string& counter : operands.counters)
        out.after += fmt::format("__reel_may_write({0},sizeof*{0});", counter);
    }
    std::vector<std::string> given = clause.operands;
    given.resize(3);
    const auto statement = [&](std::string_view pattern) {
      const std::string call = fmt::format(fmt::runtime(pattern), given[0], given[1], given[2]);
      return call.empty() || clause.condition.empty() ? call : fmt::format("if({}){}", clause.condition, call);
    };
    const std::string early = statement(clause.verb->before);
    const std::string before = expander.expand(early);
    const std::string after = expander.expand(statement(clause.verb->after));
    (early.find("$result") == std::string::npos ? out.before : out.after) += before;
    out.after += after;
  }
  return out;
}

}  // namespace reel::instrumenter
