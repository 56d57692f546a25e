#include <clang/AST/ExprCXX.h>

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
    const auto* field = llvm::cast<FieldDecl>(op->getMemberDecl());
    const std::string text = field->getName().empty() ? whole.text
                                                      : fmt::format("({}{}.{})", field->isBitField() ? "+" : "",
                                                                    whole.text, field->getNameAsString());
    return whole.fields.empty() ? Value{text, {}, op->getType()}
                                : fromWords(text, op->getType(), fieldsOfMember(whole, *field));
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
  if (node->getCastKind() == CK_BitCast && result.type->isPointerType() &&
      !unit_.secrets().partsOf(result.type->getPointeeType()).empty())
    markSecrets({.object = "(*" + result.text + ")", .type = result.type->getPointeeType()});
  result.operand =
      node->getCastKind() == CK_NullToPointer ? Operand::constant(0) : converted(result.operand, result.type, type);
  if (!ast_.hasSameUnqualifiedType(result.type, type)) result.fields.clear();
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

}  // namespace reel::instrumenter
