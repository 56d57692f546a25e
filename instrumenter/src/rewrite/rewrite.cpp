#include "reel/instrumenter/rewrite.h"

#include <clang/AST/Attr.h>
#include <clang/AST/Expr.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Support/CrashRecoveryContext.h>

#include "rewrite/cxx/unit_rewriter.h"
#include "rewrite/embeds.h"
#include "rewrite/facts.h"
#include "rewrite/hook_text.h"
#include "rewrite/parse.h"
#include "rewrite/temporaries.h"
#include "rewrite/twins.h"
#include "rewrite/unit.h"
#include "rewrite/unsupported.h"

namespace reel::instrumenter {

using namespace clang;

namespace {

/// Both Clang and the rewriter recurse as deep as the source nests.
constexpr unsigned kStackBytes = 1U << 30;

class UnitRewriter {
 public:
  explicit UnitRewriter(Unit& unit) : unit_(unit) {}

  Rewritten run() {
    for (const Decl* declaration : unit_.ast().getTranslationUnitDecl()->decls()) {
      if (const auto* alias = declaration->getAttr<AliasAttr>()) aliased_.insert(alias->getAliasee());
    }
    for (const Decl* declaration : unit_.ast().getTranslationUnitDecl()->decls()) survey(*declaration);
    for (const FunctionDecl* function : functions_) {
      // A function that will have no hooks gets no twin.
      if (!refusalFor(*function)) chooseForm(*function, unit_, escaping_);
    }
    Rewritten result;
    std::vector<Edit> edits;
    for (const FunctionDecl* function : functions_) {
      const std::string name = function->getNameAsString();
      try {
        if (const auto refusal = refusalFor(*function)) throw Unsupported(*refusal);
        llvm::append_range(edits, withHooks(*function, unit_));
        if (unit_.mustBePinned(*function)) unit_.pin();
        result.hooked.push_back(unit_.extentOf(function->getSourceRange()));
        if (function->isExternallyVisible() && !function->isInlined()) unit_.addMarker(markerFor(name), *function);
      } catch (const Unsupported& reason) {
        llvm::append_range(edits, withoutHooks(*function, unit_));
        std::string warning = unit_.addUnrewritten(name, function->getBeginLoc(), reason.what());
        const Choice choice = unit_.choiceFor(*function);
        const Span body = unit_.source().spanOf(function->getBody()->getSourceRange());
        if (choice == Choice::Drop) unit_.noteDropped();
        if (unit_.secrets().isSecret(function)) {
          edits.insert(edits.end(),
                       {{{body.begin, body.begin}, "{" + std::string(kMute)}, {{body.end, body.end}, "}"}});
        } else if (choice == Choice::Include) {
          result.warnings.push_back(std::move(warning));
        }
      }
    }
    result.text = unit_.assemble(std::move(edits), hookPrelude(), "", unit_.tableAddresses());
    return result;
  }

 private:
  void survey(const Decl& declaration) {
    SourceText& source = unit_.source();
    const bool isProjectCode = source.isProjectCode(declaration.getLocation());
    if (const auto* variable = dyn_cast<VarDecl>(&declaration)) {
      if (variable->getInit() != nullptr) noteFunctionsNamed(variable->getInit(), true);
      const bool isEmitted = variable->hasDefinition() != VarDecl::DeclarationOnly &&
                             (variable->isExternallyVisible() || variable->isUsed() || isHarmlessToKeep(*variable));
      if (isProjectCode && isEmitted && !variable->isInvalidDecl() && variable->getStorageClass() != SC_Register)
        unit_.globalIndex(*variable);
    }
    if (isProjectCode && isa<EnumDecl, TypedefNameDecl, RecordDecl>(declaration) && !declaration.isInvalidDecl()) {
      unit_.types().indexOf(
          unit_.ast().getTypeDeclType(cast<TypeDecl>(&declaration)));  // for casts and names in expressions
    }
    const auto* function = dyn_cast<FunctionDecl>(&declaration);
    if (function == nullptr) return;
    if (isProjectCode) unit_.removePurity(*function);
    if (!function->doesThisDeclarationHaveABody()) return;
    const bool isRoot = aliased_.contains(function->getName()) || function->hasAttr<UsedAttr>() ||
                        function->hasAttr<ConstructorAttr>() || function->hasAttr<DestructorAttr>();
    if (isRoot) escaping_.insert(function->getCanonicalDecl());
    if (!isRoot && !function->isExternallyVisible() && !function->isUsed(false)) return;
    removeTemporaries(*function->getBody());
    noteFunctionsNamed(function->getBody(), isProjectCode);
    if (isProjectCode) functions_.push_back(function);
  }

  void noteFunctionsNamed(const Stmt* node, bool isProjectCode) {
    const auto* call = dyn_cast<CallExpr>(node);
    for (const Stmt* child : node->children()) {
      const bool isCallee = call != nullptr && child == call->getCallee() && call->getDirectCallee() != nullptr;
      if (child != nullptr && !(isCallee && isProjectCode)) noteFunctionsNamed(child, isProjectCode);
    }
    if (const auto* name = dyn_cast<DeclRefExpr>(node); name != nullptr && isa<FunctionDecl>(name->getDecl())) {
      escaping_.insert(name->getDecl()->getCanonicalDecl());
      if (isProjectCode) unit_.noteAddressTaken(*cast<FunctionDecl>(name->getDecl()));
    }
    if (const auto* declarations = dyn_cast<DeclStmt>(node)) {
      for (const Decl* variable : declarations->decls()) {
        if (const auto* cleanup = variable->getAttr<CleanupAttr>())
          escaping_.insert(cleanup->getFunctionDecl()->getCanonicalDecl());
      }
    }
  }

  std::optional<std::string> refusalFor(const FunctionDecl& function) {
    if (unit_.secrets().isSecret(&function)) return "it is secret";
    if (const Choice choice = unit_.choiceFor(function); choice != Choice::Include) return reasonFor(choice);
    if (!isa<CompoundStmt>(function.getBody())) return "Clang cannot parse it";
    return unit_.refusalFor(function, function.getSourceRange());
  }

  Unit& unit_;
  std::vector<const FunctionDecl*> functions_;
  llvm::DenseSet<const Decl*> escaping_;
  llvm::StringSet<> aliased_;
};

}  // namespace

Result<Rewritten> rewrite(const std::string& preprocessed, const RewriteOptions& options) {
  std::string text = withEmbedsAsNumbers(preprocessed);
  if (options.isCxx) text = cxx::withOwnStrings(std::move(text));
  Result<Rewritten> result = badInput("Clang does not accept the compiler's flags");
  const auto work = [&] {
    parse(text, options, [&](ASTContext& ast, const std::vector<ParseError>& errors) {
      try {
        Unit unit(ast, text, options, errors);
        result = options.isCxx ? cxx::rewriteUnit(unit) : UnitRewriter(unit).run();
      } catch (const Unsupported& reason) {
        result = badInput("{}", reason.what());
      } catch (const BadEffects& mistake) {
        result = Rewritten{.mistake = mistake.what()};
      }
    });
  };
  llvm::CrashRecoveryContext::Enable();
  if (!llvm::CrashRecoveryContext().RunSafelyOnThread(work, kStackBytes))
    return badInput("the instrumenter crashed on it");
  return result;
}

}  // namespace reel::instrumenter
