#include "rewrite/twins.h"

#include <clang/AST/Attr.h>
#include <fmt/ranges.h>
#include <llvm/ADT/ScopeExit.h>

#include "rewrite/function_rewriter.h"
#include "rewrite/hook_text.h"
#include "rewrite/quoting.h"

namespace reel::instrumenter {

using namespace clang;

namespace {

/// A follower is inlined much as the plain function is, so only a small one is worth it.
constexpr unsigned kLargestFollowerNodes = 120;

/// Barriers leave little of a twin to optimise, so this nearly halves its build time, and it runs about as fast. Tail
/// calls and fused multiplications stay as they are in the plain body.
constexpr std::string_view kLightOptimisation =
    R"(__attribute__((__optimize__("O1,optimize-sibling-calls,expensive-optimizations,inline-small-functions,)"
    R"(caller-saves,lra-remat,peephole2,no-var-tracking,no-var-tracking-assignments,no-tree-pta,)"
    R"(no-tree-dominator-opts,no-thread-jumps,no-dse,no-tree-loop-optimize,no-tree-ch,no-tree-bit-ccp,no-tree-sink,)"
    R"(no-tree-reassoc"))))";

struct BodyFacts {
  unsigned nodes = 0;
  bool calls = false;
  bool isUnique = false;  // a second copy, or another frame, would change what it does
};

void survey(const Stmt* node, BodyFacts& facts) {
  ++facts.nodes;
  if (const auto* call = dyn_cast<CallExpr>(node)) {
    const llvm::StringRef name = call->getDirectCallee() != nullptr ? call->getDirectCallee()->getName() : "";
    facts.calls = facts.calls || !name.starts_with("__builtin_");
    facts.isUnique = facts.isUnique || name == "__builtin_return_address" || name == "__builtin_frame_address";
  } else if (const auto* declarations = dyn_cast<DeclStmt>(node)) {
    facts.isUnique = facts.isUnique || llvm::any_of(declarations->decls(), [](const Decl* declaration) {
                       return isa<VarDecl>(declaration) && cast<VarDecl>(declaration)->isStaticLocal();
                     });
  } else if (const auto* assembly = dyn_cast<GCCAsmStmt>(node)) {  // labels and directives
    facts.isUnique = facts.isUnique || assembly->getAsmString().find_first_of(":.") != std::string::npos;
  }
  facts.isUnique = facts.isUnique || isa<SourceLocExpr, AddrLabelExpr>(node);
  for (const Stmt* child : node->children()) {
    if (child != nullptr) survey(child, facts);
  }
}

Span signatureOf(const FunctionDecl& function, const SourceText& source) {
  return {source.declarationStart(source.offsetOf(function.getBeginLoc())),
          source.offsetOf(function.getBody()->getBeginLoc())};
}

/// Whether the text before the body can be repeated for a twin, less its attributes.
bool hasPlainSignature(const FunctionDecl& function, const SourceText& source) {
  const bool shapesCode = function.hasAttr<TargetAttr>() || function.hasAttr<TargetClonesAttr>() ||
                          function.hasAttr<SectionAttr>() || function.hasAttr<NoSanitizeAttr>() ||
                          function.hasAttr<OverloadableAttr>() || function.hasAttr<ReturnsTwiceAttr>() ||
                          function.getType()->castAs<FunctionType>()->getCallConv() != CC_C;
  const bool hasOddParameter = llvm::any_of(function.parameters(), [](const ParmVarDecl* parameter) {
    return parameter->getName().empty() || parameter->getOriginalType()->isVariablyModifiedType();
  });
  return !shapesCode && !hasOddParameter && !function.isVariadic() &&
         (function.hasWrittenPrototype() || function.param_empty()) &&
         llvm::none_of(source.tokensIn(signatureOf(function, source)), [&](const Token& token) {
           return token.kind == tok::l_brace || token.kind == tok::semi ||
                  llvm::StringRef(source.spelling(token)).trim('_') == "optimize";
         });
}

std::string twinSignature(const FunctionDecl& function, Unit& unit) {
  const SourceText& source = unit.source();
  const Span signature = signatureOf(function, source);
  const Span name = source.spanOf(function.getLocation());
  std::vector<Edit> edits{{name, Unit::twinName(function)}};
  unsigned skipped = 0;
  for (const Token& token : source.tokensIn({signature.begin, name.begin})) {
    const llvm::StringRef word = llvm::StringRef(source.spelling(token)).trim('_');
    if (token.span.begin < skipped) continue;
    if (word == "attribute" || token.kind == tok::l_square) {
      const unsigned inside = word == "attribute" ? source.find(token.span.end, tok::l_paren).span.end : token.span.end;
      skipped = source.find(inside, word == "attribute" ? tok::r_paren : tok::r_square).span.end;
      edits.push_back({{token.span.begin, skipped}, ""});
    } else if (llvm::is_contained({"static", "extern", "inline", "Noreturn", "extension"}, word)) {
      edits.push_back({token.span, ""});
    }
  }
  // A twin that the plain body could inline would make the plain body slow.
  const bool isFollower = unit.formOf(function) == Form::Follower;
  const char* attribute = !isFollower                            ? "__attribute__((__noinline__))"
                          : function.hasAttr<AlwaysInlineAttr>() ? "__attribute__((__always_inline__))"
                                                                 : "";
  return fmt::format("{}static {}{}{} {}", source.marker(function.getLocation()),
                     isFollower || function.isInlined() ? "__inline__ " : "", attribute,
                     unit.options().lightensTwins ? kLightOptimisation : "",
                     source.splice(signature, std::move(edits)));
}

