#include "reel/format/module_table.h"

#include <cstring>
#include <functional>

#include "capnp_values.h"
#include "module.capnp.h"
#include "module_validation.h"
#include "reel/format/records.h"

namespace reel::format {
namespace {

void writeType(schema::Type::Builder out, const Type& type) {
  out.setKind(static_cast<std::uint8_t>(type.kind));
  out.setName(type.name);
  out.setSize(type.size);
  out.setIsSigned(type.isSigned);
  out.setTarget(type.target);
  out.setCount(type.count);
  writeList(out.initFields(type.fields.size()), type.fields, [](auto item, const Field& field) {
    item.setName(field.name);
    item.setType(field.type);
    item.setBitOffset(field.bitOffset);
    item.setBitWidth(field.bitWidth);
    item.setKind(static_cast<std::uint8_t>(field.kind));
    item.setVtableOffset(field.vtableOffset);
  });
  writeList(out.initEnumerators(type.enumerators.size()), type.enumerators, [](auto item, const Enumerator& constant) {
    item.setName(constant.name);
    item.setValue(constant.value);
  });
  out.setAlignment(type.alignment);
  out.setHasVtable(type.hasVtable);
  out.setMangledName(type.mangledName);
  out.setTemplateName(type.templateName);
  out.setTypeArguments(kj::arrayPtr(type.typeArguments.data(), type.typeArguments.size()));
  out.setValueArguments(kj::arrayPtr(type.valueArguments.data(), type.valueArguments.size()));
}

Type readType(schema::Type::Reader in) {
  return {static_cast<TypeKind>(in.getKind()),
          in.getName(),
          in.getSize(),
          in.getIsSigned(),
          in.getTarget(),
          in.getCount(),
          readList(in.getFields(),
                   [](auto item) {
                     return Field{item.getName(),
                                  item.getType(),
                                  item.getBitOffset(),
                                  item.getBitWidth(),
                                  static_cast<FieldKind>(item.getKind()),
                                  item.getVtableOffset()};
                   }),
          readList(in.getEnumerators(), [](auto item) { return Enumerator{item.getName(), item.getValue()}; }),
          in.getAlignment(),
          in.getHasVtable(),
          in.getMangledName(),
          in.getTemplateName(),
          readList(in.getTypeArguments(), std::identity()),
          readList(in.getValueArguments(), std::identity())};
}

void writeGlobal(schema::Global::Builder out, const Global& global) {
  out.setName(global.name);
  out.setType(global.type);
  out.setIsExternal(global.isExternal);
  out.setIsDefined(global.isDefined);
  out.setIsConstant(global.isConstant);
  out.setIsThreadLocal(global.isThreadLocal);
  out.setIsLocal(global.isLocal);
}

Global readGlobal(schema::Global::Reader in) {
  return {in.getName(),       in.getType(),          in.getIsExternal(), in.getIsDefined(),
          in.getIsConstant(), in.getIsThreadLocal(), in.getIsLocal()};
}

void writeVariable(schema::Variable::Builder out, const Variable& variable) {
  out.setName(variable.name);
  out.setType(variable.type);
  out.setStorage(static_cast<std::uint8_t>(variable.storage));
  out.setPlace(variable.place);
  out.setOuter(variable.outer);
  out.setFieldOffsets(kj::arrayPtr(variable.fieldOffsets.data(), variable.fieldOffsets.size()));
  out.setLengthSlots(kj::arrayPtr(variable.lengthSlots.data(), variable.lengthSlots.size()));
  out.setTypeSlot(variable.typeSlot);
}

Variable readVariable(schema::Variable::Reader in) {
  return {in.getName(),
          in.getType(),
          static_cast<Storage>(in.getStorage()),
          in.getPlace(),
          in.getOuter(),
          readList(in.getLengthSlots(), std::identity()),
          in.getTypeSlot(),
          readList(in.getFieldOffsets(), std::identity())};
}

void writeSite(schema::Site::Builder out, const Site& site) {
  out.setKind(static_cast<std::uint8_t>(site.kind));
  out.setFile(site.file);
  out.setLine(site.line);
  out.setScope(site.scope);
  out.setInstruction(site.instruction);
  out.setTerm(site.term);
  out.setGuard(site.guard);
}

Site readSite(schema::Site::Reader in) {
  return {static_cast<SiteKind>(in.getKind()),
          in.getFile(),
          in.getLine(),
          in.getScope(),
          in.getInstruction(),
          in.getTerm(),
          in.getGuard()};
}

void writeCall(schema::Call::Builder out, const Call& call) {
  out.setKind(static_cast<std::uint8_t>(call.kind));
  out.setSite(call.site);
  out.setCallee(call.callee);
  out.setTarget(call.target);
  out.setResultType(call.resultType);
  out.setIsCleanup(call.isCleanup);
  out.setWrites(call.writes);
  writeList(out.initArguments(call.arguments.size()), call.arguments, [](auto item, const Argument& argument) {
    item.setType(argument.type);
    item.setSlot(argument.slot);
    item.setMayBePointer(argument.mayBePointer);
  });
}

Call readCall(schema::Call::Reader in) {
  return {static_cast<CallKind>(in.getKind()),
          in.getSite(),
          in.getCallee(),
          in.getTarget(),
          in.getResultType(),
          in.getIsCleanup(),
          in.getWrites(),
          readList(in.getArguments(),
                   [](auto item) { return Argument{item.getType(), item.getSlot(), item.getMayBePointer()}; })};
}

void writeFunction(schema::Function::Builder out, const Function& function) {
  out.setName(function.name);
  out.setFile(function.file);
  out.setLine(function.line);
  out.setIsExternal(function.isExternal);
  out.setResultType(function.resultType);
  out.setParameterCount(function.parameterCount);
  out.setEntrySlots(function.entrySlots);
  out.setFrameSlots(function.frameSlots);
  out.setTemporarySlots(function.temporarySlots);
  writeList(out.initVariables(function.variables.size()), function.variables, writeVariable);
  writeList(out.initSites(function.sites.size()), function.sites, writeSite);
  writeList(out.initCalls(function.calls.size()), function.calls, writeCall);
  out.setCode(kj::arrayPtr(function.code.data(), function.code.size()).asBytes());
  out.setTerms(kj::arrayPtr(function.terms.data(), function.terms.size()).asBytes());
}

template <class T>
std::vector<T> readPlain(capnp::Data::Reader bytes) {
  std::vector<T> items(bytes.size() / sizeof(T));
  if (!items.empty()) std::memcpy(static_cast<void*>(items.data()), bytes.begin(), items.size() * sizeof(T));
  return items;
}

Function readFunction(schema::Function::Reader in) {
  return {in.getName(),
          in.getFile(),
          in.getLine(),
          in.getIsExternal(),
          in.getResultType(),
          in.getParameterCount(),
          in.getFrameSlots(),
          in.getTemporarySlots(),
          readList(in.getVariables(), readVariable),
          readList(in.getSites(), readSite),
          readList(in.getCalls(), readCall),
          readPlain<Instruction>(in.getCode()),
          in.getEntrySlots(),
          readPlain<Term>(in.getTerms())};
}

ModuleTable readTable(schema::ModuleTable::Reader in) {
  return {
      asString(in.getName()),
      readList(in.getFiles(), [](auto item) { return SourceFile{asString(item.getPath()), asString(item.getText())}; }),
      readList(in.getTypes(), readType),
      readList(in.getGlobals(), readGlobal),
      readList(in.getFunctions(), readFunction),
      readList(in.getUnrewritten(),
               [](auto item) {
                 return Unrewritten{item.getName(), item.getFile(), item.getLine(), asString(item.getReason())};
               }),
      in.getIsCxx(),
      asString(in.getTexts())};
}

}  // namespace

std::string encodeModuleTable(const ModuleTable& table) {
  capnp::MallocMessageBuilder message;
  auto out = message.initRoot<schema::ModuleTable>();
  out.setName(asData(table.name));
  out.setEncoding(kEncoding);
  out.setIsCxx(table.isCxx);
  out.setTexts(asData(table.texts));
  writeList(out.initFiles(table.files.size()), table.files, [](auto item, const SourceFile& file) {
    item.setPath(asData(file.path));
    item.setText(asData(file.text));
  });
  writeList(out.initTypes(table.types.size()), table.types, writeType);
  writeList(out.initGlobals(table.globals.size()), table.globals, writeGlobal);
  writeList(out.initFunctions(table.functions.size()), table.functions, writeFunction);
  writeList(out.initUnrewritten(table.unrewritten.size()), table.unrewritten, [](auto item, const Unrewritten& left) {
    item.setName(left.name);
    item.setFile(left.file);
    item.setLine(left.line);
    item.setReason(asData(left.reason));
  });
  const kj::Array<capnp::word> words = capnp::messageToFlatArray(message);
  return asString(words.asBytes());
}

Result<ModuleTable> unpackModuleTable(Packed packed) {
  std::string message;
  if (const auto unpacked = unpack(packed, message); !unpacked)
    return badInput("a module table is damaged: {}", unpacked.error().message);
  try {
    capnp::FlatArrayMessageReader reader(asWords(message), limitsFor(message));
    const auto in = reader.getRoot<schema::ModuleTable>();
    if (in.getEncoding() != kEncoding) {
      return badInput("its records have encoding {}, and this Reel reads {}", in.getEncoding(), kEncoding);
    }
    ModuleTable table = readTable(in);
    if (!isConsistent(table)) return badInput("the module table of {} contradicts itself", table.name);
    return table;
  } catch (const kj::Exception& error) {
    return badInput("a module table is damaged: {}", error.getDescription().cStr());
  }
}

}  // namespace reel::format
