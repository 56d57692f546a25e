#include "rewrite/flows.h"

#include <clang/AST/RecordLayout.h>
#include <clang/AST/StmtCXX.h>

#include "rewrite/facts.h"

namespace reel::instrumenter {

using namespace clang;

namespace {

constexpr unsigned kLongestText = 160;
constexpr unsigned kMostMembers = 256;

bool isNamed(const FunctionDecl* function, std::initializer_list<llvm::StringRef> names) {
  return function != nullptr && function->getIdentifier() != nullptr && llvm::is_contained(names, function->getName());
}

bool leadsToAddress(const CastExpr& cast) {
  return cast.getCastKind() == CK_ArrayToPointerDecay || cast.getCastKind() == CK_FunctionToPointerDecay;
}

/// The operand of what only passes its operand on; or else null.
const Expr* passedOnBy(const Expr& node) {
  if (const Expr* inner = node.IgnoreParens(); inner != &node) return inner;
  if (const auto* conversion = dyn_cast<CastExpr>(&node))
    return leadsToAddress(*conversion) ? nullptr : conversion->getSubExpr();
  if (const auto* opaque = dyn_cast<OpaqueValueExpr>(&node)) return opaque->getSourceExpr();
  if (const auto* construction = dyn_cast<CXXConstructExpr>(&node))
    return construction->getConstructor()->isCopyOrMoveConstructor() ? construction->getArg(0) : nullptr;
  if (const auto* call = dyn_cast<CallExpr>(&node); call != nullptr && call->getNumArgs() != 0) {
    const FunctionDecl* callee = call->getDirectCallee();
    const bool isCast = call->getNumArgs() == 1 && isNamed(callee, {"move", "forward"}) && callee->isInStdNamespace();
    return isCast || isNamed(callee, {"__builtin_expect"}) ? call->getArg(0) : nullptr;
  }
  if (const auto* rewritten = dyn_cast<CXXRewrittenBinaryOperator>(&node)) return rewritten->getSemanticForm();
  if (const auto* list = dyn_cast<InitListExpr>(&node))
    return list->getNumInits() == 1 && (list->getType()->isScalarType() || list->isTransparent()) ? list->getInit(0)
                                                                                                  : nullptr;
  return isa<ExprWithCleanups, MaterializeTemporaryExpr, CXXBindTemporaryExpr, CompoundLiteralExpr,
             CXXStdInitializerListExpr>(node)
             ? cast<Expr>(*node.child_begin())
             : nullptr;
}

const Expr* stripped(const Expr* node) {
  for (const Expr* inner = node; inner != nullptr; inner = passedOnBy(*inner)) node = inner;
  return node;
}

/// Takes the side effects out of `a[i++]` and `*--p`. Returns false if there are others.
bool calm(const Stmt& node, const SourceText& source, std::vector<Edit>& edits) {
  const auto* unary = dyn_cast<UnaryOperator>(&node);
  const auto* binary = dyn_cast<BinaryOperator>(&node);
  if (unary != nullptr && unary->isIncrementDecrementOp()) {
    const std::string operand = source.text(unary->getSubExpr()->getSourceRange());
    edits.push_back(
        {source.spanOf(node.getSourceRange()),
         unary->isPostfix() ? operand : fmt::format("({} {} 1)", operand, unary->isIncrementOp() ? '+' : '-')});
    return true;
  }
  if (isa<StmtExpr, LambdaExpr>(node) || (binary != nullptr && binary->isAssignmentOp())) return false;
  return isUnevaluated(node) || llvm::all_of(node.children(), [&](const Stmt* child) {
           return child == nullptr || calm(*child, source, edits);
         });
}

const Stmt* testOf(const Stmt& node) {
  if (const auto* branch = dyn_cast<IfStmt>(&node)) return branch->getCond();
  if (const auto* selection = dyn_cast<SwitchStmt>(&node)) return selection->getCond();
  if (const auto* loop = dyn_cast<WhileStmt>(&node)) return loop->getCond();
  if (const auto* loop = dyn_cast<ForStmt>(&node)) return loop->getCond() != nullptr ? loop->getCond() : &node;
  const auto* range = dyn_cast<CXXForRangeStmt>(&node);
  return range != nullptr ? range->getLoopVarStmt() : nullptr;
}

}  // namespace

Flows::Flows(Unit& unit, llvm::ArrayRef<const FunctionDecl*> instances, format::Function& function, IndexOf indexOf)
    : unit_(unit),
      source_(unit.source()),
      function_(function),
      indexOf_(std::move(indexOf)),
      hasOneLayout_(instances.size() == 1) {
  for (const FunctionDecl* instance : instances) findConditions(instance->getBody(), 0);
  addEntry(*instances.front());
}

// A branch that can jump away also decides whether the rest of its block runs.
bool Flows::findConditions(const Stmt* node, unsigned blockEnd) {
  if (node == nullptr || isa<LambdaExpr>(node)) return false;
  if (isa<CompoundStmt>(node) && node->getEndLoc().isValid()) blockEnd = source_.offsetOf(node->getEndLoc());
  const auto* call = dyn_cast<CallExpr>(node);
  bool jumps = isa<ReturnStmt, CoreturnStmt, BreakStmt, ContinueStmt, GotoStmt, CXXThrowExpr>(node) ||
               (call != nullptr && call->getDirectCallee() != nullptr && call->getDirectCallee()->isNoReturn());
  for (const Stmt* child : node->children()) jumps = findConditions(child, blockEnd) || jumps;
  const Stmt* test = testOf(*node);
  if (const auto* loop = dyn_cast<DoStmt>(node)) governed_[loop->getCond()] = {.otherEnd = loop->getBeginLoc()};
  if (test == nullptr || node->getEndLoc().isInvalid()) return jumps;
  const unsigned end = source_.offsetOf(node->getEndLoc());
  governed_[test] = {
      {source_.offsetOf(node->getBeginLoc()), jumps && isa<IfStmt>(node) ? std::max(end, blockEnd) : end},
      isa<IfStmt, SwitchStmt>(node) ? SourceLocation() : node->getEndLoc()};
  return jumps && isa<IfStmt>(node);
}

void Flows::addEntry(const FunctionDecl& function) {
  add(Kind::Entry, 0, [&] {
    const bool hasThis = !function_.variables.empty() && function_.variables.front().name == "this" &&
                         function.getASTContext().getLangOpts().CPlusPlus;
    add(hasThis ? Kind::Variable : Kind::Unknown);
    for (const ParmVarDecl* parameter : function.parameters()) {
      const std::int32_t index = indexOf_(*parameter);
      index != format::kNoVariable ? add(Kind::Variable, index) : add(Kind::Unknown);
    }
    const auto* constructor = dyn_cast<CXXConstructorDecl>(&function);
    if (constructor == nullptr) return;
    for (const CXXCtorInitializer* initializer : constructor->inits()) {
      if (!initializer->isWritten() || !initializer->isAnyMemberInitializer()) continue;
      add(Kind::Assignment, 0, [&] {
        add(Kind::Object, unit_.textIndex("this->" + initializer->getAnyMember()->getNameAsString()));
        value(initializer->getInit());
      });
    }
  });
}

void Flows::addStep(std::uint32_t site, SourceLocation location, llvm::ArrayRef<const Stmt*> work) {
  const unsigned offset = source_.offsetOf(location);
  const auto guard = llvm::find_if(llvm::reverse(guards_), [&](const Guard& candidate) {
    return candidate.span.begin < offset && offset <= candidate.span.end;
  });
  if (guard != guards_.rend()) function_.sites[site].guard = guard->site;
  // The increment of a loop, which comes after its body, is after all that began in there.
  while (!guards_.empty() && guards_.back().span.end < offset) guards_.pop_back();

  Kind kind = Kind::Step;
  std::uint32_t otherEnd = 0;
  for (const Stmt* node : work) {
    if (isa_and_nonnull<ReturnStmt>(node)) kind = Kind::Result;
    if (isa_and_nonnull<CXXCatchStmt>(node)) kind = Kind::Catch;
    if (const auto found = governed_.find(node); found != governed_.end()) {
      kind = Kind::Condition;
      if (found->second.otherEnd.isValid()) otherEnd = unit_.positionOf(found->second.otherEnd).line;
      guards_.push_back({found->second.span, static_cast<std::int32_t>(site)});
    }
  }
  function_.sites[site].term = function_.terms.size();
  add(kind, otherEnd, [&] {
    for (const Stmt* node : work) statement(node);
  });
}

void Flows::add(Kind kind, std::uint32_t value, llvm::function_ref<void()> parts) {
  const std::size_t index = function_.terms.size();
  const bool isTooDeep = parts && depth_ >= format::kDeepestTerm;
  function_.terms.push_back({isTooDeep ? Kind::Unknown : kind, value});
  if (!parts || isTooDeep) return;
  ++depth_;
  parts();
  --depth_;
  function_.terms[index].size = function_.terms.size() - index;
}

void Flows::statement(const Stmt* node) {
  if (const auto* expression = dyn_cast_or_null<Expr>(node)) {
    value(expression);
  } else if (const auto* declarations = dyn_cast_or_null<DeclStmt>(node)) {
    for (const Decl* next : declarations->decls()) {
      if (const auto* variable = dyn_cast<VarDecl>(next); variable != nullptr && variable->hasInit())
        declaration(*variable);
    }
  } else if (const auto* assembly = dyn_cast_or_null<GCCAsmStmt>(node)) {
    for (const Expr* output : assembly->outputs()) {
      add(Kind::Assignment, 0, [&] {
        value(output);
        add(Kind::Library, unit_.textIndex("asm"), [&] {
          for (const Expr* input : assembly->inputs()) value(input);
        });
      });
    }
  } else if (const auto* handler = dyn_cast_or_null<CXXCatchStmt>(node)) {
    const VarDecl* caught = handler->getExceptionDecl();
    if (caught == nullptr || indexOf_(*caught) == format::kNoVariable) return;
    add(Kind::Assignment, 0, [&] { add(Kind::Variable, indexOf_(*caught)), add(Kind::Unknown); });
  } else if (const auto* exit = dyn_cast_or_null<ReturnStmt>(node)) {
    value(exit->getRetValue());
  } else if (const auto* coroutineExit = dyn_cast_or_null<CoreturnStmt>(node)) {
    value(coroutineExit->getOperand());
  }
}

void Flows::declaration(const VarDecl& variable) {
  const auto initial = [&] {
    if (!variable.isCXXForRangeDecl()) return value(variable.getInit());
    // It is *__begin, and the last name in that and in each initialiser leads on to the range.
    const Stmt* next = variable.getInit();
    const VarDecl* hidden = nullptr;
    while (next != nullptr && (hidden == nullptr || !hidden->getName().starts_with("__range"))) {
      const auto* reference = dyn_cast<DeclRefExpr>(next);
      const auto* construction = dyn_cast<CXXConstructExpr>(next);
      hidden = reference != nullptr ? dyn_cast<VarDecl>(reference->getDecl()) : nullptr;
      if (hidden != nullptr) {
        next = hidden->isImplicit() ? hidden->getInit() : nullptr;
      } else if (construction != nullptr && construction->getNumArgs() != 0) {
        next = construction->getArg(0);
      } else {
        next = next->children().empty() ? nullptr
                                        : *std::next(next->child_begin(), llvm::range_size(next->children()) - 1);
      }
    }
    next != nullptr ? add(Kind::Element, 0, [&] { value(cast<Expr>(next)); }) : add(Kind::Unknown);
  };
  const auto assign = [&](const ValueDecl& target, llvm::function_ref<void()> source) {
    if (indexOf_(target) == format::kNoVariable) return source();
    add(Kind::Assignment, 0, [&] { add(Kind::Variable, indexOf_(target)), source(); });
  };
  const auto* whole = dyn_cast<DecompositionDecl>(&variable);
  if (whole == nullptr) return assign(variable, initial);
  for (const BindingDecl* binding : whole->bindings()) assign(*binding, [&] { add(Kind::Computed, 0, initial); });
}

bool Flows::isAccess(const Expr& node) const {
  const auto* call = dyn_cast<CallExpr>(&node);
  const auto* method = call != nullptr ? dyn_cast_or_null<CXXMethodDecl>(call->getDirectCallee()) : nullptr;
  if (method == nullptr) {
    const auto* unary = dyn_cast<UnaryOperator>(&node);
    return isa<MemberExpr, ArraySubscriptExpr>(node) || (unary != nullptr && unary->getOpcode() == UO_Deref);
  }
  const OverloadedOperatorKind op = method->getOverloadedOperator();
  return node.isGLValue() && unit_.isLibraryFunction(*method) &&
         (op == OO_Subscript || op == OO_Star || isNamed(method, {"at", "front", "back", "value"}));
}

void Flows::value(const Expr* node) {
  if ((node = stripped(node)) == nullptr || isUnevaluated(*node)) return add(Kind::Computed);
  const auto* member = dyn_cast<MemberExpr>(node);
  if (const auto* reference = dyn_cast<DeclRefExpr>(node)) {
    name(*reference);
  } else if (member != nullptr && !member->isArrow() && stripped(member->getBase())->isPRValue()) {
    add(Kind::Computed, 0, [&] { value(member->getBase()); });
  } else if (isAccess(*node)) {
    add(Kind::Object, textOf(*node), [&] { selectors(node, false); });
  } else if (isa<CallExpr, CXXConstructExpr, AtomicExpr>(node)) {
    call(*node);
  } else if (const auto* list = dyn_cast<InitListExpr>(node)) {
    aggregate(*list);
  } else if (const auto* conditional = dyn_cast<AbstractConditionalOperator>(node)) {
    choice(conditional->getCond(), conditional->getTrueExpr(), conditional->getFalseExpr());
  } else if (isa<CXXThisExpr>(node) && function_.terms[1].kind == Kind::Variable) {
    add(Kind::Variable);
  } else if (isa<CXXNewExpr, VAArgExpr>(node)) {
    add(Kind::Library, unit_.textIndex(isa<VAArgExpr>(node) ? "va_arg" : "new"), [&] { operands(*node); });
  } else if (isa<StmtExpr, CoroutineSuspendExpr, CXXDefaultArgExpr, CXXDefaultInitExpr>(node)) {
    add(Kind::Unknown);
  } else {
    operation(*node);
  }
}

void Flows::operation(const Expr& node) {
  const auto* unary = dyn_cast<UnaryOperator>(&node);
  const auto* binary = dyn_cast<BinaryOperator>(&node);
  if (unary != nullptr && unary->isIncrementDecrementOp())
    return assignment(Kind::Update, unary->getSubExpr(), nullptr);
  // Any conversion that gets here is a decay.
  if ((unary != nullptr && unary->getOpcode() == UO_AddrOf) || isa<CastExpr>(node)) {
    const Expr* object = stripped(cast<Expr>(*node.child_begin()));
    const auto* reference = dyn_cast<DeclRefExpr>(object);
    if (isa<StringLiteral, PredefinedExpr>(object) || (reference != nullptr && isa<FunctionDecl>(reference->getDecl())))
      return add(Kind::Computed);
    return add(Kind::Address, 0, [&] {
      reference != nullptr ? name(*reference) : add(Kind::Object, textOf(*object));
      selectors(object, true);
    });
  }
  if (binary != nullptr && binary->isAssignmentOp())
    return assignment(binary->isCompoundAssignmentOp() ? Kind::Update : Kind::Assignment, binary->getLHS(),
                      binary->getRHS());
  if (binary != nullptr && binary->isLogicalOp()) {
    const bool isAnd = binary->getOpcode() == BO_LAnd;
    return choice(binary->getLHS(), isAnd ? binary->getRHS() : nullptr, isAnd ? nullptr : binary->getRHS());
  }
  if (binary != nullptr && binary->isCommaOp())
    return add(Kind::Sequence, 0, [&] { value(binary->getLHS()), value(binary->getRHS()); });
  add(Kind::Computed, 0, [&] { operands(node); });
}

void Flows::operands(const Stmt& node) {
  const auto* lambda = dyn_cast<LambdaExpr>(&node);
  for (const Stmt* child : node.children()) {
    const Expr* operand =
        lambda == nullptr || child != lambda->getBody() ? stripped(dyn_cast_or_null<Expr>(child)) : nullptr;
    const auto* binary = dyn_cast_or_null<BinaryOperator>(operand);
    if (binary != nullptr && !binary->isAssignmentOp() && !binary->isLogicalOp() && !binary->isCommaOp()) {
      operands(*binary);  // so that a long sum is no deep tree
    } else if (operand != nullptr && !isa<IntegerLiteral, FloatingLiteral, CharacterLiteral>(operand)) {
      value(operand);
    }
  }
}

void Flows::selectors(const Expr* lvalue, bool withBase) {
  lvalue = stripped(lvalue);
  if (const auto* conversion = dyn_cast<CastExpr>(lvalue)) return selectors(conversion->getSubExpr(), withBase);
  const auto base = [&](const Expr* pointer) {
    const bool isPlain = isa<DeclRefExpr, CXXThisExpr>(stripped(pointer)) || isAccess(*stripped(pointer));
    isa<CastExpr>(stripped(pointer)) || (isPlain && !withBase) ? selectors(pointer, withBase) : value(pointer);
  };
  if (const auto* member = dyn_cast<MemberExpr>(lvalue)) {
    const auto* arrow = dyn_cast<CXXOperatorCallExpr>(stripped(member->getBase()));
    const bool isOfLibrary = arrow != nullptr && arrow->getOperator() == OO_Arrow &&
                             arrow->getDirectCallee() != nullptr && unit_.isLibraryFunction(*arrow->getDirectCallee());
    member->isArrow() ? base(isOfLibrary ? arrow->getArg(0) : member->getBase())
                      : selectors(member->getBase(), withBase);
  } else if (const auto* element = dyn_cast<ArraySubscriptExpr>(lvalue)) {
    base(element->getBase());
    value(element->getIdx());
  } else if (isa<UnaryOperator>(lvalue) && isAccess(*lvalue)) {
    base(cast<UnaryOperator>(lvalue)->getSubExpr());
  } else if (isAccess(*lvalue)) {
    const std::vector<const Expr*> all = operandsOf(*lvalue);
    selectors(all.front(), withBase);
    for (const Expr* key : llvm::drop_begin(all)) value(key);
  } else if (!isa<DeclRefExpr, CXXThisExpr, StringLiteral>(lvalue)) {
    value(lvalue);
  }
}

void Flows::name(const DeclRefExpr& node) {
  const ValueDecl& declaration = *node.getDecl();
  const auto* variable = dyn_cast<VarDecl>(&declaration);
  if (const std::int32_t index = indexOf_(declaration); index != format::kNoVariable) return add(Kind::Variable, index);
  const bool isConstant = variable == nullptr ? !isa<BindingDecl>(declaration)
                                              : variable->isImplicit() || node.isNonOdrUse() == NOUR_Constant;
  isConstant ? add(Kind::Computed) : add(Kind::Object, textOf(node));
}

void Flows::assignment(Kind kind, const Expr* target, const Expr* source) {
  add(kind, 0, [&] { value(target), value(source); });
}

void Flows::choice(const Expr* test, const Expr* ifTrue, const Expr* ifFalse) {
  add(Kind::Choice, textOf(*test), [&] { value(test), value(ifTrue), value(ifFalse); });
}

void Flows::aggregate(const InitListExpr& list) {
  const ASTContext& ast = unit_.ast();
  const RecordDecl* record = list.getType()->getAsRecordDecl();
  const auto* derived = dyn_cast_or_null<CXXRecordDecl>(record);
  const auto* array = ast.getAsConstantArrayType(list.getType());
  const bool isPlain = array != nullptr || (record != nullptr && !record->isUnion() && !record->isInvalidDecl() &&
                                            (derived == nullptr || derived->getNumBases() == 0));
  if (!isPlain || !hasOneLayout_ || list.getNumInits() > kMostMembers)
    return add(Kind::Computed, 0, [&] { operands(list); });
  std::vector<std::uint64_t> offsets;
  for (unsigned i = 0; array != nullptr && i <= list.getNumInits(); ++i)
    offsets.push_back(i * ast.getTypeSizeInChars(array->getElementType()).getQuantity());
  if (record != nullptr) {
    for (const FieldDecl* field : record->fields()) {
      if (!field->isUnnamedBitField()) offsets.push_back(ast.getFieldOffset(field) / CHAR_BIT);
    }
  }
  add(Kind::Aggregate, 0, [&] {
    for (unsigned i = 0; i < offsets.size(); ++i)
      add(Kind::Member, offsets[i], [&] { value(i < list.getNumInits() ? list.getInit(i) : nullptr); });
  });
}

void Flows::call(const Expr& node) {
  const auto* construction = dyn_cast<CXXConstructExpr>(&node);
  const auto* invocation = dyn_cast<CallExpr>(&node);
  const FunctionDecl* callee = construction != nullptr ? construction->getConstructor()
                               : invocation != nullptr ? invocation->getDirectCallee()
                                                       : nullptr;
  const std::vector<const Expr*> all = operandsOf(node);
  const bool isLibrary = isa<AtomicExpr>(node) || (callee != nullptr && unit_.isLibraryFunction(*callee));
  const auto* method = dyn_cast_or_null<CXXMethodDecl>(callee);
  const auto* op = dyn_cast<CXXOperatorCallExpr>(&node);
  if (op != nullptr && callee != nullptr && (isLibrary || callee->isDefaulted())) {
    if (op->isAssignmentOp())
      return assignment(op->getOperator() == OO_Equal ? Kind::Assignment : Kind::Update, all[0], all[1]);
    if (op->getOperator() == OO_PlusPlus || op->getOperator() == OO_MinusMinus)
      return assignment(Kind::Update, all[0], nullptr);
  }
  // std::function calls what it holds.
  const bool forwards = isLibrary && op != nullptr && op->getOperator() == OO_Call &&
                        qualifiedNameOf(*callee) == "std::function::operator()";
  const bool hasObject =
      isa<CXXMemberCallExpr>(node) || (op != nullptr && method != nullptr && !method->isExplicitObjectMemberFunction());
  const std::string name = callee != nullptr && !forwards ? qualifiedNameOf(*callee)
                           : isa<AtomicExpr>(node)        ? "atomic"
                                                          : "";
  add(isLibrary && !forwards ? Kind::Library : Kind::Call, unit_.textIndex(name), [&] {
    if (!hasObject) add(Kind::Computed);
    for (const Expr* operand : all) isa<CXXDefaultArgExpr>(operand) ? add(Kind::Computed) : value(operand);
  });
}

std::uint32_t Flows::textOf(const Expr& node) {
  if (node.getBeginLoc().isInvalid() || node.getEndLoc().isInvalid()) return 0;
  const Span span = source_.spanOf(node.getSourceRange());
  std::vector<Edit> edits;
  if (span.end - span.begin > 4 * kLongestText || !calm(node, source_, edits)) return 0;
  std::string text = source_.splice(span, std::move(edits));
  text.erase(std::unique(text.begin(), text.end(), [](char a, char b) { return a == ' ' && b == ' '; }), text.end());
  return text.size() <= kLongestText ? unit_.textIndex(text) : 0;
}

}  // namespace reel::instrumenter
