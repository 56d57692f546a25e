#include "rewrite/cxx/callees.h"

#include <clang/AST/ExprConcepts.h>
#include <clang/AST/StmtCXX.h>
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

constexpr unsigned flagsFor(Reach reach) { return static_cast<unsigned>(reach); }

unsigned joined(unsigned a, unsigned b) {
  return ((a | b) & ~format::kReachFlags) | std::max(a & format::kReachFlags, b & format::kReachFlags);
}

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

bool isUnevaluated(const Stmt& node) {
  if (const auto* call = dyn_cast<CallExpr>(&node); call != nullptr && call->getDirectCallee() != nullptr) {
    const FunctionDecl& callee = *call->getDirectCallee();
    return callee.isConsteval() || (callee.getBuiltinID() != 0 && onlyInspects(callee.getName()));
  }
  if (const auto* query = dyn_cast<CXXTypeidExpr>(&node)) return !query->isPotentiallyEvaluated();
  return isa<UnaryExprOrTypeTraitExpr, CXXNoexceptExpr, ConstantExpr, RequiresExpr, ConceptSpecializationExpr,
             OffsetOfExpr, SubstNonTypeTemplateParmExpr, TypeTraitExpr, PredefinedExpr>(node);
}

void Hidden::add(unsigned more, const std::string& marker) {
  unsigned& known = marker.empty() ? flags : markers[marker];
  known = joined(known, more);
}

void Hidden::add(const Hidden& other) {
  add(other.flags);
  for (const auto& [marker, more] : other.markers) add(more, marker);
}

std::string Hidden::text() const {
  std::string text = flags != 0 ? fmt::format("__reel::calls({}),", flags) : "";
  for (const auto& [marker, more] : markers) text += fmt::format("__reel::calls({},&{}),", more, marker);
  return text;
}

Callees::Callees(Unit& unit) : unit_(unit), mangler_(unit.ast().createMangleContext()) {}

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

Hidden Callees::ofDestructor(QualType type, bool inLibrary) {
  const CXXRecordDecl* record = type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  if (record == nullptr || !record->hasDefinition() || record->hasTrivialDestructor() ||
      record->getDestructor() == nullptr)
    return {};
  const Callee& callee = of(*record->getDestructor());
  Hidden hidden = roundCall(*record->getDestructor(), inLibrary);
  if (callee.kind == Kind::External) hidden.add(callee.flags, callee.marker);
  return hidden;
}

Hidden Callees::roundCall(const FunctionDecl& function, bool inLibrary) {
  const auto [entry, isNew] = round_.try_emplace({function.getCanonicalDecl(), inLibrary});
  if (!isNew) return entry->second;
  const Kind kind = of(function).kind;
  const bool isProject = kind == Kind::Project || (kind == Kind::External && !of(function).marker.empty());
  Hidden hidden;
  if (isProject && (inLibrary || isa<CXXConstructorDecl>(function))) hidden.add(format::kHidesBirths);
  const FunctionDecl* definition = kind <= Kind::Implicit && !function.isTrivial() ? function.getDefinition() : nullptr;
  if (const auto* constructor = dyn_cast_or_null<CXXConstructorDecl>(definition)) {
    for (const CXXCtorInitializer* initializer : constructor->inits()) {
      hidden.add(hiddenIn(initializer->getInit(), true, nullptr));
    }
  } else if (const auto* destructor = dyn_cast_or_null<CXXDestructorDecl>(definition)) {
    for (const FieldDecl* field : destructor->getParent()->fields())
      hidden.add(ofDestructor(field->getType(), inLibrary));
    for (const CXXBaseSpecifier& base : destructor->getParent()->bases())
      hidden.add(ofDestructor(base.getType(), inLibrary));
  }
  if (kind == Kind::Implicit && definition != nullptr) hidden.add(hiddenIn(definition->getBody(), inLibrary, nullptr));
  return entry->second = hidden;
}

