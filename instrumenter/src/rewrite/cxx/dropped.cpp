// The functions that reel.toml leaves without any hook. Their callers say that they run.
#include <clang/Basic/Builtins.h>

#include "rewrite/cxx/callees.h"

namespace reel::instrumenter::cxx {

using namespace clang;

namespace {

bool isOwnScalar(const Expr* target) {
  const auto* name = dyn_cast<DeclRefExpr>(target->IgnoreParens());
  const auto* variable =
      name != nullptr && !name->refersToEnclosingVariableOrCapture() ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
  return variable != nullptr && variable->hasLocalStorage() && variable->getType()->isScalarType();
}

}  // namespace

bool Callees::isDropped(const FunctionDecl& function) {
  return dropsAny_ && !unit_.secrets().isSecret(&function) && unit_.choiceFor(function) == Choice::Drop;
}

bool Callees::writesNothing(const FunctionDecl& function) {
  const unsigned builtin = function.getBuiltinID();
  if (builtin != 0 && (unit_.ast().BuiltinInfo.isConst(builtin) || unit_.ast().BuiltinInfo.isPure(builtin)))
    return true;
  const FunctionDecl* definition = function.getDefinition();
  // An object that it returns is made where no hook would see it.
  if (definition == nullptr || isa<CXXConstructorDecl, CXXDestructorDecl>(function) ||
      function.getReturnType()->isRecordType())
    return false;
  if (const auto [known, isNew] = writesNothing_.try_emplace(definition, false); !isNew) return known->second;
  const bool result = definition->getBody() != nullptr && writesNothing(definition->getBody());
  return writesNothing_[definition] = result;
}

bool Callees::writesNothing(const Stmt* node) {
  if (node == nullptr || isUnevaluated(*node)) return true;
  if (const auto* call = dyn_cast<CallExpr>(node)) {
    const FunctionDecl* callee = call->getDirectCallee();
    const bool isVirtual = isa_and_nonnull<CXXMethodDecl>(callee) && cast<CXXMethodDecl>(callee)->isVirtual();
    // A callee with a frame would be shown objects that have no record.
    const bool hasFrame = callee != nullptr && callee->getDefinition() != nullptr &&
                          !unit_.isLibraryFunction(*callee) && !isDropped(*callee->getDefinition());
    if (callee == nullptr || isVirtual || hasFrame || !writesNothing(*callee)) return false;
  } else if (isa<Expr>(node) && isStore(*cast<Expr>(node))) {
    if (!isOwnScalar(cast<Expr>(*node->child_begin()))) return false;
  } else if (const auto* declarations = dyn_cast<DeclStmt>(node)) {
    const auto isScalar = [](const Decl* one) {
      return !isa<VarDecl>(one) ||
             (cast<VarDecl>(one)->hasLocalStorage() && !cast<VarDecl>(one)->getType()->isRecordType());
    };
    if (!llvm::all_of(declarations->decls(), isScalar)) return false;
  } else if (isa<CXXConstructExpr, CXXNewExpr, CXXDeleteExpr, CXXThrowExpr, CXXDefaultArgExpr, CXXBindTemporaryExpr,
                 AtomicExpr, AsmStmt, VAArgExpr>(node)) {
    return false;
  }
  return llvm::all_of(node->children(), [this](const Stmt* child) { return writesNothing(child); });
}

}  // namespace reel::instrumenter::cxx
