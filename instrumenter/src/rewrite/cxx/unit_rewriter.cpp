#include "rewrite/cxx/unit_rewriter.h"

#include <clang/AST/Attr.h>
#include <clang/AST/StmtCXX.h>

#include <deque>

#include "rewrite/cxx/globals.h"
#include "rewrite/cxx/steps.h"
#include "rewrite/hook_text.h"
#include "rewrite/quoting.h"
#include "rewrite/unsupported.h"

namespace reel::instrumenter::cxx {

using namespace clang;

namespace {

class UnitRewriter {
 public:
  explicit UnitRewriter(Unit& unit)
      : unit_(unit),
        callees_(unit),
        described_(unit),
        context_{unit, callees_, described_},
        declarations_(findDeclarations(unit)) {}

  Rewritten run() {
    unit_.table().isCxx = true;
    for (const TypeDecl* type : declarations_.projectTypes) unit_.types().indexOf(unit_.ast().getTypeDeclType(type));
    // All bodies are surveyed first, since one may take the address of another.
    std::deque<Work> works;
    for (const auto& [offset, body] : declarations_.bodies) prepare(works.emplace_back(body, Survey(unit_, callees_)));
    Survey outside(unit_, callees_);
    for (const Expr* initializer : declarations_.initializers) outside.addInitializer(*initializer);
    for (const VarDecl* variable : declarations_.globals) noteFunctionsIn(variable->getInit());
    HookWriter(context_, outside, out_, {}).run();
    for (Work& work : works) rewrite(work);

    GlobalHooks globals = hookGlobals(unit_, declarations_);
    std::vector<Edit> edits = std::move(described_.edits);
    llvm::append_range(edits, globals.edits);
    llvm::append_range(edits, out_.edits());
    std::string prologue = cxxHookPrelude(unit_.ast().getLangOpts().CPlusPlus14) + described_.builtins;
    for (const std::string& marker : callees_.markersUsed())
      prologue +=
          fmt::format("extern \"C\" const char {} __attribute__((__weak__,__visibility__(\"default\")));\n", marker);
    result_.text = unit_.assemble(std::move(edits), prologue, globals.declarations, globals.addresses);
    return std::move(result_);
  }

 private:
  struct Work {
    const Body& body;
    Survey survey;
    bool isProject = false;
    bool isSecret = false;
    Choice choice = Choice::Include;
    std::optional<std::string> refusal;

    [[nodiscard]] bool hasFrame() const { return isProject && !isSecret && choice == Choice::Include; }
  };

  void noteFunctionsIn(const Stmt* node) {
    if (node == nullptr) return;
    if (const auto* name = dyn_cast<DeclRefExpr>(node); name != nullptr && isa<FunctionDecl>(name->getDecl()))
      callees_.noteAddressTaken(*cast<FunctionDecl>(name->getDecl()));
    for (const Stmt* child : node->children()) noteFunctionsIn(child);
  }

  [[nodiscard]] static SourceRange rangeOf(const Body& body) {
    const auto* constructor = dyn_cast<CXXConstructorDecl>(&body.first());
    SourceRange range = writtenBodyOf(body.first())->getSourceRange();
    for (const CXXCtorInitializer* initializer :
         constructor != nullptr ? constructor->inits() : CXXConstructorDecl::init_const_range(nullptr, nullptr)) {
      if (initializer->isWritten()) range.setBegin(std::min(range.getBegin(), initializer->getSourceLocation()));
    }
    return range;
  }

  void prepare(Work& work) {
    const FunctionDecl& first = work.body.first();
    const SourceRange range = rangeOf(work.body);
    work.isProject = unit_.source().isProjectCode(range.getBegin());
    work.isSecret = unit_.secrets().isSecret(&first);
    const auto isDropped = [this](const FunctionDecl* instance) { return callees_.isDropped(*instance); };
    const auto isSkipped = [&](const FunctionDecl* instance) {
      return work.isProject && unit_.choiceFor(*instance) == Choice::Skip;
    };
    work.choice = llvm::all_of(work.body.instances, isDropped)   ? Choice::Drop
                  : llvm::all_of(work.body.instances, isSkipped) ? Choice::Skip
                                                                 : Choice::Include;
    work.refusal = unit_.refusalFor(first, range);
    if (!work.refusal &&
        llvm::any_of(work.body.instances, [](const FunctionDecl* instance) { return instance->isInvalidDecl(); }))
      work.refusal = "Clang cannot parse it";
    const bool hasOneReturn = first.isConstexpr() && !unit_.ast().getLangOpts().CPlusPlus14;
    if (work.refusal) return;
    try {
      for (const FunctionDecl* instance : work.body.instances)
        work.survey.addFunction(*instance, work.hasFrame() && !hasOneReturn);
      work.survey.noteMixedCalls();
    } catch (const Unsupported& reason) {
      work.refusal = reason.what();
    }
  }

  void rewrite(Work& work) {
    const FunctionDecl& first = work.body.first();
    if (callees_.of(first).kind == Callee::Kind::Described) return;  // a fortified form, which its stand-in calls
    if (work.isSecret) mute(work.body);
    if (work.isProject && !work.hasFrame())
      unit_.addUnrewritten(qualifiedNameOf(first), first.getLocation(),
                           work.isSecret ? "it is secret" : reasonFor(work.choice));
    if (work.choice == Choice::Drop) return drop(work.body);
    try {
      if (work.refusal) throw Unsupported(*work.refusal);
      Insertions own;
      if (work.hasFrame()) {
        format::Function function = addSteps(context_, work.body, work.survey, own);
        unit_.table().functions.push_back(std::move(function));
        if (llvm::any_of(work.body.instances,
                         [this](const FunctionDecl* instance) { return unit_.mustBePinned(*instance); }))
          unit_.pin();
        unit_.removePurity(first);
      } else {
        addLibraryHooks(work, own);
      }
      out_.take(std::move(own));
      result_.hooked.push_back(unit_.extentOf(rangeOf(work.body)));
      addMarkers(work.body);
    } catch (const Unsupported& reason) {
      if (!first.hasAttr<NakedAttr>())
        putFirst(
            work.body,
            fmt::format("(void){},{}", stringLiteral(reason.what()), Hidden{flagsFor(format::Reach::Anything)}.text()),
            out_);
      if (work.hasFrame())
        result_.warnings.push_back(unit_.addUnrewritten(qualifiedNameOf(first), first.getLocation(), reason.what()));
    }
  }

