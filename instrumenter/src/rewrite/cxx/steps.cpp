#include "rewrite/cxx/steps.h"

#include <clang/AST/StmtCXX.h>

#include "rewrite/cxx/frame.h"
#include "rewrite/cxx/tail_calls.h"
#include "rewrite/flows.h"
#include "rewrite/unsupported.h"

namespace reel::instrumenter::cxx {

using namespace clang;
using Scope = Frame::Scope;

namespace {

bool suspends(const Stmt* node) {
  return node != nullptr && !isa<LambdaExpr>(node) &&
         (isa<CoroutineSuspendExpr>(node) || llvm::any_of(node->children(), suspends));
}

/// The statement after a label or an attribute; null for any other node.
const Stmt* labelledBy(const Stmt* node) {
  if (const auto* label = dyn_cast<SwitchCase>(node)) return label->getSubStmt();
  return isa<LabelStmt, AttributedStmt>(node) ? *node->child_begin() : nullptr;
}

class StepWriter {
 public:
  StepWriter(Context context, const Body& body, const Survey& survey, Insertions& out)
      : context_(context),
        source_(context.unit.source()),
        body_(body),
        survey_(survey),
        out_(out),
        frame_(context, body, survey, function_) {}

  format::Function run() {
    const FunctionDecl& first = body_.first();
    const Position position =
        context_.unit.positionOf(first.getBodyRBrace().isValid() ? definitionOf(first) : first.getLocation());
    function_.name = qualifiedNameOf(first);
    function_.file = position.file;
    function_.line = position.line;
    function_.isExternal = first.isExternC() || first.isMain();
    function_.sites.push_back({format::SiteKind::Check, position.file, position.line, frame_.outermost()});
    for (const FunctionDecl* instance : body_.instances) walkBody(*instance);

    frame_.assignSlots();
    HookWriter hooks(context_, survey_, out_,
                     [this](const ValueDecl* variable) { return frame_.valueSlotOf(variable); });
    hooked_ = hooks.run();
    for (const std::string& announcement : hooks.threadLocals) announcements_ += announcement + ",";
    numberSteps();
    addResults();
    if (frame_.ownsNoObject() && !hasTry_) hookTailCalls(context_, body_, out_);
    for (const auto& [key, texts] : wraps_)
      out_.wrap({std::get<0>(key), std::get<1>(key)}, std::get<2>(key), texts.first(), texts.second());
    return std::move(function_);
  }

 private:
  /// Text that can be made only once all instances have been seen.
  using Text = std::function<std::string()>;
  struct Step {
    SourceLocation location;
    Scope scope = format::kNoVariable;
    std::vector<const Stmt*> described;  // what its terms stand for
    std::vector<const Stmt*> work;       // what runs in it, in all instances
    unsigned flags = 0;
    std::uint32_t site = 0;
  };

  static Text fixed(std::string text) {
    return [text = std::move(text)] { return text; };
  }
  static Text joined(const Text& first, const Text& second) {
    return [=] { return first() + second(); };
  }
  /// From expressions that each end in a comma, one that runs them if there is a frame.
  static Text framed(const Text& hooks, const std::string& end) {
    return [=] {
      const std::string text = hooks();
      return text.empty() ? text : fmt::format("(void)(__rf&&({}0)){}", text, end);
    };
  }

  /// An instance of a member has the place of its declaration in the class.
  static SourceLocation definitionOf(const FunctionDecl& function) {
    const FunctionDecl* pattern = function.getTemplateInstantiationPattern();
    return (pattern != nullptr ? pattern : &function)->getLocation();
  }

  void wrap(Span span, const Text& before, const Text& after, std::optional<Layer> layer = std::nullopt) {
    wraps_.try_emplace({span.begin, span.end, layer.value_or(static_cast<Layer>(depth_))}, before, after);
  }

