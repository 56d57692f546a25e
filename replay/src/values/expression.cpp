// A parser that makes code for a stack. No operator has a side effect, and a null pointer or a division by zero gives a
// marked value, so both arms of a condition can be evaluated.
#include "values/expression.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <map>

#include "values/library_operators.h"
#include "values/operators.h"

namespace reel::replay {
namespace {

constexpr int kDeepestNesting = 200;

bool isWordLetter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '$' || letter < 0;
}
bool isDigit(char letter) { return letter >= '0' && letter <= '9'; }

int precedenceOf(std::string_view op) {
  static const std::map<std::string_view, int> kLevels{{"||", 1}, {"&&", 2}, {"|", 3}, {"^", 4},  {"&", 5},  {"==", 6},
                                                       {"!=", 6}, {"<", 7},  {">", 7}, {"<=", 7}, {">=", 7}, {"<<", 8},
                                                       {">>", 8}, {"+", 9},  {"-", 9}, {"*", 10}, {"/", 10}, {"%", 10}};
  const auto found = kLevels.find(op);
  return found != kLevels.end() ? found->second : 0;
}

std::size_t tokenLength(std::string_view text) {
  const bool isNumber = isDigit(text[0]) || (text.size() > 1 && text[0] == '.' && isDigit(text[1]));
  std::size_t length = 1;
  if (isNumber || isWordLetter(text[0])) {
    const auto isExponentSign = [&] {
      return (text[length] == '-' || text[length] == '+') && (text[length - 1] | ' ') == 'e' && !text.starts_with("0x");
    };
    while (length < text.size() &&
           (isWordLetter(text[length]) || (isNumber && (text[length] == '.' || isExponentSign()))))
      ++length;
  } else if (text[0] == '\'') {
    length = std::min(text.find('\'', text.starts_with("'\\") ? 3 : 1), text.size() - 1) + 1;
  } else if (text[0] == '"') {
    while (length < text.size() && text[length] != '"') length += text[length] == '\\' ? 2 : 1;
    length = std::min(length + 1, text.size());
  } else if (const std::string_view pair = text.substr(0, 2);
             precedenceOf(pair) != 0 || pair == "->" || pair == "::" || pair == "++" || pair == "--") {
    length = pair.size();
  }
  return length;
}

using Operands = std::span<const Value>;

class Parser {
 public:
  Parser(Types& types, const Names& names, std::string_view text) : types_(types), names_(names), rest_(text) {
    advance();
  }

  std::vector<Expression::Instruction> whole() {
    conditional();
    if (token_ == "=" || token_ == "++" || token_ == "--") throw ExpressionError("a recording cannot be changed");
    if (!token_.empty()) throw ExpressionError("'{}' is not expected there", token_);
    return std::move(code_);
  }

 private:
  std::string_view advance() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    const std::string_view next = rest_.substr(0, rest_.empty() ? 0 : tokenLength(rest_));
    rest_.remove_prefix(next.size());
    return std::exchange(token_, next);
  }

  bool accept(std::string_view wanted) { return token_ == wanted && !advance().empty(); }

  void expect(std::string_view wanted) {
    if (!accept(wanted))
      throw ExpressionError("'{}' is missing {}", wanted,
                            token_.empty() ? "at the end" : fmt::format("before '{}'", token_));
  }

  std::string_view word() {
    if (token_.empty() || !isWordLetter(token_[0]) || isDigit(token_[0]))
      throw ExpressionError("a name is missing {}", token_.empty() ? "at the end" : fmt::format("before '{}'", token_));
    return advance();
  }

  template <class Run>
  void emit(std::size_t operandCount, const Run& run) {
    code_.push_back({operandCount, [run](View& view, const Names&, Operands operands) { return run(view, operands); }});
  }

  void constant(const Value& value) {
    emit(0, [value](View&, Operands) { return value; });
  }

  template <class Parse>
  void nested(Parse parse) {
    if (++depth_ > kDeepestNesting) throw ExpressionError("it nests deeper than {}", kDeepestNesting);
    parse();
    --depth_;
  }

  void conditional() {
    binary(1);
    if (!accept("?")) return;
    nested([&] {
      conditional();
      expect(":");
      conditional();
    });
    emit(3, [](View& view, Operands all) { return choose(view, all[0], all[1], all[2]); });
  }

  void binary(int lowest) {
    unary();
    while (precedenceOf(token_) >= lowest) {
      const std::string op(advance());
      binary(precedenceOf(op) + 1);
      emit(2, [op](View& view, Operands both) { return applyBinary(view, op, both[0], both[1]); });
    }
  }

