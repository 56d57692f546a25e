#include "values/library_operators.h"

#include <algorithm>

#include "values/operators.h"

namespace reel::replay {
namespace {

using Form = Contents::Form;

constexpr std::uint64_t kLongestText = std::uint64_t{1} << 20;
constexpr std::uint64_t kLongestSearch = 1'000'000;

/// As strcmp orders them. `mark` gets the doubt of both.
int compare(View& view, const Value& wanted, const Value& key, Mark& mark) {
  const auto wantedText = textOf(view, wanted);
  const auto keyText = textOf(view, key);
  if (wantedText && keyText) {
    mark = worse(mark, worse(wantedText->mark, keyText->mark));
    return wantedText->letters.compare(keyText->letters);
  }
  const Number less = view.numberOf(applyBinary(view, "<", wanted, key));
  mark = worse(mark, less.mark);
  return less.integer != 0 ? -1 : view.numberOf(applyBinary(view, "==", wanted, key)).integer != 0 ? 0 : 1;
}

Value lookUp(View& view, const Value& map, const Contents& contents, const Value& wanted) {
  Mark doubt = contents.mark;
  const auto order = [&](const Value& pair) { return compare(view, wanted, member(view, pair, "first"), doubt); };
  std::optional<Value> found;
  if (contents.search && contents.count != 0 && !member(view, contents.element(0), "first").type->isPointer()) {
    found = contents.search(order);
  } else {
    for (std::uint64_t i = 0; !found && i < std::min(contents.count, kLongestSearch) && hasValue(doubt.certainty);
         ++i) {
      if (order(contents.element(i)) == 0) found = contents.element(i);
    }
  }
  if (!hasValue(doubt.certainty)) return View::without(*map.type, doubt);
  if (!found)
    throw ExpressionError("the map has no such key{}",
                          doubt.certainty == Certainty::Exact ? "" : ", as far as is known");
  Value value = member(view, *found, "second");
  value.mark = worse(value.mark, doubt);
  return value;
}

}  // namespace

std::optional<Text> textOf(View& view, const Value& value) {
  const auto contents = contentsOf(view, value);
  const bool isString = contents && contents->form == Form::Text && contents->inner.type->target->size == 1;
  if (!isString && !((value.type->isPointer() || value.type->isArray()) && value.type->target->isText))
    return std::nullopt;
  const Value start = isString                ? view.dereference(contents->inner)
                      : value.type->isArray() ? value
                                              : view.dereference(value);
  const std::uint64_t most = std::min(isString                 ? contents->count
                                      : value.type->count != 0 ? value.type->count
                                                               : kLongestText,
                                      kLongestText);
  Text text{.mark = isString ? contents->mark : Mark()};
  while (text.letters.size() < most && hasValue(text.mark.certainty)) {
    for (const Byte& byte :
         view.bytesOf(start, text.letters.size(), std::min<std::uint64_t>(64, most - text.letters.size()))) {
      text.mark = worse(text.mark, byte.mark);
      if (!isString && byte.value == 0) return text;
      text.letters += static_cast<char>(byte.value);
    }
  }
  return text;
}

Value elementOf(View& view, const Value& container, const Contents& contents, const Value& index) {
  if (!hasValue(contents.mark.certainty)) return View::without(*container.type, contents.mark);
  if (contents.form == Form::Map) return lookUp(view, container, contents, index);
  if (!index.type->isInteger())
    throw ExpressionError("'{}' cannot be indexed by '{}'", container.type->name, index.type->name);
  const Number position = view.numberOf(index);
  if (!hasValue(position.mark.certainty)) return View::without(*container.type, position.mark);
  if (position.integer < 0 || position.integer >= contents.count)
    throw ExpressionError("there is no element {}: the size is {}", position.integer, contents.count);
  Value value = contents.element(position.integer);
  value.mark = worse(value.mark, position.mark);
  return value;
}

Value callMethod(View& view, const Value& object, std::string_view name) {
  const auto contents = contentsOf(view, object);
  const Type& sizeType = view.types().basic(TypeKind::Integer, sizeof(long), false);
  const Type& boolType = view.types().basic(TypeKind::Bool, 1, false);
  if (contents && contents->hasElements()) {
    if (name == "size" || name == "length") return View::fromBits(sizeType, contents->count, contents->mark);
    if (name == "empty") return View::fromBits(boolType, contents->count == 0 ? 1 : 0, contents->mark);
    if (contents->form != Form::Map && (name == "front" || name == "back"))
      return elementOf(view, object, *contents,
                       View::fromBits(sizeType, name == "front" ? 0 : std::max<std::uint64_t>(contents->count, 1) - 1,
                                      contents->mark));
  } else if (contents) {
    if (name == "has_value")
      return View::fromBits(boolType, contents->form != Form::Absent && contents->word != kUnexpected ? 1 : 0,
                            worse(contents->mark, contents->inner.mark));
    if (name == "error" && contents->word == kUnexpected) return contents->inner;
    if (name == "get" || name == "value" || name == "load" || name == "count") return unwrapped(view, object);
  }
  throw ExpressionError("a recording cannot call '{}'; a container has size(), empty(), at(), front() and back()",
                        name);
}

}  // namespace reel::replay
