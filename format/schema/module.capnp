@0xd1c7a3e5b9f20481;
# The module table: what the instrumenter knows of one translation unit. docs/format.md explains it.

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("reel::schema");

struct ModuleTable {
  name @0 :Data;                 # the source file, as the compiler was given it
  encoding @1 :UInt32;           # version of the instructions and records
  files @2 :List(SourceFile);
  types @3 :List(Type);          # entry 0 is void
  globals @4 :List(Global);
  functions @5 :List(Function);
  unrewritten @6 :List(Unrewritten);
  isCxx @7 :Bool;
  texts @8 :Data;                # of the terms; each follows a zero byte
}

struct SourceFile {
  path @0 :Data;
  text @1 :Data;                 # empty when the file could not be read
}

struct Type {
  kind @0 :UInt8;                # format::TypeKind
  name @1 :Text;
  size @2 :UInt64;               # bytes; 0 when incomplete or of variable length
  isSigned @3 :Bool;
  target @4 :UInt32;             # the pointee, element or aliased type; for an alias, an earlier entry
  count @5 :UInt64;              # elements of an array of fixed length
  fields @6 :List(Field);
  enumerators @7 :List(Enumerator);
  alignment @8 :UInt32;          # bytes
  hasVtable @9 :Bool;            # its first word points to one
  mangledName @10 :Text;         # for a type that a vtable or a variable's typeSlot can stand for
  templateName @11 :Text;        # as in "std::vector", for a class that a template made
  typeArguments @12 :List(UInt32);  # of that template
  valueArguments @13 :List(Int64);
}

struct Field {
  name @0 :Text;                 # empty for an anonymous struct or union
  type @1 :UInt32;
  bitOffset @2 :UInt64;
  bitWidth @3 :UInt32;           # 0 unless it is a bit-field
  kind @4 :UInt8;                # format::FieldKind
  vtableOffset @5 :Int32;        # where the vtable has the offset of a virtual base
}

struct Enumerator {
  name @0 :Text;
  value @1 :UInt64;              # extended to 64 bits as the enum's signedness says
}

struct Global {
  name @0 :Text;
  type @1 :UInt32;
  isExternal @2 :Bool;
  isDefined @3 :Bool;
  isConstant @4 :Bool;
  isThreadLocal @5 :Bool;
  isLocal @6 :Bool;              # declared inside a function
}

struct Function {
  name @0 :Text;
  file @1 :UInt32;
  line @2 :UInt32;
  isExternal @3 :Bool;
  resultType @4 :UInt32;
  parameterCount @5 :UInt32;     # the first variables are the parameters
  frameSlots @6 :UInt16;         # slots 0.. that the program keeps in its shadow frame
  temporarySlots @7 :UInt16;     # slots -1.. that only replay has
  variables @8 :List(Variable);
  sites @9 :List(Site);
  calls @10 :List(Call);
  code @11 :Data;                # format::Instruction, 16 bytes each; empty in C++
  entrySlots @12 :UInt16;        # in C++, so many slots after the result have their words in the record of an entry
  terms @13 :Data;               # format::Term, 12 bytes each
}

struct Variable {
  name @0 :Text;
  type @1 :UInt32;
  storage @2 :UInt8;             # format::Storage
  place @3 :UInt32;              # a slot, or an index into the globals
  outer @4 :Int32;               # the variable that came into scope before it; -1 for none
  lengthSlots @5 :List(Int16);   # byte size of each variable-length array in its type, outermost first
  typeSlot @6 :Int16;            # tells its type, where that differs between instantiations; else format::kNoSlot
  fieldOffsets @7 :List(UInt16); # for Storage::Fields, where the bytes of each slot belong
}

struct Site {
  kind @0 :UInt8;                # format::SiteKind
  file @1 :UInt32;
  line @2 :UInt32;
  scope @3 :Int32;               # the innermost variable in scope; -1 for none
  instruction @4 :UInt32;
  term @5 :UInt32;               # the root of a step's terms; 0 for none
  guard @6 :Int32;               # the site of the condition that decides whether a step runs; -1 for none
}

struct Call {
  kind @0 :UInt8;                # format::CallKind
  site @1 :UInt32;
  callee @2 :Text;               # empty for a call through a pointer
  target @3 :Int16;              # frame slot with the callee's address, for a call through a pointer
  resultType @4 :UInt32;         # 0 when the result is not recorded
  arguments @5 :List(Argument);
  isCleanup @6 :Bool;            # made by the compiler, as a variable leaves its scope
  writes @7 :Bool;               # its effects write memory, so a crash inside it leaves some unrecorded
}

struct Argument {
  type @0 :UInt32;               # 0 for a word of a struct that is passed by value
  slot @1 :Int16;                # format::kNoSlot when its value is not recorded
  mayBePointer @2 :Bool;
}

struct Unrewritten {
  name @0 :Text;
  file @1 :UInt32;
  line @2 :UInt32;
  reason @3 :Data;
}