  void unary() {
    nested([&] {
      if (token_.size() == 1 && std::string_view("-+!~*&").find(token_) != std::string_view::npos) {
        const char op = advance()[0];
        unary();
        return emit(1, [op](View& view, Operands one) { return applyUnary(view, op, one[0]); });
      }
      const bool isSize = accept("sizeof");
      const Type* type = enclosedType();
      if (isSize) {
        type != nullptr ? constant(View::without(*type, {})) : unary();
        return emit(1, sizeOf);
      }
      if (type == nullptr) return primary(), postfix();
      unary();
      convertTo(*type);
    });
  }

  static Value sizeOf(View& view, Operands one) {
    const Type& sized = view.types().completed(one[0].type);
    if (sized.size == 0) throw ExpressionError("the size of '{}' is not known", sized.name);
    return View::fromBits(view.types().basic(TypeKind::Integer, sizeof(long), false), sized.size);
  }

  void convertTo(const Type& type) {
    emit(1, [&type](View& view, Operands one) { return convert(view, one[0], type); });
  }

  void index(std::string_view close) {
    conditional();
    expect(close);
    emit(2, [](View& view, Operands both) { return element(view, both[0], both[1]); });
  }

  void postfix() {
    while (token_ == "." || token_ == "->" || token_ == "[") {
      const std::string_view op = advance();
      if (op == "[") {
        index("]");
        continue;
      }
      const std::string name(word());
      if (!accept("(")) {
        emit(1, [name](View& view, Operands one) { return member(view, one[0], name); });
        continue;
      }
      if (op == "->") emit(1, [](View& view, Operands one) { return applyUnary(view, '*', one[0]); });
      if (name == "at") {
        index(")");
        continue;
      }
      expect(")");
      emit(1, [name](View& view, Operands one) { return callMethod(view, one[0], name); });
    }
    if (token_ == "(") throw ExpressionError("a recording cannot call a function");
  }

  void primary() {
    if (accept("(")) return conditional(), expect(")");
    if (token_.starts_with('\'')) return constant(character(advance()));
    if (!token_.empty() && (isDigit(token_[0]) || (token_[0] == '.' && token_.size() > 1)))
      return constant(number(advance()));
    if (token_.starts_with('"')) return constant(literal(advance()));
    if (accept("static_cast") || accept("reinterpret_cast") || accept("const_cast")) {
      const Type* type = enclosedType("<", ">");
      if (type == nullptr) throw ExpressionError("a cast needs a type that the recording has");
      expect("(");
      conditional();
      expect(")");
      return convertTo(*type);
    }
    const std::string name = qualifiedName();
    if (name == "true" || name == "false")
      return constant(View::fromBits(types_.basic(TypeKind::Bool, 1, false), name == "true" ? 1 : 0));
    if (name == "nullptr" || name == "NULL" || name == "__null")
      return constant(View::fromBits(types_.pointerTo(types_.basic(TypeKind::Void, 0)), 0));
    code_.push_back({0, [name, global = std::optional<Value>()](View& view, const Names& names, Operands) mutable {
                       if (auto local = global ? std::nullopt : names.findLocal(view, name)) return std::move(*local);
                       return global ? *global : global.emplace(names.findGlobal(name));
                     }});
  }

  /// The elements of a pack are named as in args#0.
  std::string qualifiedName() {
    std::string name = token_ == "::" ? "" : std::string(word());
    while (accept("::")) name += fmt::format("::{}", word());
    return accept("#") ? fmt::format("{}#{}", name, advance()) : name;
  }

  Value literal(std::string_view text) {
    if (text.size() < 2 || !text.ends_with('"')) throw ExpressionError("{} has no closing quote", text);
    Value value;
    for (std::size_t at = 1; at + 1 < text.size(); at += text[at] == '\\' ? 2 : 1)
      value.bytes.push_back(
          {static_cast<std::uint8_t>(*character(fmt::format("'{}'", text.substr(at, text[at] == '\\' ? 2 : 1))).word)});
    value.bytes.emplace_back();
    value.type = &types_.arrayOf(types_.basic(TypeKind::Character, 1), value.bytes.size());
    return value;
  }

  Value character(std::string_view text) {
    const std::map<std::string_view, char> escapes{{"\\0", 0},     {"\\n", '\n'}, {"\\t", '\t'}, {"\\r", '\r'},
                                                   {"\\\\", '\\'}, {"\\'", '\''}, {"\\\"", '"'}};
    const std::string_view inside = text.substr(1, text.size() - 2);
    if (text.size() < 3 || !text.ends_with('\'') || (inside.size() != 1 && !escapes.contains(inside)))
      throw ExpressionError("{} is no character", text);
    return View::fromBits(types_.basic(TypeKind::Character, 1),
                          static_cast<unsigned char>(inside.size() == 1 ? inside[0] : escapes.at(inside)));
  }