Hidden Callees::ofCall(const Expr& call, bool inLibrary, bool hasHook) {
  const Callee callee = of(call);
  Hidden hidden;
  if (callee.kind == Kind::Unknown) {
    if (inLibrary) hidden.add(format::kHidesBirths);
  } else if (callee.function != nullptr) {
    hidden = roundCall(*callee.function, inLibrary);
  }
  if (!hasHook && callee.flags != 0) hidden.add(callee.flags, callee.marker);
  return hidden;
}

Hidden Callees::hiddenIn(const Stmt* node, bool inLibrary, const llvm::DenseSet<const Expr*>* hooked) {
  Hidden hidden;
  if (node == nullptr || isUnevaluated(*node)) return hidden;
  const auto* expression = dyn_cast<Expr>(node);
  const bool hasHook = hooked != nullptr && hooked->contains(expression);
  if (const auto* lambda = dyn_cast<LambdaExpr>(node)) {
    for (const Expr* capture : lambda->capture_inits()) hidden.add(hiddenIn(capture, inLibrary, hooked));
    return hidden;
  }
  if (isa<CallExpr, CXXConstructExpr, AtomicExpr>(node)) {
    // An implicit assignment copies its arrays so, and the object is recorded as a whole.
    const bool isImplicitCopy = hooked == nullptr && isa<CallExpr>(node) && of(*expression).kind == Kind::Described;
    if (!isImplicitCopy) hidden = ofCall(*expression, inLibrary, hasHook && !isa<CXXConstructExpr>(node));
  } else if (const auto* inherited = dyn_cast<CXXInheritedCtorInitExpr>(node)) {
    hidden = roundCall(*inherited->getConstructor(), inLibrary);
    hidden.add(of(*inherited->getConstructor()).flags, of(*inherited->getConstructor()).marker);
  } else if (isa<CXXBindTemporaryExpr>(node)) {
    hidden = ofDestructor(expression->getType(), inLibrary);
  } else if (const auto* deletion = dyn_cast<CXXDeleteExpr>(node)) {
    if (!deletion->getDestroyedType().isNull()) hidden = ofDestructor(deletion->getDestroyedType(), inLibrary);
  } else if (const auto* argument = dyn_cast<CXXDefaultArgExpr>(node)) {
    return hiddenIn(argument->getExpr(), inLibrary, nullptr);
  } else if (const auto* initializer = dyn_cast<CXXDefaultInitExpr>(node)) {
    return hiddenIn(initializer->getExpr(), true, nullptr);
  } else if (const auto* list = dyn_cast<InitListExpr>(node)) {
    hidden = hiddenIn(list->getArrayFiller(), inLibrary, nullptr);
  } else if (isa<MaterializeTemporaryExpr, CompoundLiteralExpr, StmtExpr>(node)) {
    if (!inLibrary && !hasHook) hidden.add(format::kHidesBirths);
  } else if (const auto* assembly = dyn_cast<GCCAsmStmt>(node)) {
    if (writesMemory(*assembly)) hidden.add(flagsFor(Reach::Linked));
  } else if (const auto* declarations = dyn_cast<DeclStmt>(node)) {
    for (const Decl* declaration : declarations->decls()) {
      const auto* variable = dyn_cast<VarDecl>(declaration);
      if (variable != nullptr && inLibrary && variable->hasLocalStorage())
        hidden.add(ofDestructor(variable->getType(), true));
    }
  } else if (hooked != nullptr && !hasHook && isa<BinaryOperator, UnaryOperator>(node) && isStore(*expression)) {
    hidden.add(flagsFor(Reach::Anything));
  }
  if (const auto* range = dyn_cast<CXXForRangeStmt>(node); range != nullptr && hooked != nullptr) {
    for (const Stmt* child : node->children())
      hidden.add(hiddenIn(child, inLibrary, child == range->getInc() ? nullptr : hooked));
    return hidden;
  }
  for (const Stmt* child : node->children()) hidden.add(hiddenIn(child, inLibrary, hooked));
  return hidden;
}

}  // namespace reel::instrumenter::cxx
