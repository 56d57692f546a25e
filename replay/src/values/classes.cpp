#include "values/classes.h"

#include <algorithm>

#include "values/contents.h"

namespace reel::replay {
namespace {

using format::FieldKind;

constexpr int kDeepestBase = 64;  // a damaged table may have a cycle
constexpr std::size_t kMostNames = 100'000;

Number wordAt(View& view, std::uint64_t address, Mark mark = {}) {
  return view.numberOf(
      {.type = &view.types().basic(TypeKind::Integer, sizeof(long)), .address = address, .mark = mark});
}

/// A vtable never changes, so what was once seen of it holds.
Number inVtable(View& view, const Value& object, std::int64_t offset) {
  const Number vtable =
      object.address ? wordAt(view, *object.address, object.mark) : Number{.mark = {Certainty::NotRecorded}};
  if (!hasValue(vtable.mark.certainty)) return vtable;
  const Number word = wordAt(view, vtable.integer + offset);
  return {.integer = word.integer, .mark = hasValue(word.mark.certainty) ? vtable.mark : Mark{Certainty::NotRecorded}};
}

Value partAt(View& view, const Value& object, const Type::Member& field) {
  if (field.kind != FieldKind::VirtualBase)
    return referentOf(view, View::partOf(object, *field.type, field.bitOffset, field.bitWidth));
  const Number offset = inVtable(view, object, field.vtableOffset);
  return {.type = field.type,
          .address = object.address.value_or(0) + static_cast<std::uint64_t>(offset.integer),
          .mark = offset.mark};
}

bool derivesFrom(const Type& type, const Type& base, int depth = 0) {
  return type.tag == base.tag || (depth < kDeepestBase && std::ranges::any_of(
                                                              type.members,
                                                              [&](const Type::Member& field) {
                                                                return field.kind != FieldKind::Member &&
                                                                       derivesFrom(*field.type, base, depth + 1);
                                                              }));
}

/// The outermost class lists all virtual bases, so the inner ones' are passed over.
void addMembers(View& view, const Value& object, int depth, std::vector<NamedValue>& members) {
  for (const FieldKind kind : {FieldKind::VirtualBase, FieldKind::Base, FieldKind::Member}) {
    for (const Type::Member& field : object.type->members) {
      if (field.kind != kind || (kind == FieldKind::VirtualBase && depth != 0) || depth == kDeepestBase ||
          members.size() > kMostNames)
        continue;
      const Value part = partAt(view, object, field);
      if (kind == FieldKind::Member || hasContents(*field.type)) {
        members.push_back({std::string(field.name), part});
      } else {
        addMembers(view, part, depth + 1, members);
      }
    }
  }
}

}  // namespace

Value referentOf(View& view, const Value& value) {
  return value.type->kind == TypeKind::Reference ? view.dereference(value) : value;
}

Value mostDerived(View& view, const Value& object) {
  if (!object.type->hasVtable || !object.address || !hasValue(object.mark.certainty)) return object;
  const Number vtable = wordAt(view, *object.address, object.mark);
  const Type* type = hasValue(vtable.mark.certainty) ? view.types().ofSymbolAt(vtable.integer, nullptr) : nullptr;
  if (type == nullptr || type->tag == object.type->tag || !derivesFrom(*type, *object.type)) return object;
  const Number toTop = inVtable(view, object, -2 * static_cast<std::int64_t>(sizeof(void*)));
  return hasValue(toTop.mark.certainty) ? Value{.type = type,
                                                .address = *object.address + static_cast<std::uint64_t>(toTop.integer),
                                                .mark = toTop.mark}
                                        : object;
}

std::vector<NamedValue> membersOf(View& view, const Value& object) {
  std::vector<NamedValue> members;
  addMembers(view, object, 0, members);
  return members;
}

std::optional<Value> findMember(View& view, const Value& object, std::string_view name,
                                std::vector<std::string_view>& names) {
  const auto own = std::ranges::find(object.type->members, name, &Type::Member::name);
  if (own != object.type->members.end()) return partAt(view, object, *own);
  for (const Type::Member& field : object.type->members) {
    names.push_back(field.name);
    if (!field.name.empty() || !field.type->isRecord() || field.type->size > object.type->size ||
        names.size() > kMostNames)
      continue;
    if (auto inner = findMember(view, partAt(view, object, field), name, names)) return inner;
  }
  return std::nullopt;
}

}  // namespace reel::replay