  Value number(std::string_view text) {
    const std::string_view prefix = text.substr(0, 2);
    const int base = prefix == "0x" || prefix == "0X" ? 16 : prefix == "0b" ? 2 : text[0] == '0' ? 8 : 10;
    if (base != 16 && text.find_first_of(".eE") != std::string_view::npos) return real(text);
    std::uint64_t bits = 0;
    const auto [end, error] = std::from_chars(text.begin() + (base == 16 || base == 2 ? 2 : 0), text.end(), bits, base);
    const std::string_view suffix(end, text.end());
    if (error != std::errc() || suffix.find_first_not_of("uUlL") != std::string_view::npos)
      throw ExpressionError("'{}' is no number of up to 64 bits", text);
    const bool isUnsigned = suffix.find_first_of("uU") != std::string_view::npos;
    const bool isLong = suffix.find_first_of("lL") != std::string_view::npos ||
                        bits > (isUnsigned || base != 10 ? UINT32_MAX : INT32_MAX);
    return View::fromBits(
        types_.basic(TypeKind::Integer, isLong ? sizeof(long) : sizeof(int),
                     !isUnsigned && bits <= static_cast<std::uint64_t>(isLong ? INT64_MAX : INT32_MAX)),
        bits);
  }

  Value real(std::string_view text) {
    double number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    const std::string_view suffix(end, text.end());
    if (error != std::errc() || (!suffix.empty() && suffix != "f")) throw ExpressionError("'{}' is no number", text);
    return View::fromReal(types_.basic(TypeKind::Float, suffix.empty() ? sizeof(double) : sizeof(float)), number);
  }

  /// Takes "(type)" if that is what follows.
  const Type* enclosedType(std::string_view open = "(", std::string_view close = ")") {
    const std::pair start(token_, rest_);
    const Type* type = accept(open) ? baseType() : nullptr;
    if (type == nullptr) {
      std::tie(token_, rest_) = start;
      return nullptr;
    }
    for (skipQualifiers(); accept("*"); skipQualifiers()) type = &types_.pointerTo(*type);
    expect(close);
    return type;
  }

  void skipQualifiers() {
    while (accept("const") || accept("volatile")) {
    }
  }

  const Type* baseType() {
    skipQualifiers();
    if (token_ == "struct" || token_ == "union" || token_ == "enum") {
      const std::string_view keyword = advance();
      const std::string name = fmt::format("{} {}", keyword, word());
      if (const Type* type = names_.findType(name)) return type;
      throw ExpressionError("the recording has no '{}'", name);
    }
    std::map<std::string_view, int> words;
    for (const auto keywords = {"void", "bool", "_Bool", "char", "short", "int", "long", "signed", "unsigned", "float",
                                "double", "__int128"};
         std::ranges::find(keywords, token_) != keywords.end(); skipQualifiers()) {
      ++words[advance()];
    }
    if (words.empty())
      return token_.empty() || !isWordLetter(token_[0]) || isDigit(token_[0]) ? nullptr
                                                                              : names_.findType(qualifiedName());
    const auto has = [&](std::string_view keyword) { return words.contains(keyword); };
    if (has("void")) return &types_.basic(TypeKind::Void, 0);
    if (has("bool") || has("_Bool")) return &types_.basic(TypeKind::Bool, 1, false);
    if (has("double") && has("long")) return &types_.basic(TypeKind::ExtendedFloat, sizeof(long double));
    if (has("float") || has("double"))
      return &types_.basic(TypeKind::Float, has("float") ? sizeof(float) : sizeof(double));
    const std::uint64_t size = has("char") ? 1 : has("short") ? 2 : has("long") ? 8 : has("__int128") ? 16 : 4;
    return &types_.basic(size == 1 ? TypeKind::Character : TypeKind::Integer, size, !has("unsigned"));
  }

  std::vector<Expression::Instruction> code_;
  Types& types_;
  const Names& names_;
  std::string_view rest_;
  std::string_view token_;
  int depth_ = 0;
};

}  // namespace

Expression::Expression(Types& types, const Names& names, std::string_view text)
    : code_(Parser(types, names, text).whole()) {}

Value Expression::evaluate(View& view, const Names& names) {
  stack_.clear();
  for (const auto& [operandCount, run] : code_) {
    Value result = run(view, names, std::span(stack_).last(operandCount));
    stack_.resize(stack_.size() - operandCount);
    stack_.push_back(std::move(result));
  }
  if (stack_.back().mark.certainty == Certainty::NullPointer) throw ExpressionError("it goes through a null pointer");
  return std::move(stack_.back());
}

Number truthOf(View& view, const Value& value) {
  const bool isBool = value.type->kind == TypeKind::Bool;
  return isBool ? view.numberOf(value)
                : view.numberOf(convert(view, value, view.types().basic(TypeKind::Bool, 1, false)));
}

Result<Value> evaluate(View& view, const Names& names, std::string_view expression) {
  try {
    return Expression(view.types(), names, expression).evaluate(view, names);
  } catch (const ExpressionError& error) {
    return noAnswer("{}", error.what());
  }
}

}  // namespace reel::replay
