#include "values/children.h"

#include <algorithm>

#include "values/classes.h"
#include "values/contents.h"
#include "values/printer.h"

namespace reel::replay {
namespace {

constexpr std::size_t kScalarsPerKey = 8;
constexpr int kMostPointers = 8;

/// The value whose children these are: past optionals and the like, and past a pointer to a class.
Value holderOf(View& view, Value value) {
  for (int pointers = 0; pointers < kMostPointers && hasValue(value.mark.certainty); ++pointers) {
    const auto contents = contentsOf(view, value);
    if (contents && !contents->hasElements() && contents->form != Contents::Form::Absent) {
      value = contents->inner;
    } else if (value.type->isPointer() && view.dereference(value).type->isRecord()) {
      value = view.dereference(value);
    } else {
      break;
    }
  }
  return mostDerived(view, value);
}

}  // namespace

std::uint64_t childCountOf(View& view, const Value& value) {
  const Value holder = holderOf(view, value);
  const Type& type = *holder.type;
  if (!hasValue(holder.mark.certainty)) return 0;
  if (const auto contents = contentsOf(view, holder))
    return contents->form != Contents::Form::Text && hasValue(contents->mark.certainty) ? contents->count : 0;
  if (!type.isPointer()) return type.isArray() ? type.count : membersOf(view, holder).size();
  const Value target = view.dereference(holder);
  return target.type->size == 0 || !hasValue(target.mark.certainty) ? 0 : 1;
}

NamedValue childOf(View& view, const Value& value, std::uint64_t index) {
  const Value holder = holderOf(view, value);
  const Type& type = *holder.type;
  if (type.isArray())
    return {fmt::format("[{}]", index), View::partOf(holder, *type.target, 8 * index * type.target->size)};
  if (type.isPointer()) return {"*", view.dereference(holder)};
  const auto contents = contentsOf(view, holder);
  if (!contents) return membersOf(view, holder)[index];
  const Value element = contents->element(index);
  const std::vector<NamedValue> pair =
      contents->form == Contents::Form::Map ? membersOf(view, element) : std::vector<NamedValue>();
  if (pair.size() != 2) return {fmt::format("[{}]", index), element};
  return {fmt::format("[{}]", show(view, pair[0].value, kScalarsPerKey).text), pair[1].value};
}

}  // namespace reel::replay
