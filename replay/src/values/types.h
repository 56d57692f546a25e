#pragma once

#include <deque>
#include <map>
#include <span>
#include <unordered_map>

#include "decode/program.h"

namespace reel::replay {

using format::TypeKind;

struct Type {
  struct Member {
    std::string_view name;
    const Type* type = nullptr;
    std::uint64_t bitOffset = 0;
    std::uint32_t bitWidth = 0;
    format::FieldKind kind = format::FieldKind::Member;
    std::int32_t vtableOffset = 0;
  };

  TypeKind kind = TypeKind::Void;  // never Alias: a typedef is a copy of its type under another name
  std::string name;
  std::uint64_t size = 0;
  bool isSigned = false;
  bool isText = false;  // plain char
  const Type* target = nullptr;
  std::uint64_t count = 0;
  std::span<const Member> members;
  std::span<const format::Enumerator> enumerators;
  std::string_view tag;  // its name without typedefs
  std::uint32_t alignment = 0;
  bool hasVtable = false;
  std::string_view templateName;
  std::vector<const Type*> typeArguments;
  std::span<const std::int64_t> valueArguments;

  [[nodiscard]] bool isInteger() const {
    return kind >= TypeKind::Bool && kind <= TypeKind::Enum && size != 0 && size <= 16;
  }
  [[nodiscard]] bool isFloat() const { return kind == TypeKind::Float || kind == TypeKind::ExtendedFloat; }
  [[nodiscard]] bool isPointer() const { return kind == TypeKind::Pointer; }
  [[nodiscard]] bool isArray() const { return kind == TypeKind::Array || kind == TypeKind::VariableArray; }
  [[nodiscard]] bool isRecord() const { return kind == TypeKind::Struct || kind == TypeKind::Union; }
};

/// The types of all modules, linked, and those that expressions make. They live as long as it does.
class Types {
 public:
  explicit Types(const Program& program) : program_(program) {}

  const Type& of(const Module& module, format::TypeIndex index);
  /// As C names it: "struct node", "size_t". `preferred` is searched first.
  const Type* named(std::string_view name, const Module* preferred);
  /// The definition of a struct that its own module only declares, if all other modules agree on one.
  const Type& completed(const Type* declared);

  /// The type that a vtable or a variable's typeSlot stands for; null unless all that fit it agree. Only `within` is
  /// searched, if it is given.
  const Type* ofSymbolAt(std::uint64_t address, const Module* within);

  const Type& pointerTo(const Type& target);
  const Type& arrayOf(const Type& element, std::uint64_t count);
  /// Gives the variable-length arrays in `type` these sizes in bytes, outermost first.
  const Type& withSizes(const Type& type, std::span<const std::uint64_t> sizes);
  const Type& basic(TypeKind kind, std::uint64_t size, bool isSigned = true);

 private:
  const std::vector<Type>& link(const format::ModuleTable& table);

  const Program& program_;
  std::unordered_map<const format::ModuleTable*, std::vector<Type>> linked_;
  std::deque<std::vector<Type::Member>> members_;
  std::unordered_map<const format::ModuleTable*, std::unordered_multimap<std::string, format::TypeIndex>> byKey_;
  std::map<std::string, const Type*> definitions_;
  std::map<std::tuple<TypeKind, const Type*, std::uint64_t, bool>, Type> made_;
  /// Each operator asks for some. By kind, size and sign.
  std::array<std::array<std::array<const Type*, 2>, sizeof(long double) + 1>,
             static_cast<std::size_t>(TypeKind::Other) + 1>
      basics_{};
};

}  // namespace reel::replay
