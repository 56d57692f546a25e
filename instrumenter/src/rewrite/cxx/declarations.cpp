#include "rewrite/cxx/declarations.h"

#include <clang/AST/DeclFriend.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/StmtCXX.h>
#include <clang/Basic/SourceManager.h>

namespace reel::instrumenter::cxx {

using namespace clang;

namespace {

class Finder {
 public:
  explicit Finder(Unit& unit) : unit_(unit) {}

  void visit(const Decl* declaration) {
    if (declaration == nullptr || !seen_.insert(declaration).second) return;
    if (const auto* befriended = dyn_cast<FriendDecl>(declaration)) return visit(befriended->getFriendDecl());
    if (const auto* pattern = dyn_cast<ClassTemplateDecl>(declaration)) return visitInstances(pattern);
    if (const auto* pattern = dyn_cast<FunctionTemplateDecl>(declaration)) return visitInstances(pattern);
    if (const auto* pattern = dyn_cast<VarTemplateDecl>(declaration)) return visitInstances(pattern);
    if (declaration->isTemplated()) return;

    if (const auto* function = dyn_cast<FunctionDecl>(declaration)) {
      addFunction(*function);
    } else if (const auto* field = dyn_cast<FieldDecl>(declaration)) {
      addInitializer(field->getInClassInitializer());
    } else if (const auto* variable = dyn_cast<VarDecl>(declaration);
               variable != nullptr && variable->isFileVarDecl()) {
      found.globals.push_back(variable);
      if (variable->getInit() != nullptr && !variable->hasConstantInitialization()) addInitializer(variable->getInit());
    } else if (const auto* type = dyn_cast<TypeDecl>(declaration)) {
      if (!type->isImplicit() && !type->isInvalidDecl() && type->getDeclContext()->isFileContext() &&
          unit_.source().isProjectCode(type->getLocation()))
        found.projectTypes.push_back(type);
    }
    if (const auto* context = dyn_cast<DeclContext>(declaration)) {
      for (const Decl* inner : context->decls()) visit(inner);
    }
  }

  Declarations found;

 private:
  template <class Pattern>
  void visitInstances(const Pattern* pattern) {
    if (pattern != pattern->getCanonicalDecl()) return visit(pattern->getCanonicalDecl());
    for (const Decl* instance : pattern->specializations()) {
      for (const Decl* same : instance->redecls()) visit(same);
    }
  }

  void addInitializer(const Expr* initializer) {
    if (initializer != nullptr && !initializer->isInstantiationDependent()) found.initializers.push_back(initializer);
  }

  void addFunction(const FunctionDecl& function) {
    for (const ParmVarDecl* parameter : function.parameters()) {
      if (function.isReferenced() && parameter->hasInit() && !parameter->hasInheritedDefaultArg())
        addInitializer(parameter->getInit());
    }
    if (!function.doesThisDeclarationHaveABody() || function.isDefaulted() || function.isConsteval() ||
        function.getBody() == nullptr)
      return;
    const auto* method = dyn_cast<CXXMethodDecl>(&function);
    const bool isLambda =
        method != nullptr && method->getParent()->isLambda() && method->getOverloadedOperator() == OO_Call;
    if (function.isImplicit() && !isLambda) return;
    const bool isEmitted = isLambda || function.isReferenced() || function.isUsed() ||
                           function.isTemplateInstantiation() || (method != nullptr && method->isVirtual()) ||
                           function.hasAttr<ConstructorAttr>() || function.hasAttr<DestructorAttr>() ||
                           (function.isExternallyVisible() && !function.isInlined());
    const Stmt* body = writtenBodyOf(function);
    const SourceManager& sources = unit_.ast().getSourceManager();
    if (!isEmitted || !sources.isWrittenInMainFile(body->getBeginLoc())) return;
    const Span span = unit_.source().spanOf(body->getSourceRange());
    found.bodies.try_emplace(span.begin, span).first->second.instances.push_back(&function);
  }

  Unit& unit_;
  llvm::DenseSet<const Decl*> seen_;
};

}  // namespace

Declarations findDeclarations(Unit& unit) {
  Finder finder(unit);
  finder.visit(unit.ast().getTranslationUnitDecl());
  return std::move(finder.found);
}

const Stmt* writtenBodyOf(const FunctionDecl& function) {
  const auto* coroutine = dyn_cast<CoroutineBodyStmt>(function.getBody());
  if (coroutine == nullptr) return function.getBody();
  // Clang puts braces of its own round a function-try-block.
  const CompoundStmt* block = coroutine->getBody();
  return block->getLBracLoc().isValid() ? block : block->body_front();
}

unsigned endInNamespace(const Decl& declaration, const SourceText& source) {
  const Decl* outermost = &declaration;
  while (!outermost->getLexicalDeclContext()->getRedeclContext()->isFileContext())
    outermost = cast<Decl>(outermost->getLexicalDeclContext());
  const unsigned end = source.spanOf(outermost->getSourceRange()).end;
  const auto* function = dyn_cast<FunctionDecl>(outermost);
  return function != nullptr && function->doesThisDeclarationHaveABody() ? end : source.find(end, tok::semi).span.end;
}

}  // namespace reel::instrumenter::cxx
