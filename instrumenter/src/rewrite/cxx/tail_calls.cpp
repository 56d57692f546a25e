#include "rewrite/cxx/tail_calls.h"

#include <fmt/ranges.h>

#include "rewrite/tail_calls.h"

namespace reel::instrumenter::cxx {

using namespace clang;

namespace {

bool leadsTo(const FunctionDecl* from, const FunctionDecl& goal, llvm::DenseSet<const Decl*>& seen) {
  if (from == nullptr || !from->hasBody() || !seen.insert(from->getCanonicalDecl()).second) return false;
  return from->getCanonicalDecl() == goal.getCanonicalDecl() ||
         llvm::any_of(chainingTailCalls(*from->getDefinition()),
                      [&](const Expr* call) { return leadsTo(cast<CallExpr>(call)->getDirectCallee(), goal, seen); });
}

/// Its callee can be named anywhere in the function, and its arguments outlive the frame.
bool canMove(const CallExpr& call, Context context) {
  const Expr* callee = call.getCallee()->IgnoreImpCasts();
  const bool isNamed =
      isa<DeclRefExpr>(callee) || (isa<MemberExpr>(callee) && cast<MemberExpr>(callee)->isImplicitAccess());
  return isNamed && !isa<CXXOperatorCallExpr>(call) && context.callees.of(call).kind == Callee::Kind::Project &&
         !call.getDirectCallee()->isVariadic() && llvm::all_of(call.arguments(), [&](const Expr* argument) {
           const bool isReference = argument->isLValue() && !isa<MaterializeTemporaryExpr>(argument->IgnoreImpCasts());
           return !argument->isDefaultArgument() &&
                  (isReference || (argument->isPRValue() && argument->getType()->isScalarType()));
         });
}

}  // namespace

void hookTailCalls(Context context, const Body& body, Insertions& out) {
  const FunctionDecl& function = body.first();
  const ASTContext& ast = context.unit.ast();
  const SourceText& source = context.unit.source();
  if (!context.unit.options().optimises || body.instances.size() != 1 || function.isConstexpr() ||
      !isa<CompoundStmt>(function.getBody()) ||
      !(function.getReturnType()->isVoidType() || function.getReturnType()->isScalarType())) {
    return;
  }
  std::map<unsigned, const CallExpr*> calls;
  for (const Expr* node : chainingTailCalls(function)) {
    const auto& call = *cast<CallExpr>(node);
    llvm::DenseSet<const Decl*> seen;
    if (leadsTo(call.getDirectCallee(), function, seen) && canMove(call, context))
      calls[source.offsetOf(call.getRParenLoc())] = &call;
  }
  PrintingPolicy policy = ast.getPrintingPolicy();
  policy.SuppressUnwrittenScope = true;
  std::string holders;
  std::string exits;
  for (const auto& [id, call] : calls) {
    // The arguments go through a call of their own, so that the compiler orders them as it would have.
    std::string fields;
    std::string stores;
    std::vector<std::string> parameters;
    std::vector<std::string> arguments;
    for (const ParmVarDecl* parameter : call->getDirectCallee()->parameters()) {
      const bool isReference = parameter->getType()->isReferenceType();
      const QualType plain =
          isReference ? parameter->getType().getNonReferenceType() : parameter->getType().getUnqualifiedType();
      const std::string type = fmt::format("__typeof__({})", plain.getCanonicalType().getAsString(policy));
      const std::size_t i = parameters.size();
      fields += fmt::format("{}{} __r{};", type, isReference ? "*" : "", i);
      parameters.push_back(fmt::format("{}{} __a{}", type, isReference ? "&" : "", i));
      stores += fmt::format("__r{0}={1}(__a{0});", i, isReference ? "__builtin_addressof" : "");
      arguments.push_back(fmt::format("{}__rt{}.__r{}", isReference ? "*" : "", id, i));
    }
    const Span callee = source.spanOf(call->getCallee()->getSourceRange());
    const std::string again = fmt::format("{}({})", source.text(callee), fmt::join(arguments, ","));
    const bool mustSay = context.unit.options().compiler == Compiler::Clang &&
                         ast.hasSameType(call->getDirectCallee()->getType(), function.getType()) &&
                         isa<CXXMemberCallExpr>(call) == function.isCXXInstanceMember();
    holders += fmt::format("struct{{{}__attribute__((__always_inline__)) void __keep({}){{{}}}}}__rt{};", fields,
                           fmt::join(parameters, ","), stores, id);
    exits += fmt::format("if(0){{__rx{}:{} return {};}}", id, mustSay ? "__attribute__((__musttail__))" : "", again);
    out.replace(callee, fmt::format("__rt{}.__keep{}", id, source.lineBreaksIn(callee)));
    out.wrap(source.spanOf(call->getSourceRange()), Layer::Call, "({",
             fmt::format(";if(!__rf||(char*)&__rF<__reel_current->deep)goto __rx{};{};}})", id, again));
  }
  if (!calls.empty()) out.wrap(body.span, Layer::Body, "{" + holders, exits + "}");
}

}  // namespace reel::instrumenter::cxx
