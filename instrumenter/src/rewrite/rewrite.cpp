#include "reel/instrumenter/rewrite.h"

#include <clang/AST/Attr.h>
#include <clang/AST/Expr.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Support/CrashRecoveryContext.h>

#include "rewrite/parse.h"
#include "rewrite/twins.h"
#include "rewrite/unit.h"
#include "rewrite/unsupported.h"

namespace reel::instrumenter {

using namespace clang;

namespace {

/// Both Clang and the rewriter recurse as deep as the source nests.
constexpr unsigned kStackBytes = 1U << 30;

bool namesAnything(const Stmt* node) {
  const auto* name = dyn_cast<DeclRefExpr>(node);
  return (name != nullptr && !isa<EnumConstantDecl>(name->getDecl())) ||
         llvm::any_of(node->children(), [](const Stmt* child) { return child != nullptr && namesAnything(child); });
}

/// The compiler drops a static that nothing uses. It is kept for the user to see, unless it is large or needs others.
bool isHarmlessToKeep(const VarDecl& variable) {
  constexpr std::int64_t kLargestBytes = 1024;
  const auto size = variable.getASTContext().getTypeSizeInCharsIfKnown(variable.getType());
  return size && size->getQuantity() <= kLargestBytes && !variable.hasAttr<SectionAttr>() &&
         (variable.getAnyInitializer() == nullptr || !namesAnything(variable.getAnyInitializer()));
}

class UnitRewriter {
 public:
  UnitRewriter(ASTContext& ast, const std::string& text, const RewriteOptions& options,
               const std::vector<ParseError>& errors)
      : unit_(ast, text, options), errors_(errors) {}

  Rewritten run() {
    for (const Decl* declaration : unit_.ast().getTranslationUnitDecl()->decls()) {
      if (const auto* alias = declaration->getAttr<AliasAttr>()) aliased_.insert(alias->getAliasee());
      if (const auto* chooser = declaration->getAttr<IFuncAttr>()) resolvers_.insert(chooser->getResolver());
    }
    for (const Decl* declaration : unit_.ast().getTranslationUnitDecl()->decls()) survey(*declaration);
    for (const FunctionDecl* function : functions_) {
      // A function that will have no hooks gets no twin.
      if (!refusalFor(*function)) unit_.setForm(*function, chooseForm(*function, unit_, escaping_));
    }
    Rewritten result;
    std::vector<Edit> edits;
    for (const FunctionDecl* function : functions_) {
      const Position first = unit_.positionOf(function->getBeginLoc());
      const std::string name = function->getNameAsString();
      try {
        if (const auto refusal = refusalFor(*function)) throw Unsupported(*refusal);
        llvm::append_range(edits, withHooks(*function, unit_));
        const SourceManager& sources = unit_.ast().getSourceManager();
        result.hooked.push_back({name, sources.getPresumedLoc(function->getBeginLoc()).getFilename(), first.line,
                                 unit_.positionOf(function->getEndLoc()).line});
      } catch (const Unsupported& reason) {
        llvm::append_range(edits, withoutHooks(*function, unit_));
        unit_.table().unrewritten.push_back({name, first.file, first.line, reason.what()});
        result.warnings.push_back(fmt::format("{}:{}: warning: Reel does not record '{}': {}",
                                              unit_.table().files[first.file].path, first.line, name, reason.what()));
      }
    }
    // The first lines give the unit its name and folder in the debug information, so they stay first.
    const std::string text = unit_.source().edited(std::move(edits));
    const std::size_t builtIn = text.find("\"<built-in>\"");
    const std::size_t headEnd = builtIn == std::string::npos ? 0 : text.rfind('\n', builtIn) + 1;
    result.text = text.substr(0, headEnd) + unit_.prologue() + text.substr(headEnd) + unit_.epilogue();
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
    if (isProjectCode) removePurity(*function);
    if (!function->doesThisDeclarationHaveABody()) return;
    const bool isRoot = aliased_.contains(function->getName()) || function->hasAttr<UsedAttr>() ||
                        function->hasAttr<ConstructorAttr>() || function->hasAttr<DestructorAttr>();
    if (isRoot) escaping_.insert(function->getCanonicalDecl());
    if (!isRoot && !function->isExternallyVisible() && !function->isUsed(false)) return;
    noteFunctionsNamed(function->getBody(), isProjectCode);
    if (isProjectCode) functions_.push_back(function);
  }

  /// With hooks a function is neither const nor pure, and a compiler that thought so would move its calls.
  void removePurity(const FunctionDecl& function) {
    for (const Attr* attribute : function.attrs()) {
      if (isa<ConstAttr, PureAttr>(attribute) && !attribute->isImplicit() && !attribute->isInherited()) {
        unit_.source().blank(unit_.source().spanOf(attribute->getRange()));
      }
    }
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
    const SourceText& source = unit_.source();
    const auto& refused = unit_.options().refused;
    if (const auto named = refused.find(function.getNameAsString()); named != refused.end()) return named->second;
    const SourceManager& sources = unit_.ast().getSourceManager();
    for (const ParseError& error : errors_) {
      if (error.location.isValid() &&
          sources.isPointWithin(sources.getFileLoc(error.location), function.getBeginLoc(), function.getEndLoc())) {
        return "Clang cannot parse it: " + error.message;
      }
    }
    if (function.isInvalidDecl() || !isa<CompoundStmt>(function.getBody())) return "Clang cannot parse it";
    if (function.hasAttr<NakedAttr>() || function.hasAttr<AnyX86InterruptAttr>()) return "it has no ordinary frame";
    if (resolvers_.contains(function.getName())) return "it runs while the program is still being linked";
    if (unit_.options().usesOpenMp && source.hasPragma(source.spanOf(function.getSourceRange()), "omp"))
      return "it uses OpenMP";
    const bool isPureInHeader = llvm::any_of(function.redecls(), [&](const FunctionDecl* declaration) {
      return !source.isProjectCode(declaration->getLocation()) &&
             (declaration->hasAttr<ConstAttr>() || declaration->hasAttr<PureAttr>());
    });
    if (isPureInHeader || (function.getBuiltinID() != 0 && function.isExternallyVisible())) {
      return "it replaces a library function that compilers call, or leave out, at will";
    }
    return std::nullopt;
  }

  Unit unit_;
  const std::vector<ParseError>& errors_;
  std::vector<const FunctionDecl*> functions_;
  llvm::DenseSet<const Decl*> escaping_;
  llvm::StringSet<> aliased_;
  llvm::StringSet<> resolvers_;
};

}  // namespace

Result<Rewritten> rewrite(const std::string& text, const RewriteOptions& options) {
  Result<Rewritten> result = badInput("Clang does not accept the compiler's flags");
  const auto work = [&] {
    parse(text, options, [&](ASTContext& ast, const std::vector<ParseError>& errors) {
      try {
        result = UnitRewriter(ast, text, options, errors).run();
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