std::string callText(const FunctionDecl& function, std::string_view callee) {
  std::vector<std::string> names;
  for (const ParmVarDecl* parameter : function.parameters()) names.push_back(parameter->getNameAsString());
  return fmt::format("{}({});", callee, fmt::join(names, ","));
}

std::string returning(const FunctionDecl& function, const std::string& call) {
  return function.getReturnType()->isVoidType() ? call + "return;" : "return " + call;
}

std::string toTwin(const FunctionDecl& function, const Unit& unit) {
  return fmt::format("{{{}{}}}", unit.passingOf(function).arguments ? kUnexpected : "",
                     returning(function, callText(function, Unit::twinName(function))));
}

std::string toPlainBody(const FunctionDecl& function, const Unit& unit) {
  const std::string call = callText(function, function.getName());
  return unit.passingOf(function).result ? fmt::format("{{__auto_type __rv={}{}return __rv;}}", call, kUnexpected)
                                         : "{" + returning(function, call) + "}";
}

void findOwnNames(const Stmt* node, const FunctionDecl& function, Unit& unit, std::map<unsigned, Edit>& names) {
  if (const auto* name = dyn_cast<PredefinedExpr>(node)) {
    const Span span = unit.source().spanOf(name->getLocation());
    const bool isGcc = unit.options().compiler == Compiler::Gcc;
    names[span.begin] = {span, stringLiteral(isGcc ? function.getName() : name->getFunctionName()->getString())};
  }
  for (const Stmt* child : node->children()) {
    if (child != nullptr) findOwnNames(child, function, unit, names);
  }
}

Edit insertion(unsigned offset, std::string text) { return {{offset, offset}, std::move(text)}; }

Form formFor(const FunctionDecl& function, Unit& unit, bool isPrivate) {
  BodyFacts facts;
  survey(function.getBody(), facts);
  if (facts.isUnique || !hasPlainSignature(function, unit.source())) return Form::Guarded;
  // Two bodies that must both be inlined cannot hand over to each other.
  if (function.hasAttr<AlwaysInlineAttr>()) return isPrivate ? Form::Follower : Form::Guarded;
  const bool isSmallLeaf = !facts.calls && facts.nodes <= kLargestFollowerNodes && !function.hasAttr<NoInlineAttr>();
  return isPrivate && isSmallLeaf && !unit.mustBePinned(function) ? Form::Follower : Form::Twin;
}

}  // namespace

void chooseForm(const FunctionDecl& function, Unit& unit, const llvm::DenseSet<const Decl*>& escaping) {
  const bool isPrivate = !function.isExternallyVisible() && !escaping.contains(function.getCanonicalDecl());
  const Form form = formFor(function, unit, isPrivate);
  unit.setForm(function, form);
  if (form == Form::Guarded || !isPrivate || unit.secrets().areHandledBy(function)) return;
  std::size_t words = 0;
  for (const ParmVarDecl* parameter : function.parameters()) words += unit.types().wordsOf(parameter->getType()).size();
  // After a tail call, the result is another function's.
  unit.setPassing(function, {words <= format::kMostPassedWords,
                             !unit.types().wordsOf(function.getReturnType()).empty() && !mayGiveUpFrame(function)});
}

std::vector<Edit> withHooks(const FunctionDecl& function, Unit& unit) {
  SourceText& source = unit.source();
  const Form form = unit.formOf(function);
  const Span body = source.spanOf(function.getBody()->getSourceRange());
  std::map<unsigned, Edit> ownNames;
  if (form != Form::Guarded) findOwnNames(function.getBody(), function, unit, ownNames);
  source.setSubstitutions(std::move(ownNames));
  const auto restore = llvm::scope_exit([&] { source.setSubstitutions({}); });

  FunctionRewriter rewriter(unit, function);
  const std::string hooked = rewriter.body(form == Form::Guarded ? "" : toPlainBody(function, unit));
  std::string declarations;
  for (const FunctionDecl* callee : rewriter.twinsCalled()) {
    if (callee->getCanonicalDecl() == function.getCanonicalDecl()) continue;
    declarations += fmt::format("static __typeof__({}) {};", callee->getNameAsString(), Unit::twinName(*callee));
  }
  const std::string signature = form == Form::Guarded ? "" : twinSignature(function, unit);
  const unsigned start = signatureOf(function, source).begin;
  const std::string back = source.marker(function.getBody()->getEndLoc());
  std::vector<Edit> edits{
      insertion(start, declarations + (form == Form::Guarded ? "" : signature + ";") + source.markerAt(start))};
  if (form == Form::Guarded) {
    edits.push_back({body, hooked + back});
  } else {
    if (form == Form::Twin) {
      edits.push_back(insertion(body.begin, fmt::format("{{if(__builtin_expect(__reel_unit.ids[{}]!=0,0)){}",
                                                        unit.table().functions.size(), toTwin(function, unit))));
    }
    edits.push_back(insertion(body.end, (form == Form::Twin ? "}" : "") + signature + hooked + back));
  }
  unit.table().functions.push_back(rewriter.function());
  return edits;
}

std::vector<Edit> withoutHooks(const FunctionDecl& function, Unit& unit) {
  if (unit.formOf(function) == Form::Guarded || function.isExternallyVisible()) return {};
  const SourceText& source = unit.source();
  return {insertion(
      source.spanOf(function.getBody()->getSourceRange()).end,
      twinSignature(function, unit) + toPlainBody(function, unit) + source.marker(function.getBody()->getEndLoc()))};
}

}  // namespace reel::instrumenter