  /// Callers in this unit that name it say so themselves.
  void drop(const Body& body) {
    unit_.noteDropped();
    const auto hasOtherCallers = [this](const FunctionDecl* instance) {
      const bool isVirtual = isa<CXXMethodDecl>(instance) && cast<CXXMethodDecl>(instance)->isVirtual();
      const bool isNamedElsewhere =
          instance->isExternallyVisible() && !instance->isInlined() && !instance->isTemplateInstantiation();
      return (isVirtual || isNamedElsewhere || callees_.nameOf(*instance) != 0) && !callees_.writesNothing(*instance);
    };
    if (!body.first().hasAttr<NakedAttr>() && llvm::any_of(body.instances, hasOtherCallers))
      putFirst(body, Hidden{format::kDarkFlags}.text(), out_);
  }

  void mute(const Body& body) {
    if (isa<CoroutineBodyStmt>(body.first().getBody()))
      throw BadEffects(fmt::format("{}:{}: error: a coroutine cannot be secret; mark the functions that it calls",
                                   unit_.extentOf(rangeOf(body)).file, unit_.extentOf(rangeOf(body)).firstLine));
    if (canDeclare(body)) out_.wrap(insideOf(body), Layer::Body, std::string(kMuteInCxx), "");
  }

  [[nodiscard]] bool canDeclare(const Body& body) const {
    return !body.first().isConstexpr() || unit_.ast().getLangOpts().CPlusPlus14;
  }

  Span insideOf(const Body& body) {
    const Stmt* node = writtenBodyOf(body.first());
    const auto* block = isa<CXXTryStmt>(node) ? cast<CXXTryStmt>(node)->getTryBlock() : cast<CompoundStmt>(node);
    const Span braces = unit_.source().spanOf(block->getSourceRange());
    return {braces.begin + 1, braces.end - 1};
  }

  void addMarkers(const Body& body) {
    for (const FunctionDecl* instance : body.instances) {
      const TemplateSpecializationKind kind = instance->getTemplateSpecializationKind();
      if (instance->isExternallyVisible() &&
          (kind == TSK_ExplicitInstantiationDefinition || (!instance->isInlined() && !isTemplateInstantiation(kind))))
        unit_.addMarker(callees_.markerOf(*instance), *instance);
    }
  }

  /// Library code has no frame, and says at its start what any of its statements hides.
  void addLibraryHooks(const Work& work, Insertions& out) {
    const auto hooked = HookWriter(context_, work.survey, out, {}).run();
    Hidden hidden;
    unsigned name = 0;
    for (const FunctionDecl* instance : work.body.instances) {
      hidden.add(callees_.hiddenIn(writtenBodyOf(*instance), true, &hooked));
      name = std::max(name, callees_.nameOf(*instance));
    }
    const bool showsItself = isa<CXXConstructorDecl>(work.body.first()) && (hidden.flags & format::kHidesBirths) != 0 &&
                             llvm::none_of(work.body.instances, [](const FunctionDecl* instance) {
                               return cast<CXXMethodDecl>(instance)->getParent()->getNumVBases() != 0;
                             });
    putFirst(work.body,
             (name != 0 ? fmt::format("__reel::arrive({}u),", name) : "") + hidden.text() +
                 (showsItself ? "(void)__reel::made(*this)," : ""),
             out);
    addPrintHooks(work.body, out);
  }

  /// std::print formats straight into the stream's buffer, so no function of libc sees its text.
  void addPrintHooks(const Body& body, Insertions& out) {
    const auto* method = dyn_cast<CXXMethodDecl>(&body.first());
    const std::string name = method != nullptr && !method->isTemplateInstantiation() ? qualifiedNameOf(*method) : "";
    if (name == "std::__format::_File_sink::_File::_M_bump")
      putFirst(body, "__reel::printed(_M_file,_M_file->_IO_write_ptr,__n),", out);
    if (name == "std::__format::_File_sink::~_File_sink")
      out.wrap(insideOf(body), Layer::Body, "", R"(__reel::printed(_M_file._M_file,"\n",_M_add_newline);)");
  }

  /// `hooks` are expressions that each end in a comma.
  void putFirst(const Body& body, const std::string& hooks, Insertions& out) {
    if (!hooks.empty() && canDeclare(body)) out.wrap(insideOf(body), Layer{1}, fmt::format("(void)({}0);", hooks), "");
  }

  Unit& unit_;
  Callees callees_;
  Described described_;
  Context context_;
  Declarations declarations_;
  Insertions out_;
  Rewritten result_;
};

}  // namespace

Rewritten rewriteUnit(Unit& unit) { return UnitRewriter(unit).run(); }

std::string withOwnStrings(std::string text) {
  for (const std::string_view declaration :
       {"extern template class basic_string<char>;", "extern template class basic_string<wchar_t>;"}) {
    if (const std::size_t at = text.find(declaration); at != std::string::npos)
      text.replace(at, declaration.size(), declaration.size(), ' ');
  }
  return text;
}

}  // namespace reel::instrumenter::cxx
