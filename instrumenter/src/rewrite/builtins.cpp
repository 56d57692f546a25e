#include <clang/AST/Attr.h>
#include <clang/Basic/Builtins.h>

#include "reel/format/records.h"
#include "rewrite/function_rewriter.h"
#include "rewrite/unsupported.h"

namespace reel::instrumenter {

using namespace clang;
using format::Op;

namespace {

/// They have their first operand's value.
bool isHint(llvm::StringRef name) {
  return llvm::is_contained(
      {"__builtin_expect", "__builtin_expect_with_probability", "__builtin_assume_aligned", "__builtin_unpredictable"},
      name);
}

/// Whether calls to the function are work for the compiler alone, which no debugger shows.
bool isIntrinsic(const FunctionDecl& callee) {
  const llvm::StringRef name = callee.getName();
  const unsigned id = callee.getBuiltinID();
  return name.starts_with("__builtin_") && (id == 0 || !callee.getASTContext().BuiltinInfo.isLibFunction(id));
}

bool givesWritablePointer(const CallExpr* call) {
  return llvm::any_of(call->arguments(), [](const Expr* argument) {
    return argument->getType()->isPointerType() && !argument->getType()->getPointeeType().isConstQualified();
  });
}

/// Whether an inline function of a system header, such as a vector intrinsic, only computes its result.
bool onlyComputes(const Stmt* node, unsigned depth) {
  constexpr unsigned kDeepestCall = 8;
  if (isa<GCCAsmStmt, AtomicExpr>(node)) return false;
  if (const auto* call = dyn_cast<CallExpr>(node)) {
    const FunctionDecl* callee = call->getDirectCallee();
    if (callee == nullptr || givesWritablePointer(call) || depth == kDeepestCall) return false;
    if (!isIntrinsic(*callee) && !(callee->hasBody() && onlyComputes(callee->getBody(), depth + 1))) return false;
  }
  const Expr* target = nullptr;
  if (const auto* op = dyn_cast<BinaryOperator>(node); op != nullptr && op->isAssignmentOp()) target = op->getLHS();
  if (const auto* op = dyn_cast<UnaryOperator>(node); op != nullptr && op->isIncrementDecrementOp())
    target = op->getSubExpr();
  if (target != nullptr) {
    const auto* variable = dyn_cast_or_null<VarDecl>(target->IgnoreParens()->getReferencedDeclOfCallee());
    if (!isa<DeclRefExpr>(target->IgnoreParens()) || variable == nullptr || !variable->hasLocalStorage()) return false;
  }
  return llvm::all_of(node->children(),
                      [&](const Stmt* child) { return child == nullptr || onlyComputes(child, depth); });
}

}  // namespace

std::optional<Value> FunctionRewriter::builtin(const CallExpr* node, const FunctionDecl& callee, Use use) {
  // Clang renames some builtins by the size of their operand, and the parse's prelude renames others.
  const llvm::StringRef name = source_.spellingAt(node->getCallee()->IgnoreParenImpCasts()->getBeginLoc());
  const std::vector<const Expr*> operands(node->arg_begin(), node->arg_end());
  const QualType type = node->getType();
  if (onlyInspects(name)) return verbatim(node);
  if (name.starts_with("__atomic_") || name.starts_with("__sync_") || name.starts_with("__c11_atomic_")) {
    if (unit_.options().configuration.effects.find(name) != nullptr) return atomicBuiltin(node, name, operands, use);
  }
  if (isAlloca(callee)) return allocate(node);
  if (name.starts_with("__builtin_va_arg_pack") || name.starts_with("__builtin_apply") || name == "__builtin_return" ||
      name == "__builtin_setjmp" || name == "__builtin_eh_return") {
    throw Unsupported(fmt::format("it uses {}", name.str()));
  }
  if (name == "__builtin_va_start" || name == "__builtin_va_copy") {
    const auto lists = llvm::ArrayRef(operands).take_front(name.ends_with("copy") ? 2 : 1);
    std::vector<Value> values = inOrder(lists, false);
    values[0] = known(values[0]);
    out_.put("{};", withOperands(node, lists, values));
    out_.range(Op::Clobber, values[0].operand,
               Operand::constant(types_.sizeOf(ast_.getBuiltinVaListType()).value_or(0)));
    return Value{"((void)0)", {}, type};
  }
  if (unit_.effectsOf(callee, name) != nullptr || !unit_.isLibraryFunction(callee)) return std::nullopt;

  const bool isConst = callee.hasAttr<ConstAttr>();
  const bool isInline = callee.hasBody() && (callee.isStatic() || callee.hasAttr<AlwaysInlineAttr>());
  const bool writesNothing =
      isConst || isHint(name) || llvm::is_contained({"__builtin_va_end", "__builtin_prefetch"}, name) ||
      (isIntrinsic(callee) &&
       (!givesWritablePointer(node) || name.starts_with("__builtin_cpu") || name.starts_with("__builtin_nan"))) ||
      (isInline && !givesWritablePointer(node) && onlyComputes(callee.getBody(), 0));
  if (!writesNothing) return std::nullopt;
  const std::vector<Value> values = inOrder(operands, argumentsRunBackwards());
  Value result{withOperands(node, operands, values), isHint(name) ? values[0].operand : Operand(), type};
  if (isHint(name) || (isConst && isIntrinsic(callee) && !type->isVoidType())) return result;
  if (name != "__builtin_va_end") out_.mayFault();
  if (!type->isVoidType()) return Value{out_.temporary(result.text), {}, type};
  out_.put("{};", result.text);
  return Value{"((void)0)", {}, type};
}

Value FunctionRewriter::atomicBuiltin(const Expr* node, std::string_view name, std::vector<const Expr*> operands,
                                      Use use) {
  const Effects* effects = unit_.options().configuration.effects.find(name);
  if (effects == nullptr) throw Unsupported(fmt::format("it uses {}", name));
  llvm::sort(operands, [this](const Expr* a, const Expr* b) {
    return source_.offsetOf(a->getBeginLoc()) < source_.offsetOf(b->getBeginLoc());
  });
  std::vector<Value> arguments = inOrder(operands, argumentsRunBackwards());
  Value result = recordedCall({.node = node,
                               .effects = effects,
                               .calleeText = std::string(name),
                               .operands = std::move(operands),
                               .arguments = std::move(arguments)},
                              use);
  result.operand = {};  // for gcc the parse knows only a stand-in, whose type is another
  return result;
}

// All that alloca gives a frame counts as one object, which grows downwards and ends with the call.
Value FunctionRewriter::allocate(const CallExpr* node) {
  const std::vector<const Expr*> operands(node->arg_begin(), node->arg_end());
  std::vector<Value> values = inOrder(operands, false);
  values[0] = known(values[0]);
  out_.mayFault();
  const Value pointer = known({out_.temporary(withOperands(node, operands, values)), {}, node->getType()});
  out_.range(Op::Declare, pointer.operand, values[0].operand);
  const format::Slot slot = locals_.allocaStorage()->slot;
  const auto sizeSlot = static_cast<format::Slot>(slot + 1);
  const std::string size = out_.newName();
  out_.put("unsigned long {};", size);
  out_.hook(fmt::format("{5}={0}=={1:#x}ul||{0}<(unsigned long){3}?{4}:{0}+{2}-(unsigned long){3};",
                        Emitter::slotText(slot), format::kPoison, Emitter::slotText(sizeSlot), pointer.text,
                        values[0].text, size));
  out_.assign(sizeSlot, {}, size, {});
  out_.fence();
  out_.assign(slot, pointer.operand, pointer.text, {});
  return pointer;
}

Value FunctionRewriter::nextArgument(const VAArgExpr* node) {
  const Value list = known(value(node->getSubExpr()));
  const std::string text = out_.temporary(withOperands(node, {node->getSubExpr()}, {list}));
  if (list.type->isPointerType())
    out_.range(Op::Clobber, list.operand, Operand::constant(types_.sizeOf(list.type->getPointeeType()).value_or(0)));
  return {text, {}, node->getType()};
}

void FunctionRewriter::assembly(const GCCAsmStmt* node) {
  if (node->isAsmGoto() && node->getNumOutputs() != 0) throw Unsupported("it has an asm goto with outputs");
  out_.put("{{");
  moveTo(node->getBeginLoc());
  if (node->isAsmGoto()) out_.check();
  step(node->getBeginLoc(), node);

  Disturbance later = disturbanceOf(node);
  later.mayEndChunk = true;
  llvm::erase_if(later.assigned, [&](const Decl* variable) {  // the statement's own outputs are written last
    return llvm::any_of(node->outputs(), [&](const Expr* output) {
      return output->IgnoreParens()->getReferencedDeclOfCallee() == variable;
    });
  });
  std::vector<Edit> edits;
  std::vector<Place> outputs;
  Invocation reach{.call = {.kind = format::CallKind::Undescribed, .callee = "asm"}};
  std::vector<const Expr*> operands(node->begin_outputs(), node->end_outputs());
  operands.insert(operands.end(), node->begin_inputs(), node->end_inputs());
  for (const auto& [position, operand] : llvm::enumerate(operands)) {
    std::string text;
    if (operand->isGLValue()) {
      Place target = place(operand);
      hold(target, operand, later);
      text = target.object + target.part;
      if (position < node->getNumOutputs()) outputs.push_back(target);
    } else {
      Value input = value(operand);
      hold(input, operand, later);
      text = input.text;
      if (input.type->isPointerType() && !operand->isEvaluatable(ast_)) {
        reach.operands.push_back(operand);
        reach.arguments.push_back(input);
      }
    }
    edits.push_back({source_.spanOf(operand->getSourceRange()), text});
  }

  const std::string text = source_.splice(source_.spanOf(node->getSourceRange()), std::move(edits)) + ";";
  out_.mayFault();
  if (node->isAsmGoto()) {
    const Label next = out_.newLabel();
    forget(locals_.bypassedBy(node));
    dispatchToLabels(next);
    out_.put("{}", text);
    out_.bind(next);
    out_.arrive(locals_.dispatchTargets().size(), locals_.dispatchTargets().size() + 1);
  } else if (writesMemory(*node)) {
    for (Value& input : reach.arguments) reach.call.arguments.push_back(argumentFor(input, true));
    for (const Place& output : outputs) {
      if (output.slotVariable != nullptr && output.slotVariable->declaration->hasAttr<AsmLabelAttr>()) {
        throw Unsupported("an asm result in a named register would not outlive the hook that follows it");
      }
    }
    out_.call(reach.call, {.call = text, .after = "__reel_returned();" + recaptureText(reach)});
  } else {
    out_.put("{}", text);
  }
  for (const Place& output : outputs) {
    if (output.slotVariable != nullptr)
      out_.assign(output.slotVariable->slot, {}, output.object, types_.shapeOf(output.type).value_or(Shape()));
  }
  for (const Place& output : outputs) {
    if (output.slotVariable == nullptr) captureStore(output);
  }
  out_.flush();
  out_.put("}}");
}

}  // namespace reel::instrumenter
