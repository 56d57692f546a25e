#include "values/operators.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "similar_names.h"
#include "values/classes.h"
#include "values/library_operators.h"

namespace reel::replay {
namespace {

const Type& boolType(View& view) { return view.types().basic(TypeKind::Bool, 1, false); }
const Type& longType(View& view) { return view.types().basic(TypeKind::Integer, sizeof(long)); }

bool mayBeEmpty(const Type& type) {
  return type.templateName == "std::optional" || type.templateName == "std::expected";
}

Value addressOf(View& view, const Value& object, const Type& target) {
  const Type& pointer = view.types().pointerTo(target);
  if (object.bitWidth != 0) throw ExpressionError("a bit-field has no address");
  if (object.address)
    return View::fromBits(pointer, *object.address,
                          object.mark.certainty == Certainty::NullPointer ? Mark() : object.mark);
  if (hasValue(object.mark.certainty)) throw ExpressionError("it has no address: the program never took one");
  return View::without(pointer, object.mark);
}

Value decayed(View& view, const Value& wrapped) {
  if (wrapped.type->isInteger()) return wrapped;
  Value value = unwrapped(view, wrapped);
  if (value.type->isArray()) return addressOf(view, value, *value.type->target);
  if (value.type->kind == TypeKind::Function) return addressOf(view, value, *value.type);
  if (!value.type->isInteger() && !value.type->isFloat() && !value.type->isPointer())
    throw ExpressionError("'{}' is neither a number nor a pointer", value.type->name);
  return value;
}

const Type& promoted(View& view, const Value& value) {
  const Type& type = *value.type;
  if (type.isFloat()) return type;
  const bool fitsInt = type.size < sizeof(int) || (value.bitWidth != 0 && value.bitWidth < 8 * sizeof(int));
  return view.types().basic(TypeKind::Integer, fitsInt ? sizeof(int) : std::bit_ceil(type.size),
                            fitsInt || type.isSigned);
}

bool prevails(const Type& a, const Type& b) {
  if (a.isFloat() != b.isFloat()) return a.isFloat();
  return a.size != b.size ? a.size > b.size : !a.isSigned;
}

const Type& commonType(View& view, const Value& first, const Value& second) {
  const Type& a = promoted(view, first);
  const Type& b = promoted(view, second);
  return prevails(a, b) ? a : b;
}

template <class T>
std::optional<bool> compare(std::string_view op, const T& a, const T& b) {
  if (op == "==" || op == "!=") return (a == b) == (op == "==");
  if (op == "<" || op == ">") return op == "<" ? a < b : a > b;
  if (op == "<=" || op == ">=") return op == "<=" ? a <= b : a >= b;
  return std::nullopt;
}

template <class Real>
long double computeReal(std::string_view op, long double left, long double right) {
  const auto a = static_cast<Real>(left);
  const auto b = static_cast<Real>(right);
  if (op == "+" || op == "-") return op == "+" ? a + b : a - b;
  if (op == "*" || op == "/") return op == "*" ? a * b : a / b;
  throw ExpressionError("'{}' needs integers", op);
}

/// Nothing where C leaves the result undefined.
std::optional<UnsignedWide> computeInteger(std::string_view op, const Type& type, Wide a, Wide b) {
  const auto x = static_cast<UnsignedWide>(a);
  const auto y = static_cast<UnsignedWide>(b);
  if (op == "&" || op == "|" || op == "^") return op == "&" ? x & y : op == "|" ? x | y : x ^ y;
  if (op == "<<" || op == ">>") {
    if (y >= UnsignedWide{8} * type.size) return std::nullopt;
    return op == "<<" ? x << y : type.isSigned ? static_cast<UnsignedWide>(a >> y) : x >> y;
  }
  const bool divides = op == "/" || op == "%";
  if (divides && b == 0) return std::nullopt;
  if (!type.isSigned) return op == "+" ? x + y : op == "-" ? x - y : op == "*" ? x * y : op == "/" ? x / y : x % y;
  Wide result = 0;
  bool overflows = false;
  if (divides && b != -1) result = op == "/" ? a / b : a % b;
  if (op == "+") overflows = __builtin_add_overflow(a, b, &result);
  if (op == "-") overflows = __builtin_sub_overflow(a, b, &result);
  if (op == "*" || (op == "/" && b == -1)) overflows = __builtin_mul_overflow(a, b, &result);
  const std::uint64_t spare = 8 * (sizeof result - type.size);
  return overflows || (result << spare >> spare) != result ? std::nullopt : std::optional<UnsignedWide>(result);
}

Value pointerBinary(View& view, std::string_view op, const Value& left, const Value& right) {
  if (!left.type->isPointer() && op == "+") return pointerBinary(view, op, right, left);
  const Number a = view.numberOf(left);
  const Number b = view.numberOf(right);
  const Mark mark = worse(a.mark, b.mark);
  const bool isNumeric = !left.type->isFloat() && !right.type->isFloat();
  if (const auto holds = compare<std::uint64_t>(op, a.integer, b.integer); holds && isNumeric)
    return View::fromBits(boolType(view), *holds ? 1 : 0, mark);
  if (!isNumeric || !left.type->isPointer() || (op != "-" && (op != "+" || right.type->isPointer()))) {
    throw ExpressionError("'{}' does not apply to '{}' and '{}'", op, left.type->name, right.type->name);
  }
  const Type& target = view.types().completed(left.type->target);
  if (target.size == 0 && target.kind != TypeKind::Void)
    throw ExpressionError("the size of '{}' is not known", target.name);
  const auto size = static_cast<Wide>(std::max<std::uint64_t>(target.size, 1));
  if (right.type->isPointer()) return View::fromBits(longType(view), (a.integer - b.integer) / size, mark);
  const UnsignedWide distance = static_cast<UnsignedWide>(b.integer) * size;
  return View::fromBits(*left.type, op == "+" ? a.integer + distance : a.integer - distance, mark);
}

}  // namespace

Value unwrapped(View& view, const Value& value) {
  const auto contents = contentsOf(view, value);
  if (!contents || contents->hasElements()) return value;
  if (contents->word == kUnexpected) throw ExpressionError("it holds an error");
  if (contents->form != Contents::Form::Absent) return contents->inner;
  if (!hasValue(contents->mark.certainty)) return View::without(view.types().pointerTo(*value.type), contents->mark);
  throw ExpressionError("it is {}", contents->word);
}

Value convert(View& view, const Value& value, const Type& type) {
  if (type.kind == TypeKind::Bool && mayBeEmpty(*value.type)) return callMethod(view, value, "has_value");
  if (value.type == &type && value.word && value.bitWidth == 0 && value.variable == nullptr) return value;
  const Value source = decayed(view, value);
  const Number number = view.numberOf(source);
  if (type.kind == TypeKind::Bool) return View::fromBits(type, number.real != 0 ? 1 : 0, number.mark);
  if (type.isFloat() && !source.type->isPointer()) return View::fromReal(type, number.real, number.mark);
  if (!type.isInteger() && !(type.isPointer() && !source.type->isFloat()))
    throw ExpressionError("cannot convert '{}' to '{}'", value.type->name, type.name);
  if (!source.type->isFloat()) return View::fromBits(type, number.integer, number.mark);
  const long double limit = std::ldexp(1.0L, static_cast<int>(8 * type.size) - (type.isSigned ? 1 : 0));
  const long double whole = std::trunc(number.real);
  if (whole < limit && whole >= (type.isSigned ? -limit : 0))
    return View::fromBits(type, whole < 0 ? static_cast<Wide>(whole) : static_cast<UnsignedWide>(whole), number.mark);
  return View::without(type, worse(number.mark, {Certainty::Undefined}));
}

Value applyUnary(View& view, char op, const Value& operand) {
  if (op == '&') return addressOf(view, operand, *operand.type);
  if (op == '!')
    return applyBinary(view, "==", convert(view, operand, boolType(view)), View::fromBits(boolType(view), 0));
  if (op == '*' && mayBeEmpty(*operand.type)) return unwrapped(view, operand);
  const Value value = decayed(view, operand);
  if (value.type->isPointer() != (op == '*'))
    throw ExpressionError("'{}' does not apply to '{}'", op, operand.type->name);
  if (op == '*' && value.type->target->kind == TypeKind::Void)
    throw ExpressionError("'{}' points to no type; cast it first", operand.type->name);
  if (op == '*') return view.dereference(value);
  const Type& type = promoted(view, value);
  if (op == '+') return convert(view, value, type);
  const Value minusOne = convert(view, View::fromBits(longType(view), ~UnsignedWide{0}), type);
  return applyBinary(view, op == '-' ? "*" : "^", convert(view, value, type), minusOne);
}

Value applyBinary(View& view, std::string_view op, const Value& left, const Value& right) {
  if (op == "&&" || op == "||") {
    const Value second = convert(view, right, boolType(view));
    const Value decided = View::fromBits(boolType(view), op == "||" ? 1 : 0);
    return op == "&&" ? choose(view, left, second, decided) : choose(view, left, decided, second);
  }
  // Text is compared by its letters, unless both sides are pointers or variables that decay to them.
  const auto isText = [](const Value& value) {
    return value.type->isRecord() || (value.type->isArray() && !value.address);
  };
  if (const auto a = isText(left) || isText(right) ? textOf(view, left) : std::nullopt) {
    const auto b = textOf(view, right);
    if (const auto holds = b ? compare(op, a->letters, b->letters) : std::nullopt)
      return View::fromBits(boolType(view), *holds ? 1 : 0, worse(a->mark, b->mark));
  }
  const Value first = decayed(view, left);
  const Value second = decayed(view, right);
  if (first.type->isPointer() || second.type->isPointer()) return pointerBinary(view, op, first, second);
  const bool shifts = op == "<<" || op == ">>";
  const Type& type = shifts && !second.type->isFloat() ? promoted(view, first) : commonType(view, first, second);
  const Number a = view.numberOf(convert(view, first, type));
  const Number b = view.numberOf(shifts ? second : convert(view, second, type));
  const Mark mark = worse(a.mark, b.mark);
  const auto holds = type.isFloat()  ? compare(op, a.real, b.real)
                     : type.isSigned ? compare(op, a.integer, b.integer)
                                     : compare<UnsignedWide>(op, a.integer, b.integer);
  if (holds) return View::fromBits(boolType(view), *holds ? 1 : 0, mark);
  if (type.isFloat()) {
    const auto compute = type.size <= sizeof(float)    ? computeReal<float>
                         : type.size == sizeof(double) ? computeReal<double>
                                                       : computeReal<long double>;
    const bool isQuadruple = type.kind == TypeKind::Float && type.size > sizeof(double);
    return View::fromReal(isQuadruple ? view.types().basic(TypeKind::ExtendedFloat, sizeof(long double)) : type,
                          compute(op, a.real, b.real), mark);
  }
  if (!hasValue(mark.certainty)) return View::without(type, mark);
  const auto result = computeInteger(op, type, a.integer, b.integer);
  return result ? View::fromBits(type, *result, mark) : View::without(type, {Certainty::Undefined});
}

Value choose(View& view, const Value& condition, const Value& ifTrue, const Value& ifFalse) {
  const Number truth = view.numberOf(convert(view, condition, boolType(view)));
  Value chosen = truth.integer != 0 ? ifTrue : ifFalse;
  const auto isNumber = [](const Value& value) { return value.type->isInteger() || value.type->isFloat(); };
  if (isNumber(ifTrue) && isNumber(ifFalse) && ifTrue.type->name != ifFalse.type->name) {
    chosen = convert(view, chosen, commonType(view, ifTrue, ifFalse));
  }
  chosen.mark = hasValue(truth.mark.certainty) ? worse(chosen.mark, truth.mark) : truth.mark;
  return chosen;
}

Value member(View& view, const Value& object, std::string_view name) {
  Value whole = object.type->isPointer() || object.type->isArray() ? applyUnary(view, '*', object) : object;
  whole.type = &view.types().completed(whole.type);
  if (whole.type->kind == TypeKind::Opaque)
    throw ExpressionError("the insides of '{}' are not recorded", whole.type->name);
  if (!whole.type->isRecord()) throw ExpressionError("'{}' has no members", object.type->name);
  if (whole.type->size == 0 && whole.type->members.empty())
    throw ExpressionError("no recorded file defines '{}'", whole.type->name);
  std::vector<std::string_view> names;
  if (auto found = findMember(view, whole, name, names)) return *found;
  if (auto found = findMember(view, mostDerived(view, whole), name, names)) return *found;
  if (const Value inner = unwrapped(view, whole); inner.type != whole.type)
    return hasValue(inner.mark.certainty) ? member(view, inner, name) : inner;
  throw UnknownName("'{}' has no member '{}'{}", whole.type->name, name, suggestion(name, names));
}

Value element(View& view, const Value& base, const Value& index) {
  if (const auto contents = contentsOf(view, base); contents && contents->hasElements())
    return elementOf(view, base, *contents, unwrapped(view, index));
  if (base.type->isInteger() && !index.type->isInteger()) return element(view, index, base);
  const Value pointer = decayed(view, base);
  if (!pointer.type->isPointer() || !index.type->isInteger())
    throw ExpressionError("'{}' cannot be indexed by '{}'", base.type->name, index.type->name);
  applyUnary(view, '*', pointer);  // refuses void
  const Number position = view.numberOf(index);
  Value result = view.dereference(pointer, static_cast<std::int64_t>(position.integer));
  result.mark = worse(result.mark, worse(position.mark, base.type->isArray() ? base.mark : Mark()));
  return result;
}

}  // namespace reel::replay
