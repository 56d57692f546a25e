#include "rewrite/cxx/survey.h"

#include <clang/AST/StmtCXX.h>

#include "rewrite/cxx/declarations.h"
#include "rewrite/facts.h"

namespace reel::instrumenter::cxx {

using namespace clang;

namespace {

Occurrence usedAs(Occurrence context, Use use) {
  context.use = use;
  context.temporary = nullptr;
  context.isSeen = true;
  return context;
}

const CXXNewExpr* findNewAt(const Stmt* node, SourceLocation location) {
  if (node == nullptr || (isa<CXXNewExpr>(node) && node->getBeginLoc() == location))
    return cast_or_null<CXXNewExpr>(node);
  for (const Stmt* child : node->children()) {
    if (const CXXNewExpr* found = findNewAt(child, location)) return found;
  }
  return nullptr;
}

/// The test that Clang adds to a condition that declares a variable.
const Expr* implicitTestOf(const Stmt& node) {
  const auto of = [](const auto* statement) {
    return statement != nullptr && statement->getConditionVariable() != nullptr ? statement->getCond() : nullptr;
  };
  for (const Expr* test : {of(dyn_cast<IfStmt>(&node)), of(dyn_cast<SwitchStmt>(&node)), of(dyn_cast<WhileStmt>(&node)),
                           of(dyn_cast<ForStmt>(&node))}) {
    if (test != nullptr) return test;
  }
  return nullptr;
}

}  // namespace

bool isAccessor(const FunctionDecl& function) {
  const auto* method = dyn_cast<CXXMethodDecl>(&function);
  const OverloadedOperatorKind op = function.getOverloadedOperator();
  if (op == OO_Call) return false;
  return (method != nullptr && method->isConst()) || op == OO_Subscript || op == OO_EqualEqual ||
         op == OO_ExclaimEqual ||
         (function.getIdentifier() != nullptr &&
          llvm::is_contained({"at", "front", "back", "begin", "end", "data", "get", "move", "forward", "min", "max"},
                             function.getName()));
}

void Survey::addFunction(const FunctionDecl& function, bool isFramed) {
  if (const auto* constructor = dyn_cast<CXXConstructorDecl>(&function)) {
    for (const CXXCtorInitializer* initializer : constructor->inits()) {
      if (initializer->isWritten()) addInitializer(*initializer->getInit());
    }
  }
  visit(writtenBodyOf(function), {.isFramed = isFramed});
}

void Survey::noteMixedCalls() {
  for (const auto& [key, all] : expressions) {
    const auto isUnknown = [this](const Occurrence& one) {
      return isa<CallExpr>(one.node) && callees_.of(*one.node).kind == Callee::Kind::Unknown;
    };
    if (llvm::none_of(all, isUnknown)) continue;
    for (const Occurrence& one : all) {
      const auto* call = dyn_cast<CallExpr>(one.node);
      if (call != nullptr && call->getDirectCallee() != nullptr) callees_.noteAddressTaken(*call->getDirectCallee());
    }
  }
}

bool Survey::isWritten(const Expr& node) const {
  if (isa<ImplicitCastExpr, MaterializeTemporaryExpr, CXXBindTemporaryExpr, FullExpr, ParenExpr,
          CXXStdInitializerListExpr, InitListExpr, CXXParenListInitExpr, OpaqueValueExpr, ImplicitValueInitExpr,
          CXXDefaultArgExpr, CXXDefaultInitExpr, ArrayInitLoopExpr, ArrayInitIndexExpr>(node) ||
      node.getSourceRange().isInvalid() || node.isImplicitCXXThis() ||
      (isa<CXXConstructExpr>(node) && !isa<CXXTemporaryObjectExpr>(node))) {
    return false;
  }
  const auto isAt = [&](SourceLocation location, std::string_view text) {
    return location.isValid() && unit_.source().spellingAt(location) == text;
  };
  if (const auto* name = dyn_cast<DeclRefExpr>(&node)) {
    const auto* variable = dyn_cast<VarDecl>(name->getDecl());
    return variable == nullptr || variable->isInitCapture() || !variable->isImplicit();
  }
  if (const auto* member = dyn_cast<MemberExpr>(&node)) return !member->getMemberDecl()->getDeclName().isEmpty();
  // The operators of a fold all stand at its ellipsis.
  if (const auto* op = dyn_cast<BinaryOperator>(&node)) return !isAt(op->getOperatorLoc(), "...");
  if (const auto* op = dyn_cast<CXXOperatorCallExpr>(&node))
    return op->getOperator() != OO_Arrow && !isAt(op->getOperatorLoc(), "...");
  if (const auto* call = dyn_cast<CallExpr>(&node); call != nullptr && !isa<UserDefinedLiteral>(call)) {
    const auto* member = dyn_cast<MemberExpr>(call->getCallee()->IgnoreParens());
    if (member != nullptr && isa<CXXConversionDecl>(member->getMemberDecl()))
      return isAt(member->getMemberLoc(), "operator");
    return isAt(call->getRParenLoc(), ")");
  }
  return true;
}

const Expr* Survey::written(const Expr* node) const {
  while (node != nullptr && !isWritten(*node)) {
    if (isa<CXXConstructExpr, CallExpr>(node)) {
      const std::vector<const Expr*> operands = operandsOf(*node);
      const auto* construction = dyn_cast<CXXConstructExpr>(node);
      node = operands.empty() || (construction != nullptr && construction->getParenOrBraceRange().isValid())
                 ? nullptr
                 : operands.front();
    } else if (isa<ImplicitCastExpr, MaterializeTemporaryExpr, CXXBindTemporaryExpr, FullExpr, ParenExpr, MemberExpr>(
                   node)) {
      node = cast<Expr>(*node->child_begin());
    } else {
      return nullptr;
    }
  }
  return node;
}

Span Survey::spanOf(const Expr* node) const {
  const SourceText& source = unit_.source();
  Span span = source.spanOf(node->getSourceRange());
  // In an instance, Clang ends a new-expression without an initialiser at its first token.
  const std::string_view last = source.spellingAt(node->getEndLoc());
  const CXXNewExpr* creation = last == "new" || last == "::" ? findNewAt(node, node->getEndLoc()) : nullptr;
  if (creation == nullptr) return span;
  span.end = source.spanOf(creation->getAllocatedTypeSourceInfo()->getTypeLoc().getEndLoc()).end;
  for (Token next; (next = source.tokensIn({span.end, UINT32_MAX}).front()).kind == tok::l_square;)
    span.end = source.find(next.span.end, tok::r_square).span.end;
  return span;
}

const std::vector<Occurrence>* Survey::at(const Expr* node) const {
  if (node == nullptr || !isWritten(*node)) return nullptr;
  const Span span = spanOf(node);
  const auto found = expressions.find({span.begin, span.end});
  return found != expressions.end() ? &found->second : nullptr;
}

bool Survey::mayDisturb(const Stmt* node) {
  if (node == nullptr || isUnevaluated(*node) || isa<LambdaExpr>(node)) return false;
  if (const auto known = disturbs_.find(node); known != disturbs_.end()) return known->second;
  bool result = isa<Expr>(node) && isStore(*cast<Expr>(node));
  if (const auto* op = dyn_cast<UnaryOperator>(node); result && op != nullptr)
    result = !isa<DeclRefExpr>(op->getSubExpr()) || op->isPrefix();
  if (isa<CallExpr, CXXConstructExpr, AtomicExpr>(node)) {
    const Callee callee = callees_.of(*cast<Expr>(node));
    const bool isInert =
        callee.kind == Callee::Kind::Math ||
        (callee.kind == Callee::Kind::Library && (callee.function == nullptr || callee.function->isTrivial() ||
                                                  !callee.function->hasBody() || isAccessor(*callee.function)));
    result = result || !isInert;
  }
  result = result || llvm::any_of(node->children(), [this](const Stmt* child) { return mayDisturb(child); });
  return disturbs_[node] = result;
}

void Survey::noteName(const Expr& name, Use use) {
  const auto* reference = dyn_cast<DeclRefExpr>(&name);
  if (reference == nullptr) return;
  if (const auto* function = dyn_cast<FunctionDecl>(reference->getDecl())) callees_.noteAddressTaken(*function);
  const auto* variable = dyn_cast<VarDecl>(reference->getDecl());
  if (variable != nullptr && variable->hasLocalStorage() && use == Use::Other && variable->getLocation().isValid())
    inMemory.insert(unit_.source().offsetOf(variable->getLocation()));
}

void Survey::visit(const Stmt* node, Occurrence context) {
  if (node == nullptr) return;
  const auto* expression = dyn_cast<Expr>(node);
  if (expression == nullptr) return visitStatement(*node, {.isFramed = context.isFramed});
  if (!isWritten(*expression)) return visitImplicit(*expression, context);
  context.node = expression;
  const Span span = spanOf(expression);
  expressions[{span.begin, span.end}].push_back(context);
  noteName(*expression, context.use);
  if (!isUnevaluated(*node)) visitOperands(*expression, context);
}

void Survey::visitStatement(const Stmt& node, Occurrence context) {
  if (const auto* declarations = dyn_cast<DeclStmt>(&node)) {
    for (const Decl* declaration : declarations->decls()) {
      const auto* variable = dyn_cast<VarDecl>(declaration);
      if (variable == nullptr || variable->isConstexpr() || variable->hasConstantInitialization()) continue;
      if (const auto* array = unit_.ast().getAsVariableArrayType(variable->getType()))
        visit(array->getSizeExpr(), context);
      if (!variable->isCXXForRangeDecl()) visit(variable->getInit(), context);
    }
  } else if (const auto* range = dyn_cast<CXXForRangeStmt>(&node)) {
    visit(range->getInit(), usedAs(context, Use::Discarded));
    visit(range->getRangeInit(), context);
    visit(range->getBody(), usedAs(context, Use::Discarded));
  } else if (const auto* label = dyn_cast<SwitchCase>(&node)) {
    visit(label->getSubStmt(), usedAs(context, Use::Discarded));
  } else if (isa<IfStmt>(node) && cast<IfStmt>(node).isConsteval()) {
    visit(runTimeBranchOf(cast<IfStmt>(node)), usedAs(context, Use::Discarded));
  } else if (const auto* end = dyn_cast<CoreturnStmt>(&node)) {
    visit(end->getOperand(), context);
  } else {
    if (const auto* assembly = dyn_cast<GCCAsmStmt>(&node)) assemblies.push_back(assembly);
    const auto* exit = dyn_cast<ReturnStmt>(&node);
    const auto* name = exit != nullptr ? dyn_cast_or_null<DeclRefExpr>(written(exit->getRetValue())) : nullptr;
    if (name != nullptr && name->getType()->isRecordType() && name->getDecl()->getLocation().isValid())
      returned.insert(unit_.source().offsetOf(name->getDecl()->getLocation()));
    const auto* choice = dyn_cast<IfStmt>(&node);
    for (const Stmt* child : node.children()) {
      if ((choice != nullptr && choice->isConstexpr() && child == choice->getCond()) || child == implicitTestOf(node))
        continue;
      // A condition is converted, and so its use is told further down.
      visit(child, usedAs(context, isa<ReturnStmt, GCCAsmStmt>(node) ? Use::Other : Use::Discarded));
    }
  }
}

void Survey::visitImplicit(const Expr& node, Occurrence context) {
  if (isUnevaluated(node) || isa<OpaqueValueExpr>(node)) return;
  if (isa<ParenExpr, CXXBindTemporaryExpr, FullExpr>(node)) return visit(*node.child_begin(), context);
  if (const auto* conversion = dyn_cast<ImplicitCastExpr>(&node)) {
    const CastKind kind = conversion->getCastKind();
    const bool keepsObject =
        kind == CK_NoOp || (node.isGLValue() && (kind == CK_DerivedToBase || kind == CK_UncheckedDerivedToBase));
    if (kind == CK_LValueToRValue)
      return visit(conversion->getSubExpr(), usedAs(context, context.use == Use::Passed ? Use::Passed : Use::Read));
    if (keepsObject) return visit(conversion->getSubExpr(), context);
    return visit(conversion->getSubExpr(),
                 usedAs(context, context.use == Use::Passed && conversion->getSubExpr()->isPRValue() ? Use::Passed
                                                                                                     : Use::Other));
  }
  if (const auto* temporary = dyn_cast<MaterializeTemporaryExpr>(&node)) {
    const bool isSeen = context.isSeen && context.use != Use::Discarded;
    if (!isSeen) needNoHook.push_back(temporary);
    Occurrence inner =
        usedAs(context,
               temporary->getExtendingDecl() == nullptr && context.use != Use::Discarded ? Use::Temporary : Use::Other);
    inner.temporary = temporary;
    inner.isSeen = isSeen;
    return visit(temporary->getSubExpr(), inner);
  }
  if (const auto* copy = dyn_cast<CXXConstructExpr>(&node); copy != nullptr && copy->isElidable())
    return visit(copy->getArg(0), usedAs(context, Use::Discarded));
  if (const auto* loop = dyn_cast<ArrayInitLoopExpr>(&node))
    return visit(loop->getCommonExpr()->getSourceExpr(), usedAs(context, Use::Other));
  visitOperands(node, context);
}

void Survey::visitCall(const Expr& call, llvm::ArrayRef<const Expr*> operands, Occurrence context) {
  const Callee callee = callees_.of(call);
  callsSetjmp = callsSetjmp || (callee.function != nullptr && callee.function->getIdentifier() != nullptr &&
                                returnsTwice(*callee.function));
  // Library code shows a temporary only by a callback, which says so itself, or by its result.
  const bool keepsToItself = callee.kind == Callee::Kind::Library && isa<CallExpr>(call) && call.isPRValue() &&
                             (call.getType()->isVoidType() || call.getType()->isArithmeticType());
  const auto disturbing = llvm::count_if(operands, [this](const Expr* operand) { return mayDisturb(operand); });
  for (const Expr* operand : operands) {
    Occurrence inner = usedAs(context, operand->isPRValue() ? Use::Passed : Use::Other);
    inner.isDisturbed = disturbing > (mayDisturb(operand) ? 1 : 0);
    inner.isOperand = context.isOperand || callee.kind == Callee::Kind::Unknown;
    inner.isSeen = !keepsToItself || isStd(operand->getType(), "basic_string");
    visit(operand, inner);
  }
}

void Survey::visitOperands(const Expr& node, Occurrence context) {
  const Occurrence other = usedAs(context, Use::Other);
  const auto visitPair = [&](const Expr* first, Use firstUse, const Expr* second) {
    Occurrence left = usedAs(context, firstUse);
    Occurrence right = other;
    left.isDisturbed = left.isDisturbed || mayDisturb(second);
    right.isDisturbed = right.isDisturbed || mayDisturb(first);
    visit(first, left);
    visit(second, right);
  };
  const bool isOnlyRead = context.use == Use::Read || context.use == Use::Passed || context.use == Use::Discarded;
  if (isa<CallExpr, CXXConstructExpr, AtomicExpr>(node)) {
    std::vector<const Expr*> operands = operandsOf(node);
    if (const auto* construction = dyn_cast<CXXConstructExpr>(&node)) constructions.push_back(construction);
    if (const auto* call = dyn_cast<CallExpr>(&node)) {
      const Expr* target = call->getCallee()->IgnoreParenImpCasts();
      if (const auto* selection = dyn_cast<BinaryOperator>(target);
          selection != nullptr && selection->isPtrMemOp() && isa<CXXMemberCallExpr>(call)) {
        operands.push_back(selection->getRHS());
      } else if (!isa<CXXMemberCallExpr>(call) && (call->getDirectCallee() == nullptr || !isa<DeclRefExpr>(target))) {
        operands.push_back(call->getCallee());
      }
    }
    visitCall(node, operands, context);
  } else if (const auto* op = dyn_cast<BinaryOperator>(&node)) {
    if (op->isCommaOp() || op->isLogicalOp()) {
      visit(op->getLHS(), usedAs(context, op->isCommaOp() ? Use::Discarded : Use::Other));
      visit(op->getRHS(), op->isCommaOp() && context.use == Use::Discarded ? usedAs(context, Use::Discarded) : other);
    } else {
      if (op->isAssignmentOp() && !isWritten(node)) foldedStores.push_back(op);
      visitPair(op->getLHS(), op->isAssignmentOp() && isOnlyRead && isWritten(node) ? Use::Assigned : Use::Other,
                op->getRHS());
    }
  } else if (const auto* step = dyn_cast<UnaryOperator>(&node); step != nullptr && step->isIncrementDecrementOp()) {
    visit(step->getSubExpr(), usedAs(context, step->isPostfix() || isOnlyRead ? Use::Assigned : Use::Other));
  } else if (const auto* element = dyn_cast<ArraySubscriptExpr>(&node)) {
    visitPair(element->getLHS(), Use::Other, element->getRHS());
  } else if (const auto* choice = dyn_cast<ConditionalOperator>(&node)) {
    visit(choice->getCond(), other);
    for (const Expr* arm : {choice->getTrueExpr(), choice->getFalseExpr()})
      visit(arm, isOnlyRead && node.isGLValue() ? usedAs(context, context.use) : other);
  } else if (const auto* conversion = dyn_cast<ExplicitCastExpr>(&node)) {
    const CastKind kind = conversion->getCastKind();
    visit(conversion->getSubExpr(), usedAs(context, kind == CK_ToVoid           ? Use::Discarded
                                                    : kind == CK_LValueToRValue ? Use::Read
                                                                                : Use::Other));
  } else if (const auto* lambda = dyn_cast<LambdaExpr>(&node)) {
    for (const auto& [capture, initializer] : llvm::zip(lambda->captures(), lambda->capture_inits())) {
      if (initializer == nullptr) continue;
      if (lambda->isInitCapture(&capture)) {
        visit(initializer, other);
      } else {
        noteName(*initializer->IgnoreImplicit(), capture.getCaptureKind() == LCK_ByCopy ? Use::Read : Use::Other);
      }
    }
  } else if (const auto* rewritten = dyn_cast<CXXRewrittenBinaryOperator>(&node)) {
    visitPair(rewritten->getLHS(), Use::Other, rewritten->getRHS());
  } else if (const auto* suspension = dyn_cast<CoroutineSuspendExpr>(&node)) {
    const Expr* operand = suspension->getOperand();
    if (isa<CoyieldExpr>(node)) {  // it is the argument of a call that Clang adds
      const auto* call = dyn_cast<CallExpr>(operand->IgnoreImplicit());
      operand = call != nullptr && call->getNumArgs() != 0 ? call->getArg(0) : nullptr;
    }
    visit(operand, other);
  } else if (const auto* block = dyn_cast<StmtExpr>(&node)) {
    for (const Stmt* child : block->getSubStmt()->body())
      visit(child, child == block->getSubStmt()->body_back() ? other : usedAs(context, Use::Discarded));
  } else {
    const Stmt* previous = nullptr;
    for (const Stmt* child : node.children()) {
      if (child != previous) visit(previous = child, other);
    }
  }
}

}  // namespace reel::instrumenter::cxx
