#include "rewrite/cxx/callees.h"

#include <clang/AST/ExprConcepts.h>
#include <clang/Basic/Builtins.h>

#include "reel/format/checksum.h"
#include "reel/format/wrapped_symbols.h"
#include "rewrite/cxx/declarations.h"
#include "rewrite/facts.h"
#include "rewrite/hook_text.h"

namespace reel::instrumenter::cxx {

using namespace clang;
using format::Reach;
using Kind = Callee::Kind;

namespace {

bool isInLibstdcxx(const FunctionDecl& function) {
  const std::string name = qualifiedNameOf(function);
  return name.starts_with("std::") || name.starts_with("__gnu_cxx::") || name.starts_with("__cxxabiv1::");
}

unsigned nameOfVirtual(const CXXMethodDecl& method) {
  const std::string name = isa<CXXConversionDecl>(method) ? "operator" : method.getNameAsString();
  return static_cast<unsigned>(format::checksumOf(name)) | 2 * format::kExternalName;
}

/// One that takes and gives only numbers and plain data of its own, as the rehash policy does, allocates nothing.
unsigned flagsOfCompiled(const FunctionDecl& function) {
  const auto* method = dyn_cast<CXXMethodDecl>(&function);
  const QualType result = function.getReturnType();
  const bool isPlain = (method == nullptr || method->getParent()->isTriviallyCopyable()) && !result->isPointerType() &&
                       (result->isVoidType() || result.isTriviallyCopyConstructibleType(function.getASTContext())) &&
                       !function.param_empty() && llvm::all_of(function.parameters(), [](const ParmVarDecl* parameter) {
                         return parameter->getType()->isArithmeticType();
                       });
  if (isPlain || function.getNameAsString().ends_with("_bytes")) return 0;
  return flagsFor(Reach::Foreign) | (isStd(result, "basic_string") ? format::kMakesString : 0);
}

}  // namespace

bool isStd(QualType type, llvm::StringRef name) {
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (record == nullptr || !record->isInStdNamespace() || record->getName() != name) return false;
  if (name != "basic_string") return true;
  // The runtime knows the layout of std::string alone.
  const auto& arguments = cast<ClassTemplateSpecializationDecl>(record)->getTemplateArgs();
  return record->getParent()->isInlineNamespace() && arguments[0].getAsType()->isCharType() &&
         isStd(arguments[2].getAsType(), "allocator");
}

bool isStore(const Expr& node) {
  if (const auto* op = dyn_cast<BinaryOperator>(&node)) return op->isAssignmentOp();
  if (const auto* op = dyn_cast<UnaryOperator>(&node)) return op->isIncrementDecrementOp();
  const auto* call = dyn_cast<CallExpr>(&node);
  const auto* method = call != nullptr ? dyn_cast_or_null<CXXMethodDecl>(call->getDirectCallee()) : nullptr;
  if (method == nullptr || method->getOverloadedOperator() != OO_Equal || method->getParent()->isEmpty()) return false;
  // One that is defined elsewhere may be defaulted there.
  return !method->isDefined() || method->getDefinition()->isDefaulted();
}

Callees::Callees(Unit& unit)
    : unit_(unit),
      mangler_(unit.ast().createMangleContext()),
      dropsAny_(!unit.options().configuration.dropsText().empty()) {}

std::string Callees::symbolOf(const FunctionDecl& function) {
  if (!mangler_->shouldMangleCXXName(&function)) return function.getNameAsString();
  std::string symbol;
  llvm::raw_string_ostream stream(symbol);
  const auto* constructor = dyn_cast<CXXConstructorDecl>(&function);
  const auto* destructor = dyn_cast<CXXDestructorDecl>(&function);
  mangler_->mangleCXXName(constructor != nullptr  ? GlobalDecl(constructor, Ctor_Complete)
                          : destructor != nullptr ? GlobalDecl(destructor, Dtor_Complete)
                                                  : GlobalDecl(&function),
                          stream);
  return symbol;
}

std::string Callees::markerOf(const FunctionDecl& function) { return markerFor(symbolOf(function)); }

Callee Callees::classifyBuiltin(const FunctionDecl& function) {
  const llvm::StringRef name = function.getName();
  const unsigned id = function.getBuiltinID();
  const Builtin::Context& builtins = unit_.ast().BuiltinInfo;
  if (id != 0 && builtins.isConstWithoutErrnoAndExceptions(id))
    return {.kind = Kind::Math, .flags = flagsFor(Reach::Library)};
  // The frames of coroutines and the lists of arguments are for the compiler alone to read.
  const bool isHarmless =
      (id != 0 && (builtins.isConst(id) || builtins.isPure(id) || builtins.isInStdNamespace(id))) ||
      llvm::any_of(std::initializer_list<llvm::StringRef>{"__builtin_coro_", "__builtin_va_", "__builtin_operator_",
                                                          "__builtin_cpu_"},
                   [&](llvm::StringRef prefix) { return name.starts_with(prefix); }) ||
      llvm::is_contained({"__builtin_addressof", "__builtin_launder", "__builtin_assume_aligned", "__builtin_prefetch"},
                         name) ||
      (!function.isVariadic() && llvm::none_of(function.parameters(), [](const ParmVarDecl* parameter) {
        return pointsToWritable(parameter->getType());
      }));
  if (isAlloca(function)) return {.kind = Kind::Math, .flags = format::kHidesBirths};
  return isHarmless ? Callee() : Callee{.kind = Kind::Unknown};
}

Callee Callees::classify(const FunctionDecl& function) {
  const FunctionDecl* definition = function.getDefinition();
  if (function.isTrivial() || function.isInvalidDecl() || function.isReservedGlobalPlacementOperator()) return {};
  const bool isOwn = !unit_.isLibraryFunction(function) && !function.isImplicit();
  const bool isElsewhere =
      definition == nullptr || function.getTemplateSpecializationKind() == TSK_ExplicitInstantiationDeclaration;
  if (definition != nullptr && (definition->isDefaulted() || definition->isImplicit()) &&
      (!isElsewhere || !function.isUserProvided())) {
    const auto* method = dyn_cast<CXXMethodDecl>(&function);
    const bool isLambda =
        method != nullptr && method->getParent()->isLambda() && method->getOverloadedOperator() == OO_Call;
    if (!isLambda && !isElsewhere) return {.kind = Kind::Implicit};
  }
  if (function.getIdentifier() != nullptr && !isa<CXXMethodDecl>(function) &&
      function.getPrimaryTemplate() == nullptr &&
      (isElsewhere || (function.isExternC() && function.isExternallyVisible()))) {
    const auto* alias = function.getAttr<AliasAttr>();
    const Effects* effects =
        unit_.effectsOf(function, alias != nullptr ? alias->getAliasee().str() : qualifiedNameOf(function));
    const bool fits = effects != nullptr && (effects->arity <= function.getNumParams() || function.isVariadic());
    if (fits && (!effects->isBuiltIn || function.isExternC() || function.getBuiltinID() != 0 || function.isVariadic() ||
                 alias != nullptr)) {
      const bool isQuiet =
          effects->clauses.size() == (effects->isContained ? 1 : 0) && (effects->isContained || function.isNoReturn());
      return isQuiet ? Callee()
                     : Callee{.kind = Kind::Described, .effects = effects, .flags = flagsFor(Reach::Foreign)};
    }
    if (effects != nullptr && !effects->isBuiltIn) {
      throw BadEffects(fmt::format("{}:{}: error: the effects name ${}, and '{}' has only {} parameters", effects->file,
                                   effects->clauses.front().line, effects->arity, qualifiedNameOf(function),
                                   function.getNumParams()));
    }
  }
  if (!isElsewhere && isDropped(*definition)) {
    return writesNothing(*definition) ? Callee()
                                      : Callee{.kind = Kind::External,
                                               .flags = format::kDarkFlags,
                                               .marker = *markersUsed_.insert(markerFor("")).first};
  }
  if (!isElsewhere)
    return {.kind = unit_.source().isProjectCode(definition->getLocation()) ? Kind::Project : Kind::Library};
  if (function.getIdentifier() != nullptr &&
      (function.getBuiltinID() != 0 || function.getName().starts_with("__builtin_"))) {
    const Callee builtin = classifyBuiltin(function);
    return builtin.kind != Kind::Unknown ? builtin : Callee{.kind = Kind::External, .flags = flagsFor(Reach::Foreign)};
  }
  if (function.isReplaceableGlobalAllocationFunction() ||
      llvm::is_contained(format::kWrappedSymbols, symbolOf(function)))
    return {};
  if (!isOwn && (function.hasAttr<PureAttr>() || function.hasAttr<ConstAttr>())) return {};
  if (!isOwn && isInLibstdcxx(function)) {
    const auto* method = dyn_cast<CXXMethodDecl>(&function);
    // What these do to their object is recorded with it.
    if (isa<CXXDestructorDecl>(function)) return {};
    if (isa<CXXConstructorDecl>(function)) return {.kind = Kind::Compiled};
    if (function.isNoReturn() || (method != nullptr && isStd(method->getFunctionObjectParameterType(), "allocator")))
      return {};
    return {.kind = Kind::Compiled, .flags = flagsOfCompiled(function)};
  }
  const std::string marker = *markersUsed_.insert(markerOf(function)).first;
  return {.kind = Kind::External,
          .flags = flagsFor(isOwn ? Reach::Linked : Reach::Foreign) |
                   (isStd(function.getReturnType(), "basic_string") ? format::kMakesString : 0),
          .marker = marker};
}

const Callee& Callees::of(const FunctionDecl& function) {
  const auto [entry, isNew] = callees_.try_emplace(function.getCanonicalDecl());
  if (isNew) {
    entry->second = classify(function);
    entry->second.function = &function;
  }
  return entry->second;
}

Callee Callees::of(const Expr& call) {
  if (const auto* construction = dyn_cast<CXXConstructExpr>(&call)) return of(*construction->getConstructor());
  if (const auto* atomic = dyn_cast<AtomicExpr>(&call)) {
    const Effects* effects = unit_.options().configuration.effects.find(atomic->getOpAsString());
    return {.kind = effects != nullptr ? Kind::Described : Kind::External,
            .effects = effects,
            .flags = flagsFor(Reach::Anything)};
  }
  const auto& invocation = cast<CallExpr>(call);
  const Expr* target = invocation.getCallee()->IgnoreParenImpCasts();
  const FunctionDecl* function = invocation.getDirectCallee();
  if (isa<CXXPseudoDestructorExpr>(target)) return {};
  // std::stoi, std::to_string and their like call libc through this parameter, for locals of their own.
  if (const auto* name = dyn_cast<DeclRefExpr>(target); name != nullptr && name->getDecl()->getName() == "__convf")
    return {.kind = Kind::Math, .flags = flagsFor(Reach::Library)};
  if (function == nullptr) return {.kind = Kind::Unknown, .flags = flagsFor(Reach::Linked), .name = format::kAnyName};
  // Clang renames these by the size of their operand.
  if (function->getBuiltinID() != 0 && function->getName().starts_with("__sync_")) {
    const Effects* effects =
        unit_.options().configuration.effects.find(unit_.source().spellingAt(target->getBeginLoc()));
    if (effects != nullptr) return {.kind = Kind::Described, .effects = effects, .flags = flagsFor(Reach::Anything)};
  }
  const auto* method = dyn_cast<CXXMethodDecl>(function);
  const auto* member = dyn_cast<MemberExpr>(target);
  if (method == nullptr || !method->isVirtual() || isa<CXXDestructorDecl>(method) ||
      (member != nullptr && member->hasQualifier()))
    return of(*function);
  if (unit_.isLibraryFunction(*method) && isInLibstdcxx(*method) && !method->isPureVirtual() &&
      of(*function).kind == Kind::Compiled)
    return of(*function);
  return {
      .kind = Kind::Unknown, .function = function, .flags = flagsFor(Reach::Linked), .name = nameOfVirtual(*method)};
}

unsigned Callees::nameOf(const FunctionDecl& function) const {
  const auto* method = dyn_cast<CXXMethodDecl>(&function);
  if (isa<CXXConstructorDecl, CXXDestructorDecl>(function)) return 0;
  if (method != nullptr && method->isVirtual()) return nameOfVirtual(*method);
  const bool convertsToPointer =
      method != nullptr && method->getParent()->isLambda() && method->getParent()->capture_size() == 0;
  const bool isNamedElsewhere =
      function.isExternallyVisible() && !function.isInlined() && !function.isTemplateInstantiation();
  if (convertsToPointer || addressTaken_.contains(function.getCanonicalDecl())) return format::kAnyName;
  return isNamedElsewhere ? format::kExternalName : 0;
}

}  // namespace reel::instrumenter::cxx
