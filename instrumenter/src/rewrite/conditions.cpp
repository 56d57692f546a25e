#include <clang/Basic/Builtins.h>

#include "rewrite/function_rewriter.h"
#include "rewrite/unsupported.h"

namespace reel::instrumenter {

using namespace clang;

std::string FunctionRewriter::condition(const Expr* node, Label ifTrue, Label ifFalse) {
  node = node->IgnoreParens();
  if (const auto* op = dyn_cast<UnaryOperator>(node); op != nullptr && op->getOpcode() == UO_LNot) {
    return "(!" + condition(op->getSubExpr(), ifFalse, ifTrue) + ")";
  }
  if (const auto* op = dyn_cast<BinaryOperator>(node); op != nullptr && op->isLogicalOp()) {
    const bool isAnd = op->getOpcode() == BO_LAnd;
    const Label second = out_.newLabel();
    const std::string first = condition(op->getLHS(), isAnd ? second : ifTrue, isAnd ? ifFalse : second);
    out_.bind(second);
    return fmt::format("({}{}{})", first, isAnd ? "&&" : "||", condition(op->getRHS(), ifTrue, ifFalse));
  }
  // Only the truth of a hinted value counts, so that it needs no branch of its own.
  if (const auto* hint = dyn_cast<CallExpr>(node);
      hint != nullptr && hint->getBuiltinCallee() == Builtin::BI__builtin_expect) {
    const Expr* tested = hint->getArg(0)->IgnoreParenImpCasts();
    if (tested->isKnownToHaveBooleanValue() && !tested->isGLValue() && isConstant(hint->getArg(1))) {
      return fmt::format("__builtin_expect({},{})", condition(tested, ifTrue, ifFalse), verbatim(hint->getArg(1)).text);
    }
  }
  return enclosed([&] {
    const Value tested = value(node);
    const bool isComparable =
        integerType(tested.type) && (!tested.type->isPointerType() || tested.operand.isConstant());
    return out_.branch(tested.text, isComparable ? tested.operand : Operand(), ifTrue, ifFalse);
  });
}

Value FunctionRewriter::logical(const Expr* node) {
  if (node->getType()->isVectorType()) throw Unsupported("it has a logical operator on vectors");
  const format::Slot slot = out_.newTemporary();
  const Label ifTrue = out_.newLabel();
  const Label ifFalse = out_.newLabel();
  const Label end = out_.newLabel();
  const std::string text = out_.temporary(condition(node, ifTrue, ifFalse), "int");
  for (const Label outcome : {ifTrue, ifFalse}) {
    out_.bind(outcome);
    out_.move(slot, Operand::constant(outcome == ifTrue ? 1 : 0));
    out_.jump(end);
  }
  out_.bind(end);
  return {text, Operand::inSlot(slot), node->getType()};
}

Value FunctionRewriter::conditional(const AbstractConditionalOperator* node, Use use) {
  if (node->getCond()->getType()->isVectorType()) throw Unsupported("it has a conditional operator on vectors");
  if (const auto* shortForm = dyn_cast<BinaryConditionalOperator>(node)) {
    boundValues_[shortForm->getOpaqueValue()] = inTemporary(value(shortForm->getCommon()));
    out_.fence();
  }
  const bool hasValue = use == Use::Value && !node->getType()->isVoidType();
  Operand result = Operand::inSlot(out_.newTemporary());
  const format::Slot slot = result.slot;
  const Label ifTrue = out_.newLabel();
  const Label ifFalse = out_.newLabel();
  const Label end = out_.newLabel();
  const auto arm = [&](Label start, const Expr* chosen) {
    out_.bind(start);
    return enclosed([&] {
      const Value taken = value(chosen, use);
      if (!hasValue || taken.operand.isOpaque()) result = {};
      if (!result.isOpaque()) out_.move(slot, taken.operand);
      out_.jump(end);
      return hasValue ? taken.text : "((void)0)";
    });
  };
  const std::string test = condition(node->getCond(), ifTrue, ifFalse);
  const std::string first = arm(ifTrue, node->getTrueExpr());
  const std::string text = fmt::format("({}?{}:{})", test, first, arm(ifFalse, node->getFalseExpr()));
  out_.bind(end);
  if (hasValue) return {out_.temporary(text), result, node->getType()};
  out_.put("{};", text);
  return {"((void)0)", {}, ast_.VoidTy};
}

}  // namespace reel::instrumenter
