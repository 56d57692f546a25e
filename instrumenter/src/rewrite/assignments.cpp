#include <llvm/Support/SaveAndRestore.h>

#include "rewrite/function_rewriter.h"

namespace reel::instrumenter {

using namespace clang;

namespace {

/// The lvalue that `node` merely reads, or null.
const Expr* readLvalue(const Expr* node) {
  const auto* cast = dyn_cast<ImplicitCastExpr>(node->IgnoreParens());
  return cast != nullptr && cast->getCastKind() == CK_LValueToRValue ? cast->getSubExpr()->IgnoreParens() : nullptr;
}

/// Whether `node` multiplies `variable`, as a hash does with itself.
bool multiplies(const Stmt* node, const Decl* variable) {
  const auto* op = dyn_cast<BinaryOperator>(node);
  if (op != nullptr && (op->getOpcode() == BO_Mul || op->getOpcode() == BO_Shl)) return mentions(op, variable);
  return llvm::any_of(node->children(),
                      [&](const Stmt* child) { return child != nullptr && multiplies(child, variable); });
}

/// Hashes in signed variables overflow as a matter of course. Recorded, they keep their values; derived, all that
/// follows from them would be undefined.
bool isSignedHash(const Place& target, const BinaryOperator& assignment) {
  return target.slotVariable != nullptr && target.type->isSignedIntegerType() &&
         (assignment.getOpcode() == BO_MulAssign || multiplies(assignment.getRHS(), target.slotVariable->declaration));
}

}  // namespace

Value FunctionRewriter::assignment(const BinaryOperator* node, Use use) {
  const Expr* left = node->getLHS();
  const Expr* right = node->getRHS();
  const bool isGcc = unit_.options().compiler == Compiler::Gcc;
  const bool isRecord = node->getType()->isRecordType() && !left->getType()->isAtomicType();
  const llvm::SaveAndRestore hiding(hidesResults_, hidesResults_ || unit_.secrets().areNamedIn(left));
  std::optional<Place> target;
  const auto evaluateTarget = [&] {
    if (!target) target = place(left);
  };
  const auto evaluateAndHoldTarget = [&](const Disturbance& later) {
    evaluateTarget();
    hold(*target, left, later);
  };
  if (isRecord && !isGcc) evaluateAndHoldTarget(disturbanceOf(right));

  const Expr* read = isRecord && use == Use::Discarded ? readLvalue(right) : nullptr;
  if (read != nullptr && !isa<CompoundLiteralExpr>(read) && !read->getType().isVolatileQualified()) {
    Place source = place(read);
    if (!target) hold(source, read, disturbanceOf(left));
    evaluateTarget();
    copy(*target, source);
    return {"((void)0)", {}, ast_.VoidTy};
  }

  // gcc makes the right side's last read only after the left side.
  if (const Expr* last = readLvalue(right);
      isGcc && last != nullptr && !isa<CompoundLiteralExpr>(last) && left->HasSideEffects(ast_)) {
    Place source = place(last);
    hold(source, last, disturbanceOf(left));
    evaluateAndHoldTarget(disturbanceOf(right));
    return store(*target, load(source), use);
  }

  // gcc evaluates the left side after the arguments of a call whose result needs no conversion, but before the call.
  const auto* direct = dyn_cast<CallExpr>(right->IgnoreParenCasts());
  const auto beforeCall = [&] { evaluateAndHoldTarget({.mayEndChunk = true}); };
  if (isGcc && direct != nullptr &&
      (ast_.hasSameUnqualifiedType(direct->getType(), right->getType()) ||
       (direct->getType()->isPointerType() && right->getType()->isPointerType()))) {
    interludes_[direct] = {left, beforeCall};
  }
  Value stored = value(right);
  if (direct != nullptr) interludes_.erase(direct);
  if (!target) hold(stored, right, disturbanceOf(left));
  evaluateTarget();
  if (isSignedHash(*target, *node)) stored.operand = {};
  return store(*target, stored, use);
}

Value FunctionRewriter::compoundAssignment(const CompoundAssignOperator* node, Use use) {
  // gcc takes the right side first only if it has side effects.
  const bool leftRunsFirst = unit_.options().compiler == Compiler::Gcc && !node->getRHS()->HasSideEffects(ast_);
  Value right = leftRunsFirst ? Value() : inOrder({node->getRHS()}, false, node->getLHS()).front();
  Place target = place(node->getLHS());
  if (leftRunsFirst) {
    hold(target, node->getLHS(), disturbanceOf(node->getRHS()));
    right = value(node->getRHS());
  }
  if (target.type->isAtomicType())
    return atomically(target, fmt::format("{} {} {}", target.object, node->getOpcodeStr().str(), right.text), true);
  Value left = load(target);
  left.operand = converted(left.operand, left.type, node->getComputationLHSType());
  left.type = node->getComputationLHSType();
  Value result = arithmetic(BinaryOperator::getOpForCompoundAssignment(node->getOpcode()), left, right,
                            node->getComputationResultType());
  result.operand = isSignedHash(target, *node) ? Operand() : converted(result.operand, result.type, target.type);
  return store(target, result, use);
}

Value FunctionRewriter::increment(const UnaryOperator* node, Use use) {
  const Place target = place(node->getSubExpr());
  if (target.type->isAtomicType()) {
    const std::string op = UnaryOperator::getOpcodeStr(node->getOpcode()).str();
    return atomically(target, node->isPrefix() ? op + target.object : target.object + op, true);
  }
  Value old = load(target);
  const bool yieldsOld = node->isPostfix() && use == Use::Value;
  if (yieldsOld && target.slotVariable != nullptr) old = {out_.temporary(old.text), out_.copy(old.operand), old.type};
  const QualType type = ast_.isPromotableIntegerType(old.type) ? ast_.getPromotedIntegerType(old.type) : old.type;
  Value result = arithmetic(node->isIncrementOp() ? BO_Add : BO_Sub, {old.text, old.operand, type},
                            {"1", Operand::constant(1), ast_.IntTy}, type);
  result.operand = converted(result.operand, type, target.type);
  result = store(target, result, node->isPostfix() ? Use::Discarded : use);
  return yieldsOld ? old : result;
}

}  // namespace reel::instrumenter