  Text step(SourceLocation location, std::initializer_list<const Stmt*> work, unsigned flags = 0, unsigned key = 0,
            int rank = 0) {
    Step& step =
        steps_.try_emplace({key != 0 ? key : source_.offsetOf(location), rank}, location, scope_, work).first->second;
    step.work.insert(step.work.end(), work);
    step.flags |= flags;
    return [this, &step] {
      Hidden hidden{step.flags};
      for (const Stmt* node : step.work) hidden.add(context_.callees.hiddenIn(node, false, &hooked_));
      for (const Stmt* node : step.work)
        hidden.add(context_.unit.secrets().areNamedIn(node) ? format::kHandlesSecrets : 0);
      if (isCoroutine_ && (hidden.flags & format::kHidesBirths) != 0) hidden.add(format::kHidesBirthsInHeap);
      return fmt::format("__reel_step(__rf,{}),{}{}", step.site, hidden.text(),
                         llvm::any_of(step.work, suspends) ? "__reel_suspend(__rf)," : "");
    };
  }

  void numberSteps() {
    llvm::DenseSet<std::pair<std::uint32_t, std::uint32_t>> lines;
    Flows flows(context_.unit, body_.instances, function_,
                [this](const ValueDecl& variable) { return frame_.indexOf(variable); });
    for (auto& [offset, step] : steps_) {
      const Position position = context_.unit.positionOf(step.location);
      step.site = function_.sites.size();
      function_.sites.push_back(
          {lines.insert({position.file, position.line}).second ? format::SiteKind::LineStep : format::SiteKind::Step,
           position.file, position.line, step.scope});
      flows.addStep(step.site, step.location, step.described);
    }
    if (function_.sites.size() >> format::kSiteBits != 0) throw Unsupported("it has over a million sites");
  }

  /// Brings the variables into scope, and returns their hooks.
  Text declare(const Stmt* declarations, const VarDecl* variable = nullptr) {
    const Scope outer = scope_;
    if (variable != nullptr) scope_ = frame_.declare(*variable, scope_);
    if (const auto* list = dyn_cast_or_null<DeclStmt>(declarations)) {
      for (const Decl* next : list->decls())
        scope_ = isa<VarDecl>(next) ? frame_.declare(*cast<VarDecl>(next), scope_) : scope_;
    }
    return [this, inner = scope_, outer] { return frame_.hooksFor(inner, outer); };
  }

  [[nodiscard]] Span insideOf(const CompoundStmt& block) const {
    return {source_.offsetOf(block.getLBracLoc()) + 1, source_.offsetOf(block.getRBracLoc())};
  }

  // Functions

  [[nodiscard]] unsigned name() const {
    unsigned name = 0;
    for (const FunctionDecl* instance : body_.instances) name = std::max(name, context_.callees.nameOf(*instance));
    return name;
  }

  [[nodiscard]] std::string prologue() {
    Hidden before;  // what the caller may not know of, since it ran before the frame or runs after it
    for (const FunctionDecl* instance : body_.instances) {
      if (instance->isInlined() || !isa<CXXConstructorDecl, CXXDestructorDecl>(instance)) continue;
      before.add(context_.callees.roundCall(*instance, false));
      before.flags &= ~format::kHidesBirths;
    }
    const Frame::Entry entry = frame_.entry();
    const std::string begin = fmt::format(
        "__reel::begins(&__reel_unit,{2})?({0}{1}__reel_begin(&__rF,&__reel_unit,{2},{3},{4},{5}u)):nullptr;",
        before.text(), entry.words, context_.unit.table().functions.size(), function_.frameSlots, function_.entrySlots,
        name());
    const std::string shown = entry.shown.empty() ? ""
                                                  : fmt::format("(void)(__rf->flags>={}&&({}0)),",
                                                                static_cast<int>(format::kHidesBirths), entry.shown);
    const Text hooks = fixed(entry.marks + shown + entry.rest + announcements_);
    return fmt::format("__reel::Frame<{}>__rF(__reel::on());{}{}", function_.frameSlots,
                       isCoroutine_ ? "__reel::F __rf=" + begin + "__reel::Leaver __rl{__rf};"
                                    : "__attribute__((__cleanup__(__reel_leave))) __reel::F __rf=" + begin,
                       framed(hooks, ";")());
  }

