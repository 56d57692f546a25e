#include "rewrite/facts.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/ExprConcepts.h>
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
  return !llvm::StringRef(node.getAsmString()).trim().empty() &&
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

std::vector<const Expr*> operandsOf(const Expr& call) {
  if (const auto* construction = dyn_cast<CXXConstructExpr>(&call))
    return {construction->arg_begin(), construction->arg_end()};
  if (const auto* atomic = dyn_cast<AtomicExpr>(&call))
    return {atomic->getSubExprs(), atomic->getSubExprs() + atomic->getNumSubExprs()};
  const auto& invocation = cast<CallExpr>(call);
  std::vector<const Expr*> operands(invocation.arg_begin(), invocation.arg_end());
  if (const auto* member = dyn_cast<CXXMemberCallExpr>(&call);
      member != nullptr && member->getImplicitObjectArgument() != nullptr)
    operands.insert(operands.begin(), member->getImplicitObjectArgument());
  return operands;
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

const Stmt* runTimeBranchOf(const IfStmt& node) { return node.isNegatedConsteval() ? node.getThen() : node.getElse(); }

std::string qualifiedNameOf(const NamedDecl& declaration) {
  const auto* record = dyn_cast<CXXRecordDecl>(&declaration);
  const auto* space = dyn_cast<NamespaceDecl>(&declaration);
  const auto* owner = dyn_cast<CXXRecordDecl>(declaration.getDeclContext());
  std::string name = declaration.getNameAsString();
  if (isa<CXXConstructorDecl, CXXDestructorDecl>(declaration))
    name = (isa<CXXDestructorDecl>(declaration) ? "~" : "") + owner->getNameAsString();
  if (record != nullptr && record->isLambda()) name = "{lambda}";
  if ((space != nullptr && space->isInline()) ||
      (owner != nullptr && owner->isLambda() && isa<CXXMethodDecl>(declaration)))
    name.clear();
  const auto* outer = dyn_cast<NamedDecl>(declaration.getDeclContext()->getRedeclContext());
  const std::string prefix = outer != nullptr ? qualifiedNameOf(*outer) : "";
  return prefix.empty() || name.empty() ? prefix + name : prefix + "::" + name;
}

}  // namespace reel::instrumenter
