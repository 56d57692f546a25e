#include "rewrite/facts.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>
#include <llvm/ADT/Sequence.h>

namespace reel::instrumenter {

using namespace clang;

namespace {

llvm::StringRef nameOf(const FunctionDecl& function) {
  llvm::StringRef name = function.getName();
  name.consume_front("__builtin_");
  return name.ltrim('_');
}

bool namesAnything(const Stmt* node) {
  const auto* name = dyn_cast<DeclRefExpr>(node);
  return (name != nullptr && !isa<EnumConstantDecl>(name->getDecl())) || isa<CXXConstructExpr, LambdaExpr>(node) ||
         llvm::any_of(node->children(), [](const Stmt* child) { return child != nullptr && namesAnything(child); });
}

}  // namespace

bool returnsTwice(const FunctionDecl& function) {
  return function.hasAttr<ReturnsTwiceAttr>() ||
         (function.isExternC() &&
          llvm::is_contained({"setjmp", "sigsetjmp", "sigsetjmp_cancel", "vfork", "getcontext"}, nameOf(function)));
}

bool isAlloca(const FunctionDecl& function) {
  return function.getBuiltinID() != 0 && nameOf(function).starts_with("alloca");
}

bool onlyInspects(llvm::StringRef name) {
  return llvm::is_contained({"__builtin_constant_p", "__builtin_object_size", "__builtin_dynamic_object_size",
                             "__builtin_classify_type", "__builtin_assume", "__builtin_has_attribute"},
                            name);
}

const ValueDecl* variableHolding(const Expr* lvalue) {
  lvalue = lvalue->IgnoreParens();
  if (const auto* member = dyn_cast<MemberExpr>(lvalue))
    return member->isArrow() ? nullptr : variableHolding(member->getBase());
  return isa<DeclRefExpr>(lvalue) ? cast<DeclRefExpr>(lvalue)->getDecl() : nullptr;
}

bool pointsToWritable(QualType type) {
  return type->isPointerType() && !type->isFunctionPointerType() && !type->getPointeeType().isConstQualified();
}

bool writesMemory(const GCCAsmStmt& node) {
  return !node.getAsmString()->getString().trim().empty() &&
         llvm::any_of(llvm::seq(node.getNumClobbers()), [&](unsigned i) { return node.getClobber(i) == "memory"; });
}

bool leavesUninitialised(const Expr& initializer) {
  const auto* construction = dyn_cast<CXXConstructExpr>(&initializer);
  return construction != nullptr && construction->getConstructor()->isTrivial() && construction->getNumArgs() == 0 &&
         !construction->requiresZeroInitialization();
}

bool isHarmlessToKeep(const VarDecl& variable) {
  constexpr std::int64_t kLargestBytes = 1024;
  const auto size = variable.getASTContext().getTypeSizeInCharsIfKnown(variable.getType());
  return size && size->getQuantity() <= kLargestBytes && !variable.hasAttr<SectionAttr>() &&
         (variable.getAnyInitializer() == nullptr || !namesAnything(variable.getAnyInitializer()));
}

}  // namespace reel::instrumenter