  void walkBody(const FunctionDecl& function) {
    const Stmt* node = writtenBodyOf(function);
    scope_ = frame_.outermost();
    isCoroutine_ = isa<CoroutineBodyStmt>(function.getBody());
    const Text enter = [this] { return prologue(); };
    const auto* attempt = dyn_cast<CXXTryStmt>(node);
    if (function.isConstexpr() && !context_.unit.ast().getLangOpts().CPlusPlus14) {
      walkSingleReturn(*cast<CompoundStmt>(node));
    } else if (attempt == nullptr) {
      block(*cast<CompoundStmt>(node), enter, true);
    } else if (isa<CXXConstructorDecl, CXXDestructorDecl>(function)) {  // no block can stand round its try
      tryStatement(*attempt, enter);
    } else {
      wrap(body_.span, joined(fixed("{"), enter), fixed("}"));
      tryStatement(*attempt, fixed(""));
    }
  }

  /// In C++11 a constexpr function can declare nothing, so its frame is a temporary of its one expression.
  void walkSingleReturn(const CompoundStmt& node) {
    const auto* exit = node.body_empty() ? nullptr : dyn_cast<ReturnStmt>(node.body_back());
    const Expr* value = exit != nullptr ? survey_.written(exit->getRetValue()) : nullptr;
    if (value == nullptr ||
        value->isNullPointerConstant(context_.unit.ast(), Expr::NPC_NeverValueDependent) != Expr::NPCK_NotNull)
      return;
    const Text first = step(exit->getBeginLoc(), {exit});
    wrap(
        {source_.spanOf(exit->getBeginLoc()).end, source_.statementEnd(source_.offsetOf(exit->getBeginLoc())) - 1},
        [=, this] {
          std::string hooks = frame_.hooksFor(frame_.outermost(), format::kNoVariable, "__reel_top()") + first();
          hooks.replace(hooks.find("__rf"), 4, "__reel_top()");
          return fmt::format(
              "(void)(__reel::begins(&__reel_unit,{1})&&__reel::Passing<{0}>(&__reel_unit,{1},{2}u).frame&&({3}0)),(",
              function_.frameSlots, context_.unit.table().functions.size(), name(), hooks);
        },
        fixed(")"));
  }

  void addResults() {
    const ASTContext& ast = context_.unit.ast();
    const QualType type = body_.first().getReturnType();
    const bool isSame = llvm::all_of(body_.instances, [&](const FunctionDecl* instance) {
      return ast.hasSameType(instance->getReturnType(), type);
    });
    if (!isSame || !context_.unit.types().shapeOf(type) || isCoroutine_) return;
    function_.resultType = context_.unit.types().indexOf(type);
    for (const Expr* value : returned_) {
      const auto* all = survey_.at(value);
      const auto convertsAlike = [&](const Occurrence& one) {
        return type->isBuiltinType()
                   ? one.node->getType()->isScalarType()
                   : ast.hasSameUnqualifiedType(one.node->getType(), type) && isAddressable(*one.node);
      };
      if (all == nullptr || !all->front().isFramed || !llvm::all_of(*all, convertsAlike)) continue;
      out_.wrap(survey_.spanOf(value), Layer::Result,
                fmt::format("__reel::result{}(__rf,(",
                            type->isBuiltinType() ? "<" + context_.unit.types().spell(type) + ">" : ""),
                "))");
    }
  }

  // Statements

  /// `first` runs before its statements.
  void block(const CompoundStmt& node, const Text& first, bool endsFunction = false) {
    const Scope outer = scope_;
    const Span inside = insideOf(node);
    const unsigned depth = ++depth_;
    // The tokens say where statements begin and end, since an instance's fold has lost its parentheses.
    unsigned next = inside.begin;
    for (const Stmt* child : node.body()) next = statement(child, next);
    const bool mayFallOff = endsFunction && (node.body_empty() || !isa<ReturnStmt, CoreturnStmt>(node.body_back()));
    wrap(inside, first, mayFallOff ? framed(step(node.getRBracLoc(), {}), ";") : fixed(""), static_cast<Layer>(depth));
    --depth_;
    scope_ = outer;
  }

