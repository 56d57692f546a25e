#include <clang/AST/Attr.h>
#include <clang/Basic/Builtins.h>
#include <fmt/ranges.h>

#include "effects/effect_text.h"
#include "rewrite/function_rewriter.h"
#include "rewrite/hook_text.h"

namespace reel::instrumenter {

using namespace clang;
using format::CallKind;

namespace {

/// After a call into unrecorded code, at most this much of an array that it was given is recorded again.
constexpr std::uint64_t kLargestRecapture = std::uint64_t{64} * 1024;

constexpr std::uint64_t kLargestScannedArgument = 256;

bool mayHaveCountDirective(const Expr* format) {
  const auto* literal = dyn_cast<StringLiteral>(format->IgnoreParenImpCasts());
  return literal == nullptr || !literal->isOrdinary() || literal->getString().contains('n');
}

std::string asWords(llvm::ArrayRef<Value> values) {
  std::string words = "{";
  for (const Value& value : values)
    words += value.type->isScalarType() ? fmt::format("(unsigned long){},", value.text) : "0,";
  return words + "0}";
}

}  // namespace

CallKind FunctionRewriter::kindOf(const FunctionDecl& callee, const Effects* effects) {
  if (effects != nullptr) return effects->isContained ? CallKind::Contained : CallKind::Library;
  if (!unit_.isLibraryFunction(callee) && callee.getBuiltinID() == 0)
    return callee.isExternallyVisible() ? CallKind::External : CallKind::Internal;
  if (callee.hasAttr<PureAttr>() || callee.hasAttr<ConstAttr>()) return CallKind::Contained;
  const bool takesPointers = callee.isVariadic() || llvm::any_of(callee.parameters(), [](const ParmVarDecl* parameter) {
                               return !parameter->getType()->isArithmeticType();
                             });
  if (callee.getBuiltinID() != 0 && !takesPointers) return CallKind::Library;  // libm, for one
  // The library behind a system header may have been built with hooks.
  return callee.isDefined() || callee.getBuiltinID() != 0 ? CallKind::Undescribed : CallKind::External;
}

format::Argument FunctionRewriter::argumentFor(Value& value, bool isNeeded) {
  format::Argument argument{.type = types_.indexOf(value.type),
                            .mayBePointer = integerType(value.type) && types_.sizeOf(value.type) == sizeof(void*)};
  if (!isNeeded) return argument;
  const Value recorded = known(value);
  argument.slot = out_.slotOf(recorded.operand);
  // A string literal stays in the call, where the compiler may act on it as it would have.
  if (!value.text.starts_with("(\"")) value = recorded;
  return argument;
}

Value FunctionRewriter::call(const CallExpr* node, Use use) {
  Invocation invocation{
      .node = node, .callee = node->getDirectCallee(), .operands = {node->arg_begin(), node->arg_end()}};
  const FunctionDecl* callee = invocation.callee;
  if (callee != nullptr) {
    if (auto result = builtin(node, *callee, use)) return *result;
    invocation.effects = unit_.effectsOf(*callee, callee->getName());
    if (const Effects* effects = invocation.effects; effects != nullptr && effects->arity > node->getNumArgs()) {
      if (!effects->isBuiltIn) {
        throw BadEffects(fmt::format("{}:{}: error: the effects name ${}, and the call of '{}' has only {} arguments",
                                     effects->file, effects->clauses.front().line, effects->arity,
                                     callee->getNameAsString(), node->getNumArgs()));
      }
      invocation.effects = nullptr;
    }
    invocation.call = {.kind = kindOf(*callee, invocation.effects), .callee = callee->getNameAsString()};
    invocation.calleeText = invocation.call.callee;
    if (invocation.call.kind == CallKind::Internal && unit_.formOf(*callee) != Form::Guarded) {
      invocation.calleeText = Unit::twinName(*callee);
      twinsCalled_.insert(callee);
    }
  }
  // Temporaries do not survive until a second return.
  const Interlude interlude = callee != nullptr && returnsTwice(*callee) ? Interlude() : interludes_.lookup(node);
  if (callee == nullptr) {
    Value target = known(value(node->getCallee()));
    Disturbance later = disturbanceOf(node);
    if (interlude.expression != nullptr) later.assigned.append(disturbanceOf(interlude.expression).assigned);
    hold(target, node->getCallee(), later);
    if (target.operand.isConstant()) target.operand = out_.spill(target.operand, target.text, {});
    invocation.call = {.kind = CallKind::Indirect, .target = target.operand.slot};
    invocation.calleeText = target.text;
  }
  invocation.arguments = inOrder(invocation.operands, argumentsRunBackwards(), interlude.expression);
  if (interlude.evaluate) interlude.evaluate();
  return recordedCall(std::move(invocation), use);
}

Value FunctionRewriter::recordedCall(Invocation invocation, Use use) {
  format::Call& call = invocation.call;
  const Expr* node = invocation.node;
  // A function of this unit records its arguments itself.
  const bool isOwn =
      invocation.callee != nullptr && invocation.callee->isDefined() && !unit_.isLibraryFunction(*invocation.callee);
  const Passing passing = isOwn ? unit_.passingOf(*invocation.callee) : Passing();
  const bool isSecret = unit_.secrets().isSecret(invocation.callee);
  const bool isUnexpected = passing.arguments && !passArguments(invocation);
  std::vector<std::string> texts;
  for (Value& argument : invocation.arguments) {
    const bool namesFunctions = call.callee == "__builtin_tgmath";  // they must stay names
    const bool isNeeded = !isOwn && !isSecret && call.kind != CallKind::Runtime && !namesFunctions;
    call.arguments.push_back(argumentFor(argument, isNeeded));
    texts.push_back(argument.text);
  }

  for (const Value& argument : invocation.arguments) {  // a struct may carry pointers
    const std::uint64_t size =
        argument.type->isRecordType() && !isOwn && !isSecret && !unit_.secrets().areInvolvedIn(argument.type)
            ? types_.sizeOf(argument.type).value_or(0)
            : 0;
    for (std::uint64_t offset = 0; offset + sizeof(void*) <= std::min(size, kLargestScannedArgument);
         offset += sizeof(void*)) {
      const std::string word =
          fmt::format("({{__auto_type __rs={};*(__reel_u64*)((char*)&__rs+{});}})", argument.text, offset);
      call.arguments.push_back({.slot = out_.record(word, {}).slot, .mayBePointer = true});
    }
  }

  const QualType type = node->getType();
  const std::string result = type->isVoidType() ? "" : out_.newName();
  std::string called = fmt::format("{}({})", invocation.calleeText, fmt::join(texts, ","));
  if (passing.arguments && unit_.formOf(declaration_) == Form::Guarded)
    called = fmt::format("(__rT?{}:{}({}))", called, call.callee, fmt::join(texts, ","));
  CallText text{.before = std::string(isUnexpected ? kUnexpected : ""),
                .call = fmt::format("{}{}{};", source_.marker(node->getExprLoc()),
                                    result.empty() ? "" : "__auto_type " + result + "=", called),
                .tailCall = tailCallText(invocation),
                .isAlwaysTailCall = node == forcedTailCall_,
                .neverReturns = invocation.callee != nullptr && invocation.callee->isNoReturn()};
  if (invocation.callee != nullptr && returnsTwice(*invocation.callee))
    text.twiceResult = type->isScalarType() ? result : "0";
  if (call.kind == CallKind::Library) text.after = "__reel_returned();";
  if (call.kind >= CallKind::External && invocation.callee != nullptr && unit_.isLibraryFunction(*invocation.callee)) {
    // It is taken for unrecorded code, even if it calls back, and may hand things from thread to thread.
    text.before = "__reel_order();";
    text.after = "__reel_returned();__reel_order();" + recaptureText(invocation);
  } else if (call.kind >= CallKind::External) {
    text.ifUnrecorded = recaptureText(invocation);
  }
  if (invocation.effects != nullptr) {
    addEffects(invocation, result, text);
    call.writes = invocation.effects->writes;
  }
  if (call.kind == CallKind::Indirect) addIndirectEffects(invocation, result, text);
  hideWrites(invocation, text);

  const auto shape = types_.shapeOf(type);
  const bool takesResult = passing.result && use == Use::Value && !hidesResults_;
  const bool hidesResult = shape && (isSecret || hidesResults_);
  const bool recordsResult = shape && !takesResult && !hidesResult && (use == Use::Value || !isOwn);
  if (recordsResult) call.resultType = types_.indexOf(type);
  if (takesResult) {
    text.passedResult = wordsText(result, type);
    text.passedWords = types_.wordsOf(type).size();
  }
  out_.setPosition(unit_.positionOf(node->getExprLoc()));
  out_.call(std::move(call), text);
  if (std::size_t word = 0; takesResult) return takePassed(result, type, word);
  if (hidesResult && isSecret) return {result, out_.redacted(), type};
  return {result.empty() ? "((void)0)" : result, recordsResult ? out_.record(result, *shape) : Operand(), type};
}

/// What a library writes when it is given a secret may be a copy of it.
void FunctionRewriter::hideWrites(const Invocation& invocation, CallText& text) const {
  const Secrets& secrets = unit_.secrets();
  const auto isSecret = [&](const Expr* operand) {
    return secrets.areNamedIn(operand) || secrets.areInvolvedIn(operand->IgnoreParenCasts()->getType());
  };
  if (!hidesResults_ && llvm::none_of(invocation.operands, isSecret)) return;
  for (std::string* effects : {&text.after, text.ifUnrecorded ? &*text.ifUnrecorded : nullptr}) {
    if (effects != nullptr && !effects->empty()) *effects = "__reel_hiding(1);" + *effects + "__reel_hiding(0);";
  }
}

std::string FunctionRewriter::recaptureText(const Invocation& invocation) {
  std::string text;
  for (const auto& [operand, argument] : llvm::zip(invocation.operands, invocation.arguments)) {
    if (!pointsToWritable(argument.type)) continue;
    const Expr* given = operand->IgnoreParenCasts();
    if (isa<StringLiteral>(given) || argument.operand.isConstant()) continue;
    // Before its casts, it may have had a type that says more.
    const QualType pointee = given->getType()->isArrayType()     ? given->getType()
                             : given->getType()->isPointerType() ? given->getType()->getPointeeType()
                                                                 : argument.type->getPointeeType();
    const std::uint64_t size = std::min(types_.sizeOf(pointee).value_or(0), kLargestRecapture);
    if (size != 0 && !pointee.isVolatileQualified())
      text += fmt::format("__reel_may_write((void*){},{});", argument.text, size);
  }
  return text;
}

void FunctionRewriter::addEffects(const Invocation& invocation, std::string_view result, CallText& text) {
  const FunctionDecl* callee = invocation.callee;
  const bool hasTypes =
      callee != nullptr && callee->hasPrototype() &&
      (callee->getBuiltinID() == 0 || !ast_.BuiltinInfo.hasCustomTypechecking(callee->getBuiltinID()));
  const std::size_t named = hasTypes ? std::min<std::size_t>(callee->getNumParams(), invocation.arguments.size())
                                     : invocation.arguments.size();
  EffectOperands operands{.result = std::string(result), .old = out_.newName()};
  for (const auto& [position, argument] : llvm::enumerate(invocation.arguments)) {
    const QualType type = hasTypes && position < named ? callee->getParamDecl(position)->getType() : QualType();
    const bool needsCast = !type.isNull() && type->isPointerType() && !type->isFunctionPointerType();
    operands.arguments.push_back(needsCast ? fmt::format("(({}){})", types_.spell(type), argument.text)
                                           : argument.text);
  }
  const auto rest = llvm::ArrayRef(invocation.arguments).drop_front(named);
  operands.rest = fmt::format("(unsigned long[]){},{}", asWords(rest), rest.size());
  if (named > 0 && mayHaveCountDirective(invocation.operands[named - 1])) {
    for (const Value& argument : rest) {
      if (pointsToWritable(argument.type) && argument.type->getPointeeType()->isIntegerType() &&
          !argument.type->getPointeeType()->isCharType()) {
        operands.counters.push_back(argument.text);
      }
    }
  }
  const EffectText effects = effectText(*invocation.effects, operands);
  if (effects.oldCount != 0) out_.put("unsigned long {}[{}];", operands.old, effects.oldCount);
  text.before += effects.before;
  text.after += effects.after;
}

void FunctionRewriter::addIndirectEffects(const Invocation& invocation, std::string_view result, CallText& text) {
  const bool passesWords = llvm::all_of(
      invocation.arguments, [this](const Value& argument) { return integerType(argument.type).has_value(); });
  if (!passesWords) return;
  const std::string old = out_.newName();
  out_.put("unsigned long {}[{}];", old, Effects::kMostOldValues);
  const auto run = [&](int after, std::string_view value) {
    return fmt::format(
        "if(__builtin_expect((unsigned long){0}-__reel_described_low<__reel_described_span,0))"
        "__reel_indirect((void(*)(void)){0},{1},(unsigned long[]){2},(unsigned long){3},{4});",
        invocation.calleeText, after, asWords(invocation.arguments), value, old);
  };
  text.before += run(0, "0");
  text.after += run(1, integerType(invocation.node->getType()) ? result : "0");
}

}  // namespace reel::instrumenter
