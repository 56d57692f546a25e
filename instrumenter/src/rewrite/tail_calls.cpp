#include "rewrite/tail_calls.h"

#include <clang/AST/Attr.h>
#include <fmt/ranges.h>

#include "rewrite/function_rewriter.h"
#include "rewrite/hook_text.h"

namespace reel::instrumenter {

using namespace clang;

namespace {

void findInValue(const Expr* node, QualType result, CallSet& calls) {
  node = node->IgnoreParens();
  if (const auto* choice = dyn_cast<ConditionalOperator>(node)) {
    findInValue(choice->getTrueExpr(), result, calls);
    findInValue(choice->getFalseExpr(), result, calls);
  } else if (const auto* sequence = dyn_cast<BinaryOperator>(node); sequence != nullptr && sequence->isCommaOp()) {
    findInValue(sequence->getRHS(), result, calls);
  } else if (isa<CallExpr>(node) && (result->isVoidType() || node->getType().getCanonicalType() == result)) {
    calls.insert(node);
  }
}

/// `isLast`: a function without a result ends after this statement.
void find(const Stmt* node, bool isLast, QualType result, CallSet& calls) {
  if (const auto* expression = dyn_cast_or_null<Expr>(node); node == nullptr || expression != nullptr) {
    if (expression != nullptr && isLast) findInValue(expression, result, calls);
  } else if (const auto* exit = dyn_cast<ReturnStmt>(node)) {
    if (exit->getRetValue() != nullptr) findInValue(exit->getRetValue(), result, calls);
  } else if (const auto* block = dyn_cast<CompoundStmt>(node)) {
    for (const Stmt* child : llvm::reverse(block->body())) {
      find(child, isLast, result, calls);
      isLast = isa<ReturnStmt>(child) && cast<ReturnStmt>(child)->getRetValue() == nullptr && result->isVoidType();
    }
  } else if (const auto* choice = dyn_cast<IfStmt>(node)) {
    find(choice->getThen(), isLast, result, calls);
    find(choice->getElse(), isLast, result, calls);
  } else {
    for (const Stmt* child : node->children()) find(child, isLast && isa<LabelStmt>(node), result, calls);
  }
}

CallSet tailCallsOf(const FunctionDecl& function) {
  const QualType result = function.getReturnType().getCanonicalType().getUnqualifiedType();
  CallSet calls;
  find(function.getBody(), result->isVoidType(), result, calls);
  return calls;
}

bool hasForcedTailCall(const Stmt* node) {
  if (node == nullptr) return false;
  const auto* attributed = dyn_cast<AttributedStmt>(node);
  return (attributed != nullptr && hasSpecificAttr<MustTailAttr>(attributed->getAttrs())) ||
         llvm::any_of(node->children(), hasForcedTailCall);
}

}  // namespace

bool mayGiveUpFrame(const FunctionDecl& function) {
  return !chainingTailCalls(function).empty() || hasForcedTailCall(function.getBody());
}

CallSet chainingTailCalls(const FunctionDecl& function) {
  CallSet calls = tailCallsOf(function);
  calls.remove_if([](const Expr* call) {
    const FunctionDecl* callee = cast<CallExpr>(call)->getDirectCallee();
    return callee != nullptr && callee->hasBody() && tailCallsOf(*callee->getDefinition()).empty();
  });
  return calls;
}

// Clang makes the jump if it is told to. gcc makes it once the shadow frame is out of scope, so the call moves to the
// end of the function, and its operands wait in variables of the outermost block.
std::string FunctionRewriter::tailCallText(const Invocation& invocation) {
  const auto* node = dyn_cast<CallExpr>(invocation.node);
  const bool isForced = node != nullptr && forcedTailCall_ == node;
  if (!isForced && !tailCalls_.contains(node)) return {};
  const bool isLibrary = invocation.callee != nullptr && unit_.isLibraryFunction(*invocation.callee);
  const bool hasObjects = scope_ != format::kNoVariable && locals_.at(scope_).objects != 0;
  const bool passesScalars = llvm::all_of(
      invocation.arguments, [this](const Value& argument) { return types_.shapeOf(argument.type).has_value(); });
  if (!isForced && (!unit_.options().optimises || isLibrary || hasObjects || !passesScalars)) return {};
  // The caller's frame is gone when the callee is entered.
  const std::string_view notice =
      invocation.callee != nullptr && unit_.passingOf(*invocation.callee).arguments ? kUnexpected : "";
  const QualType pointer = node->getCallee()->getType();
  std::vector<std::string> operands;
  if (unit_.options().compiler == Compiler::Clang) {
    const auto* own = declaration_.getType()->getAs<FunctionProtoType>();
    const bool fits =
        own != nullptr && !own->isVariadic() && ast_.hasSameType(pointer->getPointeeType(), declaration_.getType());
    if (!fits && !isForced) return {};
    for (const Value& argument : invocation.arguments) operands.push_back(argument.text);
    return fmt::format("{}__attribute__((__musttail__)) return {}({});", notice, invocation.calleeText,
                       fmt::join(operands, ","));
  }

  if (!passesScalars) return {};
  std::string saves(notice);
  const auto saved = [&](const std::string& value, const std::string& type) {
    const std::string name = out_.newName();
    tailDeclarations_ += fmt::format("__typeof__({}) {};", type, name);
    saves += fmt::format("{}=(__typeof__({})){};", name, type, value);
    return name;
  };
  for (const Value& argument : invocation.arguments) {
    operands.push_back(saved(argument.text, argument.type->isPointerType() ? "void*" : plainTypeOf(argument.type)));
  }
  const std::string callee =
      invocation.callee != nullptr ? invocation.calleeText : saved(invocation.calleeText, types_.spell(pointer));
  const std::string label = out_.newName();
  const std::string call = fmt::format("{}({});", callee, fmt::join(operands, ","));
  tailExits_ += fmt::format("if(0){{{}:{}}}", label,
                            declaration_.getReturnType()->isVoidType() ? call + "return;" : "return " + call);
  return fmt::format("{}goto {};", saves, label);
}

}  // namespace reel::instrumenter