  /// The body of a loop or a branch, with hooks that run before it.
  void part(const Stmt* node, unsigned begin, const Text& hooks = fixed("")) {
    if (const auto* braces = dyn_cast<CompoundStmt>(node)) {
      // A discarded branch leaves an empty block in its place.
      const Span whole{begin, source_.statementEnd(begin)};
      if (!braces->body_empty() ||
          (source_.tokensIn(whole).size() == 2 && source_.spellingAt(braces->getLBracLoc()) == "{"))
        block(*braces, framed(hooks, ";"));
      return;
    }
    const Scope outer = scope_;
    ++depth_;
    wrap({begin, statement(node, begin)}, joined(fixed("{"), framed(hooks, ";")), fixed("}"));
    --depth_;
    scope_ = outer;
  }

  /// It starts with the first token from `begin` on. Returns its end.
  unsigned statement(const Stmt* node, unsigned begin) {
    const Span whole{begin, source_.statementEnd(begin)};
    ++depth_;
    const Scope outer = scope_;
    if (const Stmt* labelled = labelledBy(node)) {
      statement(labelled, isa<AttributedStmt>(node) ? begin
                          : isa<SwitchCase>(node)   ? source_.offsetOf(cast<SwitchCase>(node)->getColonLoc()) + 1
                                                    : source_.find(begin, tok::colon).span.end);
    } else if (const auto* braces = dyn_cast<CompoundStmt>(node)) {
      block(*braces, fixed(""));
    } else if (const auto* attempt = dyn_cast<CXXTryStmt>(node)) {
      tryStatement(*attempt, fixed(""));
    } else if (const auto* choice = dyn_cast<IfStmt>(node); choice != nullptr && choice->isConsteval()) {
      if (const Stmt* branch = runTimeBranchOf(*choice))
        part(branch, branch == choice->getThen() ? source_.offsetOf(branch->getBeginLoc())
                                                 : source_.spanOf(choice->getElseLoc()).end);
    } else if (isa<IfStmt, SwitchStmt, ForStmt, WhileStmt, CXXForRangeStmt>(node)) {
      compound(*node, whole);
      scope_ = outer;
    } else if (const auto* loop = dyn_cast<DoStmt>(node)) {
      part(loop->getBody(), source_.spanOf(loop->getDoLoc()).end);
      const auto fixedTest = loop->getCond()->getIntegerConstantExpr(context_.unit.ast());
      if (!fixedTest || !fixedTest->isZero())
        condition({source_.find(source_.offsetOf(loop->getWhileLoc()), tok::l_paren).span.end,
                   source_.offsetOf(loop->getRParenLoc())},
                  step(loop->getWhileLoc(), {loop->getCond()}));
    } else if (!isa<NullStmt>(node)) {
      const auto [before, after] = simple(*node, begin);
      wrap(whole, before, after);
    }
    --depth_;
    return whole.end;
  }

