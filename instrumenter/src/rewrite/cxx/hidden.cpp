// What code does without a hook of its own to show it: implicit calls, and temporaries that have no text.
#include <clang/AST/StmtCXX.h>

#include "rewrite/cxx/survey.h"
#include "rewrite/facts.h"

namespace reel::instrumenter::cxx {

using namespace clang;
using format::Reach;
using Kind = Callee::Kind;

namespace {

unsigned joined(unsigned a, unsigned b) {
  return ((a | b) & ~format::kReachFlags) | std::max(a & format::kReachFlags, b & format::kReachFlags);
}

}  // namespace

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
  // A function of the project's has statements of its own to say so, but its initialisers have none.
  const auto isInvolved = [this](const Expr* node) { return unit_.secrets().areInvolvedIn(node->getType()); };
  const bool mayCopy = isa<CXXConstructExpr>(call) ||
                       (callee.kind != Kind::Project && (callee.function == nullptr || !isAccessor(*callee.function)));
  if (!inLibrary && unit_.secrets().exist() && mayCopy &&
      (isInvolved(&call) || llvm::any_of(operandsOf(call), isInvolved)))
    hidden.add(format::kHandlesSecrets);
  return hidden;
}

Hidden Callees::hiddenIn(const Stmt* node, bool inLibrary, const llvm::DenseSet<const Expr*>* hooked) {
  Hidden hidden;
  if (node == nullptr || isUnevaluated(*node)) return hidden;
  if (const auto* choice = dyn_cast<IfStmt>(node); choice != nullptr && choice->isConsteval())
    return hiddenIn(runTimeBranchOf(*choice), inLibrary, hooked);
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
    if (!inLibrary && unit_.secrets().areInvolvedIn(list->getType())) hidden.add(format::kHandlesSecrets);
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
