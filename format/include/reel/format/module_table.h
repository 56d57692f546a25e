// The module table as values. format/schema/module.capnp explains each field.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "reel/format/flow.h"
#include "reel/format/instruction.h"
#include "reel/format/packed.h"
#include "reel/format/result.h"

namespace reel::format {

using TypeIndex = std::uint32_t;
inline constexpr TypeIndex kVoidType = 0;
inline constexpr std::int32_t kNoVariable = -1;
/// The symbols whose addresses stand for types, in a variable's typeSlot, start so.
inline constexpr std::string_view kTypeSymbolPrefix = "_ZN12_GLOBAL__N_111__reel_typeI";

enum class TypeKind : std::uint8_t {
  Void,
  Alias,
  Bool,
  Character,
  Integer,
  Enum,
  Float,
  ExtendedFloat,  // x87's 80 bits
  Complex,
  Pointer,
  Array,
  VariableArray,
  Struct,
  Union,
  Function,
  Reference,
  Opaque,  // a class whose insides are not known
  Other,
};

enum class FieldKind : std::uint8_t {
  Member,
  Base,
  VirtualBase,  // of which the class may have a part in another base; its offset is that in a complete object
};

struct Field {
  std::string name;
  TypeIndex type = kVoidType;
  std::uint64_t bitOffset = 0;
  std::uint32_t bitWidth = 0;
  FieldKind kind = FieldKind::Member;
  std::int32_t vtableOffset = 0;
};

struct Enumerator {
  std::string name;
  std::uint64_t value = 0;
};

struct Type {
  TypeKind kind = TypeKind::Void;
  std::string name;
  std::uint64_t size = 0;
  bool isSigned = false;
  TypeIndex target = kVoidType;
  std::uint64_t count = 0;
  std::vector<Field> fields;
  std::vector<Enumerator> enumerators;
  std::uint32_t alignment = 0;
  bool hasVtable = false;
  std::string mangledName;
  std::string templateName;
  std::vector<TypeIndex> typeArguments;
  std::vector<std::int64_t> valueArguments;
};

struct SourceFile {
  std::string path;
  std::string text;
};

struct Global {
  std::string name;
  TypeIndex type = kVoidType;
  bool isExternal = false;
  bool isDefined = false;
  bool isConstant = false;
  bool isThreadLocal = false;
  bool isLocal = false;
};

enum class Storage : std::uint8_t {
  Slot,    // its address is never taken, and `place` holds its value
  Object,  // `place` holds its address, and the slot after it its size
  Global,
  Reference,  // `place` holds the address of an object that lives longer, as a reference or a capture does
  Fields,     // a small struct whose address is never taken: each scalar in it has a slot, from `place` on
};

struct Variable {
  std::string name;
  TypeIndex type = kVoidType;
  Storage storage = Storage::Slot;
  std::uint32_t place = 0;
  std::int32_t outer = kNoVariable;
  std::vector<Slot> lengthSlots;
  Slot typeSlot = kNoSlot;
  std::vector<std::uint16_t> fieldOffsets;
};

enum class SiteKind : std::uint8_t {
  Step,
  LineStep,  // the first step of its line: each time it runs is a hit of the line
  Call,
  Check,
};

struct Site {
  SiteKind kind = SiteKind::Step;
  std::uint32_t file = 0;
  std::uint32_t line = 0;
  std::int32_t scope = kNoVariable;
  std::uint32_t instruction = 0;
  std::uint32_t term = 0;
  std::int32_t guard = -1;
};

enum class CallKind : std::uint8_t {
  Runtime,      // no call of the program's: room for the runtime's records
  Contained,    // a library function that writes only what its effects say
  Library,      // the same, but it may also write the library's own memory
  Internal,     // a function of this translation unit
  External,     // found by its name; unrecorded code unless some module has it
  Indirect,     // found by its address
  Undescribed,  // known to be unrecorded code
};

struct Argument {
  TypeIndex type = kVoidType;
  Slot slot = kNoSlot;
  bool mayBePointer = false;
};

struct Call {
  CallKind kind = CallKind::Runtime;
  std::uint32_t site = 0;
  std::string callee;
  Slot target = kNoSlot;
  TypeIndex resultType = kVoidType;
  bool isCleanup = false;
  bool writes = false;
  std::vector<Argument> arguments;
};

struct Function {
  std::string name;
  std::uint32_t file = 0;
  std::uint32_t line = 0;
  bool isExternal = false;
  TypeIndex resultType = kVoidType;
  std::uint32_t parameterCount = 0;
  std::uint16_t frameSlots = 0;
  std::uint16_t temporarySlots = 0;
  std::vector<Variable> variables;
  std::vector<Site> sites;
  std::vector<Call> calls;
  std::vector<Instruction> code;
  std::uint16_t entrySlots = 0;
  std::vector<Term> terms;

  /// A C++ function has no instructions, since each of its records has a tag.
  [[nodiscard]] bool isTagged() const { return code.empty(); }
};

struct Unrewritten {
  std::string name;
  std::uint32_t file = 0;
  std::uint32_t line = 0;
  std::string reason;
};

struct ModuleTable {
  std::string name;
  std::vector<SourceFile> files;
  std::vector<Type> types;
  std::vector<Global> globals;
  std::vector<Function> functions;
  std::vector<Unrewritten> unrewritten;
  bool isCxx = false;
  std::string texts;
};

/// A Cap'n Proto message; the same table always gives the same bytes.
std::string encodeModuleTable(const ModuleTable& table);

/// Every index in the table that comes back is in range and no type contains itself, so its users need no checks
/// of their own.
[[nodiscard]] Result<ModuleTable> unpackModuleTable(Packed packed);

}  // namespace reel::format
