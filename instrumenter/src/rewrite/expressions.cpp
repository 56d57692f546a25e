#include <clang/AST/ExprCXX.h>
#include <clang/Basic/Builtins.h>

#include <bit>

#include "rewrite/function_rewriter.h"
#include "rewrite/unsupported.h"

namespace reel::instrumenter {

using namespace clang;
using format::Op;
using format::Scalar;

namespace {

Op instructionFor(BinaryOperatorKind op) {
  switch (op) {
    case BO_Add: return Op::Add;
    case BO_Sub: return Op::Sub;
    case BO_Mul: return Op::Mul;
    case BO_Div: return Op::Div;
    case BO_Rem: return Op::Rem;
    case BO_And: return Op::And;
    case BO_Or: return Op::Or;
    case BO_Xor: return Op::Xor;
    case BO_Shl: return Op::Shl;
    case BO_Shr: return Op::Shr;
    case BO_EQ: return Op::Eq;
    case BO_NE: return Op::Ne;
    case BO_LT: return Op::Lt;
    case BO_LE: return Op::Le;
    case BO_GT: return Op::Gt;
    case BO_GE: return Op::Ge;
    default: throw Unsupported("it has an operator that Reel does not know");
  }
}

/// The lvalue that `node` merely reads, or null.
const Expr* readLvalue(const Expr* node) {
  const auto* cast = dyn_cast<ImplicitCastExpr>(node->IgnoreParens());
  return cast != nullptr && cast->getCastKind() == CK_LValueToRValue ? cast->getSubExpr()->IgnoreParens() : nullptr;
}

/// The lengths in a cast or sizeof are evaluated without hooks, so they must do nothing that replay has to know.
void requireQuietLengths(QualType type, const ASTContext& ast) {
  while (type->isVariablyModifiedType()) {
    const auto* array = ast.getAsVariableArrayType(type);
    if (array != nullptr && array->getSizeExpr() != nullptr && array->getSizeExpr()->HasSideEffects(ast)) {
      throw Unsupported("the length of an array in a cast or sizeof has side effects");
    }
    if (!type->isArrayType() && !type->isPointerType()) return;
    type = type->isArrayType() ? ast.getAsArrayType(type)->getElementType() : type->getPointeeType();
  }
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

std::optional<Scalar> FunctionRewriter::integerType(QualType type) const {
  const auto shape = types_.shapeOf(type);
  return shape && !shape->isFloat ? std::optional(shape->scalar) : std::nullopt;
}

std::string FunctionRewriter::enclosed(llvm::function_ref<std::string()> work) {
  std::string result;
  const std::string statements = out_.collect([&] { result = work(); });
  return statements.empty() ? result : fmt::format("({{{}{};}})", statements, result);
}

std::string FunctionRewriter::plainTypeOf(QualType number) const {
  const auto* enumType = number->getAs<EnumType>();
  return types_.spell(enumType != nullptr ? enumType->getDecl()->getIntegerType() : number);
}

Value FunctionRewriter::inTemporary(Value value) {
  // An implicit conversion is not in the text, so the variable's type has to make it.
  const bool isNumber = types_.shapeOf(value.type) && !value.type->isPointerType();
  value.text = out_.temporary(value.text, isNumber ? plainTypeOf(value.type) : "__auto_type");
  return value;
}

Value FunctionRewriter::known(Value value) {
  const auto shape = types_.shapeOf(value.type);
  if (!value.operand.isOpaque() || !shape) return value;
  value = inTemporary(std::move(value));
  value.operand = out_.record(value.text, *shape);
  return value;
}

Value FunctionRewriter::verbatim(const Expr* node) {
  return {"(" + source_.text(node->getSourceRange()) + ")", {}, node->getType()};
}

Value FunctionRewriter::constant(const Expr* node) {
  Value result = verbatim(node);
  Expr::EvalResult folded;
  if (integerType(node->getType()) && node->EvaluateAsInt(folded, ast_) && !folded.HasUndefinedBehavior) {
    result.operand = Operand::constant(folded.Val.getInt().extOrTrunc(64).getZExtValue());
  }
  return result;
}

// Calls do not count, since each compiler has its own idea of __builtin_constant_p and its like.
bool FunctionRewriter::isConstant(const Expr* node) {
  return !disturbanceOf(node).mayEndChunk && node->getType()->isIntegerType() && node->isIntegerConstantExpr(ast_);
}

std::string FunctionRewriter::withOperands(const Expr* node, llvm::ArrayRef<const Expr*> operands,
                                           const std::vector<Value>& values) {
  std::vector<Edit> edits;
  for (const auto& [operand, value] : llvm::zip(operands, values))
    edits.push_back({source_.spanOf(operand->getSourceRange()), value.text});
  return "(" + source_.splice(source_.spanOf(node->getSourceRange()), std::move(edits)) + ")";
}

Value FunctionRewriter::spliced(const Expr* node, llvm::ArrayRef<const Expr*> operands) {
  return {withOperands(node, operands, inOrder(operands, false)), {}, node->getType()};
}

Value FunctionRewriter::value(const Expr* node, Use use) {
  if (node->containsErrors()) throw Unsupported("Clang cannot parse one of its expressions");
  node = node->IgnoreParens();
  if (const auto* literal = dyn_cast<CompoundLiteralExpr>(node);
      literal != nullptr && literal->getLParenLoc().isInvalid()) {
    return value(llvm::cast<InitListExpr>(literal->getInitializer())->getInit(0));  // for a transparent union
  }
  if (node->isGLValue()) return {"(" + place(node).object + ")", {}, node->getType()};
  if (const auto* op = dyn_cast<CastExpr>(node)) return cast(op);
  if (const auto* op = dyn_cast<CompoundAssignOperator>(node)) return compoundAssignment(op, use);
  if (const auto* op = dyn_cast<BinaryOperator>(node)) return binary(op, use);
  if (const auto* op = dyn_cast<UnaryOperator>(node)) return unary(op, use);
  if (const auto* op = dyn_cast<AbstractConditionalOperator>(node))
    return isConstant(op) ? constant(op) : conditional(op, use);
  if (const auto* op = dyn_cast<CallExpr>(node)) return call(op, use);
  if (const auto* op = dyn_cast<StmtExpr>(node)) return statementExpression(op, use);
  if (const auto* op = dyn_cast<VAArgExpr>(node)) return nextArgument(op);
  if (const auto* op = dyn_cast<ConstantExpr>(node)) return value(op->getSubExpr(), use);
  if (isa<OpaqueValueExpr>(node)) return boundValues_.lookup(node);
  if (const auto* op = dyn_cast<AtomicExpr>(node)) {
    return atomicBuiltin(op, op->getOpAsString(), {op->getSubExprs(), op->getSubExprs() + op->getNumSubExprs()}, use);
  }
  if (const auto* op = dyn_cast<UnaryExprOrTypeTraitExpr>(node)) {
    if (op->getKind() != UETT_SizeOf) return verbatim(op);  // compilers differ on the alignment of an expression
    if (!op->getTypeOfArgument()->isVariableArrayType()) return constant(op);
    if (op->isArgumentType()) requireQuietLengths(op->getArgumentType(), ast_);
    if (!op->isArgumentType())
      return inTemporary({"sizeof(" + place(op->getArgumentExpr()).object + ")", {}, op->getType()});
    return inTemporary(verbatim(op));
  }
  if (const auto* op = dyn_cast<MemberExpr>(node)) {  // of a struct that is no lvalue
    const Value whole = value(op->getBase());
    const std::string name = op->getMemberDecl()->getNameAsString();
    return {name.empty() ? whole.text
                         : fmt::format("({}{}.{})", llvm::cast<FieldDecl>(op->getMemberDecl())->isBitField() ? "+" : "",
                                       whole.text, name),
            {},
            op->getType()};
  }
  if (const auto* op = dyn_cast<ArraySubscriptExpr>(node)) return spliced(op, {op->getLHS(), op->getRHS()});
  if (isa<ShuffleVectorExpr, ConvertVectorExpr, OffsetOfExpr>(node) && !isConstant(node)) {
    std::vector<const Expr*> operands;
    for (const Stmt* child : node->children()) operands.push_back(llvm::cast<Expr>(child));
    return spliced(node, operands);
  }
  if (isa<SourceLocExpr>(node)) return {source_.marker(node->getEndLoc()) + verbatim(node).text, {}, node->getType()};
  if (isa<IntegerLiteral, CharacterLiteral, DeclRefExpr, OffsetOfExpr, TypeTraitExpr>(node)) return constant(node);
  if (isa<FloatingLiteral, ImaginaryLiteral, AddrLabelExpr, CXXBoolLiteralExpr, CXXNullPtrLiteralExpr>(node))
    return verbatim(node);
  throw Unsupported(
      fmt::format("it has an expression of a kind that Reel does not know ({})", node->getStmtClassName()));
}

Operand FunctionRewriter::converted(Operand operand, QualType from, QualType to) {
  if (ast_.hasSameUnqualifiedType(from, to)) return operand;
  const auto source = integerType(from);
  const auto target = integerType(to);
  if (!source || !target) return {};
  if (to->isBooleanType())
    return from->isPointerType() ? Operand() : out_.compute(Op::Ne, *source, operand, Operand::constant(0));
  const bool keepsValue =
      *source == *target || (sizeOf(*source) < sizeOf(*target) && (isSigned(*target) || !isSigned(*source)));
  return keepsValue ? operand : out_.convert(operand, *target);
}

Value FunctionRewriter::cast(const CastExpr* node) {
  const Expr* operand = node->getSubExpr()->IgnoreParens();
  const QualType type = node->getType();
  switch (node->getCastKind()) {
    case CK_LValueToRValue:
      if (const auto* literal = dyn_cast<CompoundLiteralExpr>(operand)) {
        return literal->getLParenLoc().isInvalid() ? value(literal)
                                                   : Value{out_.temporary(literalText(literal)), {}, type};
      }
      return load(place(operand));
    case CK_FunctionToPointerDecay:
    case CK_BuiltinFnToFnPtr:
      if (const auto* op = dyn_cast<UnaryOperator>(operand)) return value(op->getSubExpr());  // *pointer
      return {verbatim(operand).text, {}, type};
    case CK_ArrayToPointerDecay: {
      if (isa<StringLiteral, PredefinedExpr>(operand)) return {verbatim(operand).text, {}, type};
      if (!operand->isGLValue()) return {value(operand).text, {}, type};
      const Place array = place(operand);
      return {array.object, addressOf(array, type).operand, type};
    }
    default: break;
  }
  Value result = value(operand, type->isVoidType() ? Use::Discarded : Use::Value);
  if (type->isVoidType()) return {"((void)0)", {}, type};
  result.operand =
      node->getCastKind() == CK_NullToPointer ? Operand::constant(0) : converted(result.operand, result.type, type);
  result.type = type;
  if (isa<ImplicitCastExpr>(node)) return result;
  result.text = withOperands(node, {node->getSubExpr()}, {result});
  requireQuietLengths(type, ast_);
  return type->isVariablyModifiedType() ? inTemporary(result) : result;
}

Value FunctionRewriter::unary(const UnaryOperator* node, Use use) {
  const Expr* inner = node->getSubExpr();
  if (node->isIncrementDecrementOp()) return increment(node, use);
  if (node->getOpcode() == UO_Deref) return {value(inner).text, {}, node->getType()};  // of a function, or void
  if (node->getOpcode() == UO_AddrOf) {
    if (inner->getType()->isFunctionType()) {
      const auto* dereference = dyn_cast<UnaryOperator>(inner->IgnoreParens());
      return dereference != nullptr ? value(dereference->getSubExpr()) : verbatim(node);
    }
    return addressOf(place(inner), node->getType());
  }
  const Value operand = value(inner);
  Value result{fmt::format("({} {})",
                           node->getOpcode() == UO_Real   ? "__real__"
                           : node->getOpcode() == UO_Imag ? "__imag__"
                                                          : UnaryOperator::getOpcodeStr(node->getOpcode()).str(),
                           operand.text),
               {},
               node->getType()};
  const auto type = integerType(operand.type);
  if (!type || operand.type->isPointerType()) return result;
  switch (node->getOpcode()) {
    case UO_Plus: result.operand = operand.operand; break;
    case UO_Minus:
      result.operand = arithmetic(BO_Sub, {"0", Operand::constant(0), operand.type}, operand, operand.type).operand;
      break;
    case UO_Not:
      result.operand = out_.compute(Op::Xor, *type, operand.operand, out_.convert(Operand::constant(~0ULL), *type));
      break;
    case UO_LNot: result.operand = out_.compute(Op::Eq, *type, operand.operand, Operand::constant(0)); break;
    default: break;
  }
  return result;
}

Value FunctionRewriter::binary(const BinaryOperator* node, Use use) {
  if (node->getOpcode() == BO_Assign) return assignment(node, use);
  if (node->isLogicalOp()) return isConstant(node) ? constant(node) : logical(node);
  if (node->isCommaOp()) {
    value(node->getLHS(), Use::Discarded);
    return value(node->getRHS(), use);
  }
  const std::vector<Value> operands = inOrder({node->getLHS(), node->getRHS()}, rightRunsFirst(node));
  return arithmetic(node->getOpcode(), operands[0], operands[1], node->getType());
}

Operand FunctionRewriter::pointerArithmetic(BinaryOperatorKind op, const Value& left, const Value& right) {
  // Optimisers decide some comparisons of pointers by where they came from, not by their bits.
  if (!BinaryOperator::isAdditiveOp(op)) return {};
  if (!left.type->isPointerType()) return pointerArithmetic(op, right, left);
  const QualType element = left.type->getPointeeType();
  const auto size = element->isVoidType() || element->isFunctionType() ? 1 : types_.sizeOf(element);
  if (!size) return {};
  if (!right.type->isPointerType())
    return out_.index(left.operand, right.operand, static_cast<std::int64_t>(op == BO_Add ? *size : 0 - *size));
  if (!std::has_single_bit(*size)) return {};
  const Operand bytes = out_.compute(Op::Sub, Scalar::U64, left.operand, right.operand);
  return *size == 1 ? bytes : out_.compute(Op::Shr, Scalar::I64, bytes, Operand::constant(std::countr_zero(*size)));
}

Value FunctionRewriter::arithmetic(BinaryOperatorKind op, const Value& left, const Value& right, QualType type) {
  Value result{fmt::format("({} {} {})", left.text, BinaryOperator::getOpcodeStr(op).str(), right.text), {}, type};
  const bool divides = (op == BO_Div || op == BO_Rem) && type->hasIntegerRepresentation();
  if (divides && (!right.operand.isConstant() || right.operand.bits == 0 || right.operand.bits == ~0ULL)) {
    out_.mayFault();
    result.text = out_.temporary(result.text);
    // Unless its result is pinned, a division sinks past the barrier that ends its step.
    if (integerType(type)) out_.hook(fmt::format(R"(__asm__ __volatile__(""::"r"({}));)", result.text));
  }
  if (left.type->isPointerType() || right.type->isPointerType()) {
    result.operand = pointerArithmetic(op, left, right);
  } else if (const auto scalar = integerType(left.type); scalar && integerType(right.type)) {
    const bool wraps =
        ast_.getLangOpts().isSignedOverflowDefined() && (BinaryOperator::isAdditiveOp(op) || op == BO_Mul);
    result.operand =
        wraps ? out_.convert(out_.compute(instructionFor(op), Scalar::U64, left.operand, right.operand), *scalar)
              : out_.compute(instructionFor(op), *scalar, left.operand, right.operand);
  }
  return result;
}

Value FunctionRewriter::assignment(const BinaryOperator* node, Use use) {
  const Expr* left = node->getLHS();
  const Expr* right = node->getRHS();
  const bool isGcc = unit_.options().compiler == Compiler::Gcc;
  const bool isRecord = node->getType()->isRecordType() && !left->getType()->isAtomicType();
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
