#include "values/types.h"

#include <algorithm>
#include <bit>

#include "similar_names.h"
#include "values/type_symbols.h"

namespace reel::replay {
namespace {

bool agrees(const Type& a, const Type& b) {
  const auto isSame = [](const Type::Member& x, const Type::Member& y) {
    return x.name == y.name && x.type->tag == y.type->tag;
  };
  return a.size == b.size && a.kind == b.kind && std::ranges::equal(a.members, b.members, isSame);
}

}  // namespace

const std::vector<Type>& Types::link(const format::ModuleTable& table) {
  const auto [entry, isNew] = linked_.try_emplace(&table, table.types.size());
  std::vector<Type>& types = entry->second;
  for (std::size_t i = 0; isNew && i < types.size(); ++i) {
    const format::Type& written = table.types[i];
    if (written.kind == TypeKind::Alias) {
      types[i] = types[written.target];
      types[i].name = written.name;
      if (types[i].kind == TypeKind::Character && written.name.ends_with("int8_t")) types[i].kind = TypeKind::Integer;
      continue;
    }
    std::vector<Type::Member>& members = members_.emplace_back();
    for (const format::Field& field : written.fields)
      members.push_back(
          {field.name, &types[field.type], field.bitOffset, field.bitWidth, field.kind, field.vtableOffset});
    types[i] = {written.kind,           written.name,
                written.size,           written.isSigned,
                written.name == "char", &types[written.target],
                written.count,          members,
                written.enumerators,    written.name,
                written.alignment,      written.hasVtable,
                written.templateName,   {},
                written.valueArguments};
    for (const format::TypeIndex argument : written.typeArguments) types[i].typeArguments.push_back(&types[argument]);
  }
  return types;
}

const Type& Types::of(const Module& module, format::TypeIndex index) { return link(*module.table)[index]; }

const Type* Types::named(std::string_view name, const Module* preferred) {
  const auto findIn = [&](const Module& module) -> const Type* {
    const auto& types = module.table->types;
    auto found = std::ranges::find(types, name, &format::Type::name);
    if (found == types.end() && module.table->isCxx)
      found = std::ranges::find_if(
          types, [&](const format::Type& type) { return type.templateName.empty() && isNamedBy(type.name, name); });
    return found != types.end() ? &of(module, found - types.begin()) : nullptr;
  };
  const Type* type = preferred != nullptr ? findIn(*preferred) : nullptr;
  for (auto module = program_.modules().begin(); type == nullptr && module != program_.modules().end(); ++module)
    type = findIn(*module);
  return type;
}

const Type& Types::completed(const Type* declared) {
  const Type& type = *declared;
  if (!type.isRecord() || type.size != 0 || !type.members.empty()) return type;
  const auto [entry, isNew] = definitions_.try_emplace(std::string(type.tag), nullptr);
  if (isNew) {
    for (const Module& module : program_.modules()) {
      const auto& types = module.table->types;
      const auto found = std::ranges::find_if(
          types, [&](const format::Type& other) { return other.name == type.tag && other.size != 0; });
      if (found == types.end()) continue;
      const Type& definition = of(module, found - types.begin());
      if (entry->second != nullptr && !agrees(*entry->second, definition)) return *(entry->second = &type);
      entry->second = &definition;
    }
  }
  return entry->second != nullptr ? *entry->second : type;
}

const Type* Types::ofSymbolAt(std::uint64_t address, const Module* within) {
  const std::string key = keyOfTypeSymbol(program_.typeSymbolAt(address));
  const Type* found = nullptr;
  for (const Module& module : program_.modules()) {
    if (key.empty() || (within != nullptr && within != &module)) continue;
    const auto [keys, isNew] = byKey_.try_emplace(module.table.get());
    for (format::TypeIndex i = 0; isNew && i < module.table->types.size(); ++i) {
      if (!module.table->types[i].mangledName.empty())
        keys->second.emplace(keyOfMangledType(module.table->types[i].mangledName), i);
    }
    for (auto [next, end] = keys->second.equal_range(key); next != end; ++next) {
      const Type& type = of(module, next->second);
      // What differs only in its closures may differ in any depth.
      if (found != nullptr && (!agrees(*found, type) || (within != nullptr && !type.isRecord()))) return nullptr;
      found = &type;
    }
  }
  return found;
}

const Type& Types::pointerTo(const Type& target) {
  if (const auto made = made_.find({TypeKind::Pointer, &target, 0, false}); made != made_.end()) return made->second;
  return made_
      .try_emplace(
          {TypeKind::Pointer, &target, 0, false},
          Type{.kind = TypeKind::Pointer, .name = target.name + " *", .size = sizeof(void*), .target = &target})
      .first->second;
}

const Type& Types::arrayOf(const Type& element, std::uint64_t count) {
  std::string name = element.name;
  name.insert(element.isArray() ? std::min(name.find('['), name.size()) : name.size(), fmt::format("[{}]", count));
  return made_
      .try_emplace(
          {TypeKind::Array, &element, count, false},
          Type{.kind = TypeKind::Array, .name = name, .size = element.size * count, .target = &element, .count = count})
      .first->second;
}

const Type& Types::withSizes(const Type& type, std::span<const std::uint64_t> sizes) {
  constexpr int kDeepest = 64;  // a damaged table may have a cycle
  std::vector<const Type*> chain;
  const Type* inner = &type;
  std::size_t used = 0;
  for (; used < sizes.size() && (inner->isArray() || inner->isPointer()) && chain.size() < kDeepest;
       inner = inner->target) {
    chain.push_back(inner);
    used += inner->kind == TypeKind::VariableArray ? 1 : 0;
  }
  for (auto outer = chain.rbegin(); outer != chain.rend(); ++outer) {
    const std::uint64_t count = (*outer)->kind == TypeKind::VariableArray
                                    ? sizes[--used] / std::max<std::uint64_t>(inner->size, 1)
                                    : (*outer)->count;
    inner = (*outer)->isPointer() ? &pointerTo(*inner) : &arrayOf(*inner, count);
  }
  return *inner;
}

const Type& Types::basic(TypeKind kind, std::uint64_t size, bool isSigned) {
  const Type*& known = basics_[static_cast<std::size_t>(kind)].at(size)[isSigned ? 1 : 0];
  if (known != nullptr) return *known;
  constexpr std::array kIntegers{"char", "short", "int", "long", "__int128"};
  std::string name = kind == TypeKind::Function ? "function" : "void";
  if (kind == TypeKind::Bool) name = "bool";
  if (kind == TypeKind::Float || kind == TypeKind::ExtendedFloat)
    name = size == sizeof(float) ? "float" : size == sizeof(double) ? "double" : "long double";
  if (kind == TypeKind::Integer || kind == TypeKind::Character)
    name = std::string(isSigned ? "" : "unsigned ") + kIntegers.at(std::countr_zero(size));
  known = &made_.try_emplace({kind, nullptr, size, isSigned}, Type{kind, name, size, isSigned, name == "char"})
               .first->second;
  return *known;
}

}  // namespace reel::replay