  /// The statements that go before and after one that has no parts.
  std::pair<Text, Text> simple(const Stmt& node, unsigned begin) {
    const SourceLocation location = source_.locationAt(source_.tokensIn({begin, UINT32_MAX}).front().span.begin);
    const auto* declarations = dyn_cast<DeclStmt>(&node);
    const auto* exit = dyn_cast<ReturnStmt>(&node);
    if (const Expr* value = exit != nullptr ? survey_.written(exit->getRetValue()) : nullptr) {
      const auto isOwn = [](const Token& token) { return token.kind != tok::ellipsis; };
      const Span span = survey_.spanOf(value);
      // What is left of a fold over one element is only a part of the result in other instances.
      if (llvm::all_of(source_.tokensIn({begin, span.begin}), isOwn) &&
          llvm::all_of(source_.tokensIn({span.end, source_.statementEnd(begin)}), isOwn))
        returned_.push_back(value);
    }
    if (declarations == nullptr) {
      const auto* cast = dyn_cast<CastExpr>(isa<Expr>(node) ? llvm::cast<Expr>(node).IgnoreParens() : &node);
      const bool isDisabledAssert = cast != nullptr && isa<IntegerLiteral>(cast->getSubExpr()->IgnoreParens());
      return {isDisabledAssert ? fixed("") : framed(step(location, {&node}), ";"), fixed("")};
    }
    const auto variables = llvm::count_if(declarations->decls(), [](const Decl* next) { return isa<VarDecl>(next); });
    // Whether an initialiser runs may differ between instances, so the text decides.
    const bool doesWork = llvm::any_of(declarations->decls(), [&](const Decl* next) {
      const auto* variable = dyn_cast<VarDecl>(next);
      return variable != nullptr && (variable->hasInit() || variable->getType()->isVariablyModifiedType() ||
                                     body_.first().isTemplateInstantiation());
    });
    const Scope outer = scope_;
    const Text before =
        doesWork ? framed(step(location, {&node}, variables > 1 ? format::kHidesBirths : 0), ";") : fixed("");
    const Text hooks = framed(declare(&node), ";");
    return {before, joined([this, inner = scope_, outer] { return frame_.companionsOf(inner, outer); }, hooks)};
  }

  void tryStatement(const CXXTryStmt& node, const Text& enter) {
    hasTry_ = true;
    block(*node.getTryBlock(), enter);
    for (unsigned i = 0; i < node.getNumHandlers(); ++i) {
      const CXXCatchStmt& handler = *node.getHandler(i);
      const Scope outer = scope_;
      const Text first = step(handler.getCatchLoc(), {});
      steps_.at({source_.offsetOf(handler.getCatchLoc()), 0}).described = {&handler};
      block(*cast<CompoundStmt>(handler.getHandlerBlock()),
            joined(enter, framed(joined(first, declare(nullptr, handler.getExceptionDecl())), ";")));
      scope_ = outer;
    }
  }

  void condition(Span span, const Text& hooks) {
    const bool isEmpty = source_.tokensIn(span).empty();
    wrap(span, joined(framed(hooks, ","), fixed(isEmpty ? "true" : "(")), fixed(isEmpty ? "" : ")"), Layer::Condition);
  }

