#include <clang/AST/Attr.h>

#include "rewrite/function_rewriter.h"
#include "rewrite/unsupported.h"

namespace reel::instrumenter {

using namespace clang;

void FunctionRewriter::moveTo(SourceLocation location) {
  out_.setPosition(unit_.positionOf(location));
  out_.put("{}", source_.marker(location));
}

void FunctionRewriter::step(SourceLocation location, const Stmt* work) {
  moveTo(location);
  out_.checkIfDue();
  flows_.addStep(out_.step(), location, work);
}

void FunctionRewriter::statement(const Stmt* node) {
  const Emitter::Mark mark = out_.mark();
  statementOfKind(node);
  out_.flush();
  out_.release(mark);
}

void FunctionRewriter::substatement(const Stmt* node) {
  out_.put("{{");
  statement(node);
  out_.put("}}");
}

void FunctionRewriter::statementOfKind(const Stmt* node) {
  if (const auto* expression = dyn_cast<Expr>(node)) {
    out_.put("{{");
    if (!isConstant(expression->IgnoreParenCasts())) step(node->getBeginLoc(), node);  // a disabled assert is no step
    value(expression, Use::Discarded);
    out_.flush();
    out_.put("}}");
  } else if (const auto* block = dyn_cast<CompoundStmt>(node)) {
    const Scope outer = scope_;
    out_.put("{{");
    statementsOf(block);
    moveTo(block->getRBracLoc());
    leaveTo(outer);
    enterScope(outer);
    out_.put("}}");
  } else if (const auto* loop = dyn_cast<ForStmt>(node)) {
    const Scope outer = scope_;
    out_.put("{{");
    if (loop->getInit() != nullptr) statement(loop->getInit());
    forLoop(loop, loop->getCond(), loop->getInc(), loop->getBody());
    leaveTo(outer);
    enterScope(outer);
    out_.put("}}");
  } else if (const auto* attributed = dyn_cast<AttributedStmt>(node)) {
    if (hasSpecificAttr<MustTailAttr>(attributed->getAttrs())) {
      forcedTailCall_ = llvm::cast<ReturnStmt>(attributed->getSubStmt())->getRetValue()->IgnoreParenImpCasts();
    }
    statementOfKind(attributed->getSubStmt());
  } else if (const auto* simpleLoop = dyn_cast<WhileStmt>(node)) {
    forLoop(simpleLoop, simpleLoop->getCond(), nullptr, simpleLoop->getBody());
  } else {
    switch (node->getStmtClass()) {
      case Stmt::NullStmtClass: break;
      case Stmt::DeclStmtClass: declarations(llvm::cast<DeclStmt>(node)); break;
      case Stmt::IfStmtClass: ifStatement(llvm::cast<IfStmt>(node)); break;
      case Stmt::DoStmtClass: doLoop(llvm::cast<DoStmt>(node)); break;
      case Stmt::SwitchStmtClass: switchStatement(llvm::cast<SwitchStmt>(node)); break;
      case Stmt::CaseStmtClass:
      case Stmt::DefaultStmtClass: caseStatement(llvm::cast<SwitchCase>(node)); break;
      case Stmt::LabelStmtClass: labelStatement(llvm::cast<LabelStmt>(node)); break;
      case Stmt::BreakStmtClass: jumpOut(node, breakTargets_, "break"); break;
      case Stmt::ContinueStmtClass: jumpOut(node, continueTargets_, "continue"); break;
      case Stmt::GotoStmtClass: gotoStatement(llvm::cast<GotoStmt>(node)); break;
      case Stmt::IndirectGotoStmtClass: computedGoto(llvm::cast<IndirectGotoStmt>(node)); break;
      case Stmt::ReturnStmtClass: returnStatement(llvm::cast<ReturnStmt>(node)); break;
      case Stmt::GCCAsmStmtClass: assembly(llvm::cast<GCCAsmStmt>(node)); break;
      default:
        throw Unsupported(
            fmt::format("it has a statement of a kind that Reel does not know ({})", node->getStmtClassName()));
    }
  }
}

// Clang drops some statements without a word when they use a declaration that it could not parse.
void FunctionRewriter::passOver(Span gap, const Stmt* next) {
  out_.put("{}", source_.pragmasIn(gap));
  if (isa_and_nonnull<DeclStmt, AttributedStmt>(next)) gap.end = source_.declarationStart(gap.end);
  const auto tokens = source_.tokensIn(gap);
  const bool hasAttribute =
      llvm::any_of(tokens, [&](const Token& token) { return source_.spelling(token).starts_with("__attribute"); });
  const bool endsAsStatement = llvm::count_if(tokens, [](const Token& token) { return token.kind == tok::semi; }) <= 1;
  if (tokens.size() > 1 && !(hasAttribute && endsAsStatement))
    throw Unsupported("Clang cannot parse one of its statements");
}

void FunctionRewriter::statementsOf(const CompoundStmt* block, llvm::function_ref<void(const Stmt*)> last) {
  unsigned next = source_.spanOf(block->getLBracLoc()).end;
  for (const Stmt* child : block->body()) {
    const Span span = source_.spanOf(child->getBeginLoc().isValid() ? child->getSourceRange() : child->getEndLoc());
    passOver({next, span.begin}, child);
    next = span.end;
    if (last && child == block->body_back()) {
      last(child);
    } else {
      statement(child);
    }
  }
  passOver({next, source_.offsetOf(block->getRBracLoc())}, nullptr);
}

void FunctionRewriter::ifStatement(const IfStmt* node) {
  const Label ifTrue = out_.newLabel();
  const Label ifFalse = out_.newLabel();
  const Label end = out_.newLabel();
  step(node->getBeginLoc(), node->getCond());
  const std::string test = condition(node->getCond(), ifTrue, ifFalse);
  out_.put("if({})", test);
  out_.bind(ifTrue);
  substatement(node->getThen());
  if (node->getElse() != nullptr) out_.jump(end);
  out_.bind(ifFalse);
  if (node->getElse() == nullptr) return;
  out_.put("else");
  substatement(node->getElse());
  out_.bind(end);
}

// gcc and clang disagree on which loop a break in a loop's head leaves, so the head has no targets.
std::string FunctionRewriter::loopCondition(const Stmt* loop, const Expr* test, Label body, Label exit) {
  const auto breaks = std::exchange(breakTargets_, {});
  const auto continues = std::exchange(continueTargets_, {});
  const std::string text = enclosed([&] {
    const SourceLocation location = test != nullptr ? test->getBeginLoc() : loop->getBeginLoc();
    moveTo(location);
    out_.check();
    flows_.addStep(out_.step(), location, test != nullptr ? test : loop);
    // Every round must leave a byte, or replay could not count them.
    if (test == nullptr || test->isEvaluatable(ast_, Expr::SE_AllowSideEffects)) out_.needByte();
    if (test != nullptr) return condition(test, body, exit);
    out_.jump(body);
    return std::string("1");
  });
  breakTargets_ = breaks;
  continueTargets_ = continues;
  return text;
}

void FunctionRewriter::loopBody(const Stmt* body, Label next, Label exit) {
  breakTargets_.push_back({exit, scope_});
  continueTargets_.push_back({next, scope_});
  substatement(body);
  breakTargets_.pop_back();
  continueTargets_.pop_back();
  out_.bind(next);
}

void FunctionRewriter::forLoop(const Stmt* node, const Expr* test, const Expr* increment, const Stmt* body) {
  const Label head = out_.newLabel();
  const Label start = out_.newLabel();
  const Label exit = out_.newLabel();
  out_.bind(head);
  const std::string testText = loopCondition(node, test, start, exit);
  out_.bind(start);
  const std::string bodyText = out_.collect([&] { loopBody(body, out_.newLabel(), exit); });
  const auto breaks = std::exchange(breakTargets_, {});
  const auto continues = std::exchange(continueTargets_, {});
  const std::string incrementText =
      increment == nullptr ? "" : "(" + out_.collect([&] { substatement(increment); }) + ")";
  breakTargets_ = breaks;
  continueTargets_ = continues;
  out_.jump(head);
  out_.bind(exit);
  out_.put("{}for(;{};{}){}", source_.marker(node->getBeginLoc()), testText, incrementText, bodyText);
}

void FunctionRewriter::doLoop(const DoStmt* node) {
  const Label start = out_.newLabel();
  const Label exit = out_.newLabel();
  out_.bind(start);
  out_.put("do");
  loopBody(node->getBody(), out_.newLabel(), exit);
  const bool runsOnce = isConstant(node->getCond()) && node->getCond()->EvaluateKnownConstInt(ast_).isZero();
  const std::string test = runsOnce ? "0" : loopCondition(node, node->getCond(), start, exit);
  out_.put("while({});", test);
  out_.bind(exit);
}

// Each case tells that it was reached, so the choice never depends on a derived value.
void FunctionRewriter::switchStatement(const SwitchStmt* node) {
  Cases cases;
  bool hasDefault = false;
  for (const SwitchCase* next = node->getSwitchCaseList(); next != nullptr; next = next->getNextSwitchCase()) {
    cases.labels.push_back(out_.newLabel());
    hasDefault = hasDefault || isa<DefaultStmt>(next);
  }
  if (!hasDefault) cases.labels.push_back(out_.newLabel());
  const Label exit = out_.newLabel();
  step(node->getBeginLoc(), node->getCond());
  const std::string chosen = enclosed([&] {
    const Value tested = value(node->getCond());
    forget(locals_.bypassedBy(node));
    out_.dispatch(cases.labels);
    return tested.text;
  });
  out_.put("switch({}){{", chosen);
  switches_.push_back(cases);
  breakTargets_.push_back({exit, scope_});
  substatement(node->getBody());
  breakTargets_.pop_back();
  switches_.pop_back();
  if (!hasDefault) {
    out_.jump(exit);
    out_.put("break;default:;");
    out_.bind(cases.labels.back());
    out_.arrive(cases.labels.size() - 1, cases.labels.size());
  }
  out_.put("}}");
  out_.bind(exit);
}

void FunctionRewriter::caseStatement(const SwitchCase* node) {
  Cases& cases = switches_.back();
  const std::size_t first = cases.next;
  const Stmt* next = node;
  for (; isa<SwitchCase>(next); next = llvm::cast<SwitchCase>(next)->getSubStmt()) {
    const auto* label = llvm::cast<SwitchCase>(next);
    out_.put("{}{}", source_.marker(label->getBeginLoc()),
             source_.text({label->getKeywordLoc(), label->getColonLoc()}));
    out_.bind(cases.labels[cases.next++]);
  }
  out_.put(";");
  out_.arrive(first, cases.labels.size());
  statementOfKind(next);
}

Label FunctionRewriter::labelOf(const LabelDecl* label) {
  const auto [entry, isNew] = labels_.try_emplace(label);
  if (isNew) entry->second = out_.newLabel();
  return entry->second;
}

void FunctionRewriter::labelStatement(const LabelStmt* node) {
  out_.put("{}:;", node->getName());
  out_.bind(labelOf(node->getDecl()));
  out_.assumeReachable();  // by a jump that comes later
  const auto& targets = locals_.dispatchTargets();
  if (const auto target = llvm::find(targets, node->getDecl()); target != targets.end()) {
    out_.arrive(target - targets.begin(), targets.size() + 1);
  }
  statementOfKind(node->getSubStmt());
}

void FunctionRewriter::jumpOut(const Stmt* node, const std::vector<JumpTarget>& targets, std::string_view keyword) {
  if (targets.empty()) throw Unsupported(fmt::format("it has a '{}' in the head of a loop", keyword));
  step(node->getBeginLoc());
  leaveTo(targets.back().scope);
  out_.jump(targets.back().label);
  out_.put("{};", keyword);
}

void FunctionRewriter::gotoStatement(const GotoStmt* node) {
  const Label target = labelOf(node->getLabel());
  const bool closesLoop = out_.isBound(target);
  moveTo(node->getBeginLoc());
  if (closesLoop) out_.check();
  step(node->getBeginLoc());
  if (closesLoop) out_.needByte();
  leaveTo(locals_.scopeOf(node->getLabel()));
  forget(locals_.bypassedBy(node));
  out_.jump(target);
  out_.put("goto {};", node->getLabel()->getName().str());
}

void FunctionRewriter::computedGoto(const IndirectGotoStmt* node) {
  out_.put("{{");
  moveTo(node->getBeginLoc());
  out_.check();
  step(node->getBeginLoc());
  const Value target = value(node->getTarget());
  forget(locals_.bypassedBy(node));
  out_.flush();
  out_.catchUp();  // it may lead nowhere
  dispatchToLabels(std::nullopt);
  out_.put("goto*{};}}", target.text);
}

/// The last target is for an asm goto that does not jump.
void FunctionRewriter::dispatchToLabels(std::optional<Label> fallThrough) {
  const auto& labels = locals_.dispatchTargets();
  const auto leavesObjects = [&](const LabelDecl* label) {
    const Scope target = locals_.scopeOf(label);
    return !runsCleanups(target) && llvm::any_of(locals_.onlyIn(scope_, target), [](const Local* left) {
      return left->storage == format::Storage::Object;
    });
  };
  std::vector<Label> targets;
  targets.reserve(labels.size() + 1);
  for (const LabelDecl* label : labels) targets.push_back(leavesObjects(label) ? out_.newLabel() : labelOf(label));
  targets.push_back(fallThrough.value_or(out_.newLabel()));
  out_.dispatch(targets);
  for (const auto& [label, target] : llvm::zip_first(labels, targets)) {
    if (target == labelOf(label)) continue;
    out_.bind(target);
    leaveTo(locals_.scopeOf(label));
    out_.jump(labelOf(label));
  }
}

void FunctionRewriter::returnStatement(const ReturnStmt* node) {
  out_.put("{{");
  step(node->getBeginLoc(), node);
  const Expr* returned = node->getRetValue();
  const bool hasValue = returned != nullptr && !declaration_.getReturnType()->isVoidType();
  Value result;
  if (returned != nullptr) result = value(returned, hasValue ? Use::Value : Use::Discarded);
  if (hasValue) {
    if (unit_.passingOf(declaration_).result) knownWords(result);
    result = known(result);
    hold(result, returned, {.mayEndChunk = runsCleanups(format::kNoVariable)});
  }
  leaveTo(format::kNoVariable);
  passResult(hasValue ? &result : nullptr);
  out_.leave(hasValue ? result.operand : Operand());
  out_.put("return {};}}", hasValue ? result.text : "");
}

Value FunctionRewriter::statementExpression(const StmtExpr* node, Use use) {
  const Scope outer = scope_;
  const bool hasValue = use == Use::Value && !node->getType()->isVoidType();
  Value result{"((void)0)", {}, node->getType()};
  const format::Slot slot = out_.newTemporary();
  const auto last = [&](const Stmt* child) {
    const auto* expression = dyn_cast<Expr>(child);
    if (expression == nullptr) throw Unsupported("a statement expression ends in a labelled value");
    step(expression->getBeginLoc(), expression);
    result = inTemporary(value(expression));
    if (runsCleanups(outer)) result.operand = {};
    if (result.operand.isOpaque()) return;
    out_.move(slot, result.operand);  // the slots of the block's variables are about to be used again
    result.operand = Operand::inSlot(slot);
  };
  out_.flush();
  const std::string text = out_.collect([&] {
    statementsOf(node->getSubStmt(), hasValue ? llvm::function_ref<void(const Stmt*)>(last) : nullptr);
    leaveTo(outer);
    out_.flush();
  });
  enterScope(outer);
  if (hasValue) return {out_.temporary(fmt::format("({{{}{};}})", text, result.text)), result.operand, node->getType()};
  out_.put("{{{}}}", text);
  return result;
}

}  // namespace reel::instrumenter
