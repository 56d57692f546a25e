// C leaves the order of operands open, yet programs come to depend on it. These rules are each compiler's own, and
// tests/cases/evaluation_order.c compares them with the real thing.
#include "rewrite/function_rewriter.h"

namespace reel::instrumenter {

using namespace clang;

bool mentions(const Stmt* node, const Decl* declaration) {
  if (const auto* name = dyn_cast<DeclRefExpr>(node)) return name->getDecl() == declaration;
  return llvm::any_of(node->children(),
                      [&](const Stmt* child) { return child != nullptr && mentions(child, declaration); });
}

bool FunctionRewriter::argumentsRunBackwards() const { return unit_.options().compiler == Compiler::Gcc; }

bool FunctionRewriter::rightRunsFirst(const Expr* node) const {
  if (unit_.options().compiler != Compiler::Gcc) return false;
  // gcc takes the pointer of a sum first, and moves a plain variable to the right wherever the operator allows.
  if (const auto* element = dyn_cast<ArraySubscriptExpr>(node)) return element->getBase() == element->getRHS();
  const auto* binary = llvm::cast<BinaryOperator>(node);
  if (binary->isAdditiveOp() && binary->getType()->isPointerType()) return binary->getRHS()->getType()->isPointerType();
  const auto* negated = dyn_cast<UnaryOperator>(binary->getLHS()->IgnoreParens());
  if (binary->getOpcode() == BO_Add && negated != nullptr && negated->getOpcode() == UO_Minus) return true;  // as b - a
  const auto isVariable = [this](const Expr* operand) {
    const Expr* inner = operand->IgnoreParenCasts();
    return isa<DeclRefExpr>(inner) && types_.sizeOf(inner->getType()) == types_.sizeOf(operand->getType()) &&
           inner->getType()->isFloatingType() == operand->getType()->isFloatingType();
  };
  const bool maySwap = binary->isComparisonOp() || binary->isBitwiseOp() || binary->getOpcode() == BO_Add ||
                       binary->getOpcode() == BO_Mul;
  return maySwap && isVariable(binary->getLHS()) && !isVariable(binary->getRHS());
}

FunctionRewriter::Disturbance FunctionRewriter::disturbanceOf(const Stmt* node) {
  if (const auto known = disturbances_.find(node); known != disturbances_.end()) return known->second;
  Disturbance result{isa<CallExpr, StmtExpr, CompoundLiteralExpr, AtomicExpr>(node)};
  const auto add = [&](const Decl* variable) {
    if (!llvm::is_contained(result.assigned, variable)) result.assigned.push_back(variable);
  };
  const auto assigns = [&](const Expr* target) {
    if (const ValueDecl* variable = variableHolding(target)) add(variable);
    result.mayEndChunk = result.mayEndChunk || unit_.secrets().areChecked() ||
                         types_.sizeOf(target->getType()) > Emitter::kLargestInlineBlock;
  };
  if (const auto* expression = dyn_cast<Expr>(node); expression != nullptr && expression->getType()->isAtomicType())
    result.mayEndChunk = true;
  if (const auto* op = dyn_cast<BinaryOperator>(node); op != nullptr && op->isAssignmentOp()) assigns(op->getLHS());
  if (const auto* op = dyn_cast<UnaryOperator>(node); op != nullptr && op->isIncrementDecrementOp())
    assigns(op->getSubExpr());
  if (const auto* statement = dyn_cast<GCCAsmStmt>(node)) llvm::for_each(statement->outputs(), assigns);
  for (const Stmt* child : node->children()) {
    if (child == nullptr) continue;
    const Disturbance inner = disturbanceOf(child);
    result.mayEndChunk = result.mayEndChunk || inner.mayEndChunk;
    llvm::for_each(inner.assigned, add);
  }
  return disturbances_[node] = result;
}

void FunctionRewriter::hold(Value& value, const Expr* source, const Disturbance& later) {
  if (value.operand.isConstant() || value.type->isVoidType()) return;
  if (llvm::any_of(later.assigned, [&](const Decl* variable) { return mentions(source, variable); })) {
    value = inTemporary(value);
    value.operand = out_.copy(value.operand);
    for (Operand& field : value.fields) field = out_.copy(field);
  }
  if (later.mayEndChunk && !value.fields.empty()) {
    out_.fence();
    for (const auto& [leaf, field] : llvm::zip(types_.leavesOf(value.type), value.fields)) {
      if (field.isTemporary()) field = out_.spill(field, value.text + leaf.path, leaf.shape);
    }
  }
  if (later.mayEndChunk && value.operand.isTemporary()) {
    value.operand = out_.spill(value.operand, value.text, types_.shapeOf(value.type).value_or(Shape()));
  }
}

void FunctionRewriter::hold(Place& place, const Expr* source, const Disturbance& later) {
  if (place.slotVariable != nullptr || (later.assigned.empty() && !later.mayEndChunk)) return;
  const std::string address = "(&" + place.object + ")";
  Value pointer{address, out_.resolve(place.address), ast_.VoidPtrTy};
  hold(pointer, source, later);
  place.address = {pointer.operand};
  if (pointer.text != address) place.object = "(*" + pointer.text + ")";
}

std::vector<Value> FunctionRewriter::inOrder(llvm::ArrayRef<const Expr*> operands, bool reversed, const Expr* then) {
  const std::size_t count = operands.size();
  const auto nth = [&](std::size_t turn) { return reversed ? count - 1 - turn : turn; };
  std::vector<Disturbance> later(count, then != nullptr ? disturbanceOf(then) : Disturbance());
  for (std::size_t turn = count; turn-- > 1;) {
    const Disturbance own = disturbanceOf(operands[nth(turn)]);
    later[turn - 1] = later[turn];
    later[turn - 1].mayEndChunk = later[turn].mayEndChunk || own.mayEndChunk;
    later[turn - 1].assigned.append(own.assigned);
  }
  std::vector<Value> values(count);
  for (std::size_t turn = 0; turn < count; ++turn) {
    values[nth(turn)] = value(operands[nth(turn)]);
    hold(values[nth(turn)], operands[nth(turn)], later[turn]);
  }
  return values;
}

}  // namespace reel::instrumenter