  /// if, switch and the loops that test first. What they declare in their head moves into a block round them.
  void compound(const Stmt& node, Span whole) {
    const auto* choice = dyn_cast<IfStmt>(&node);
    const auto* selection = dyn_cast<SwitchStmt>(&node);
    const auto* loop = dyn_cast<ForStmt>(&node);
    const auto* range = dyn_cast<CXXForRangeStmt>(&node);
    const Stmt* initial = choice != nullptr      ? choice->getInit()
                          : selection != nullptr ? selection->getInit()
                          : loop != nullptr      ? loop->getInit()
                          : range != nullptr     ? range->getInit()
                                                 : nullptr;
    const unsigned keyword = source_.offsetOf(node.getBeginLoc());
    const Span head{keyword, source_.find(keyword, tok::l_paren).span.end};
    const unsigned close = source_.find(head.end, tok::r_paren).span.begin;
    unsigned next = loop != nullptr ? source_.find(head.end, tok::semi).span.end : head.end;
    const DeclStmt* tested = choice != nullptr      ? choice->getConditionVariableDeclStmt()
                             : selection != nullptr ? selection->getConditionVariableDeclStmt()
                                                    : nullptr;
    const bool moves = initial != nullptr || tested != nullptr;
    Text reopen = fixed(moves ? source_.text(head) + (loop != nullptr ? ";" : "") : "");
    if (moves) {
      source_.blankLoopHints({whole.begin, keyword});
      out_.replace(head, source_.lineBreaksIn(head));
      wrap(whole, fixed("{"), fixed("}"));
    }
    if (initial != nullptr) {
      next = source_.find(head.end, tok::semi).span.end;
      const auto [before, after] = simple(*initial, head.end);
      wrap({head.end, next}, before, after);
    }
    if (tested != nullptr) {
      const auto [before, after] = simple(*tested, next);
      wrap({std::exchange(next, close), close}, before, joined(fixed(";"), after));
      reopen = joined(reopen, fixed(cast<VarDecl>(tested->getSingleDecl())->getNameAsString()));
    }
    const Span rest{moves ? next : whole.begin, whole.end};
    ++depth_;
    if (range != nullptr) {
      const auto hidden = {static_cast<const Stmt*>(range->getRangeStmt()),
                           static_cast<const Stmt*>(range->getBeginStmt()),
                           static_cast<const Stmt*>(range->getEndStmt()), static_cast<const Stmt*>(range->getCond())};
      wrap(rest, joined(framed(step(range->getColonLoc(), hidden, format::kHidesBirths, keyword + 1), ";"), reopen),
           fixed(""));
      const bool isTemporary =
          (context_.callees.hiddenIn(range->getRangeStmt(), false, nullptr).flags & format::kHidesBirths) != 0;
      const Text round = step(range->getColonLoc(), {range->getLoopVarStmt()}, isTemporary ? format::kHidesBirths : 0);
      part(range->getBody(), close + 1, joined(round, declare(range->getLoopVarStmt())));
    } else if (choice != nullptr || selection != nullptr) {
      const Expr* test = choice != nullptr ? choice->getCond() : selection->getCond();
      wrap(rest, joined(framed(step(moves ? test->getBeginLoc() : node.getBeginLoc(), {test}, 0, next), ";"), reopen),
           fixed(""));
      part(choice != nullptr ? choice->getThen() : selection->getBody(), close + 1);
      if (choice != nullptr && choice->getElse() != nullptr)
        part(choice->getElse(), source_.spanOf(choice->getElseLoc()).end);
    } else {
      const auto* simpleLoop = dyn_cast<WhileStmt>(&node);
      const DeclStmt* variable =
          loop != nullptr ? loop->getConditionVariableDeclStmt() : simpleLoop->getConditionVariableDeclStmt();
      const Expr* test = loop != nullptr ? loop->getCond() : simpleLoop->getCond();
      const Span span{next, loop != nullptr ? source_.find(next, tok::semi).span.begin : close};
      const Text round = step(test != nullptr ? test->getBeginLoc() : node.getBeginLoc(), {variable, test},
                              variable != nullptr ? format::kHidesBirths : 0, next);
      if (test == nullptr) steps_.at({next, 0}).described = {&node};
      const Expr* value =
          variable != nullptr ? survey_.written(cast<VarDecl>(variable->getSingleDecl())->getInit()) : nullptr;
      wrap(rest, reopen, fixed(""));
      if (variable == nullptr) condition(span, round);
      if (value != nullptr)
        wrap(survey_.spanOf(value), joined(fixed("("), framed(round, ",")), fixed(")"), Layer::Condition);
      if (loop != nullptr && loop->getInc() != nullptr)
        condition({span.end + 1, close},
                  step(loop->getInc()->getBeginLoc(), {loop->getInc()}, 0, whole.end, -static_cast<int>(depth_)));
      part(loop != nullptr ? loop->getBody() : simpleLoop->getBody(), close + 1, declare(variable));
    }
    --depth_;
  }

  Context context_;
  SourceText& source_;
  const Body& body_;
  const Survey& survey_;
  Insertions& out_;
  format::Function function_;
  Frame frame_;
  Scope scope_ = format::kNoVariable;
  unsigned depth_ = 0;
  bool isCoroutine_ = false;
  bool hasTry_ = false;
  // By their offset. The increment of a loop goes by the end of that, and there after those of the loops inside it.
  std::map<std::pair<unsigned, int>, Step> steps_;
  std::map<std::tuple<unsigned, unsigned, Layer>, std::pair<Text, Text>> wraps_;
  std::vector<const Expr*> returned_;
  llvm::DenseSet<const Expr*> hooked_;
  std::string announcements_;
};

}  // namespace

format::Function addSteps(Context context, const Body& body, const Survey& survey, Insertions& out) {
  return StepWriter(context, body, survey, out).run();
}

}  // namespace reel::instrumenter::cxx
