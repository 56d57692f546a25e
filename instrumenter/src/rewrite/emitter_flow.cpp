#include <algorithm>

#include "reel/format/records.h"
#include "rewrite/emitter.h"
#include "rewrite/hook_text.h"
#include "rewrite/unsupported.h"

namespace reel::instrumenter {

using format::Instruction;
using format::Op;
using format::Scalar;
using format::Slot;
using format::Tag;

// Control

Label Emitter::newLabel() {
  labels_.emplace_back();
  return static_cast<Label>(labels_.size() - 1);
}

bool Emitter::isBound(Label label) const { return labels_[static_cast<std::size_t>(label)].instruction >= 0; }

void Emitter::use(Label label) {
  LabelState& state = labels_[static_cast<std::size_t>(label)];
  state.bytesSinceCheck = std::max(state.bytesSinceCheck, bytesSinceCheck_);
  state.isUsed = state.isUsed || reachable_;
}

void Emitter::bind(Label label) {
  flush();
  auto& code = function_.code;
  if (code.size() > fence_ && code.back().op == Op::Jump && static_cast<Label>(code.back().imm) == label)
    code.pop_back();
  use(label);
  LabelState& state = labels_[static_cast<std::size_t>(label)];
  state.instruction = static_cast<std::int64_t>(code.size());
  bytesSinceCheck_ = state.bytesSinceCheck;
  reachable_ = state.isUsed;
  isBehind_ = true;
  fence();
}

void Emitter::jump(Label label) {
  flush();
  use(label);
  function_.code.push_back({.op = Op::Jump, .imm = static_cast<std::int64_t>(label)});
  reachable_ = false;
  bytesSinceCheck_ = 0;
}

std::string Emitter::branch(std::string_view condition, Operand derived, Label ifTrue, Label ifFalse) {
  if (derived.isConstant()) {
    jump(derived.bits != 0 ? ifTrue : ifFalse);
    return std::string(condition);
  }
  if (!options_.audit) discard(std::exchange(derived, {}));
  const Slot offset = reserve(1);
  const std::string passing = close();
  use(ifFalse);
  function_.code.push_back(
      {.op = Op::Branch, .a = derived.slot, .b = offset, .imm = static_cast<std::int64_t>(ifFalse)});
  jump(ifTrue);
  // Each arm writes its own outcome, so that record and program agree even on an uninitialised condition.
  const auto arm = [&](int outcome) {
    return fmt::format("(({{{};}}),{})", guard(fmt::format("__rc[{}]={};{}", offset, outcome, passing)), outcome);
  };
  return fmt::format("(({}&&{})||{})", condition, arm(1), arm(0));
}

namespace {

Scalar tagTypeFor(std::size_t targetCount) {
  if (targetCount <= UINT8_MAX + 1) return Scalar::U8;
  return targetCount <= UINT16_MAX + 1 ? Scalar::U16 : Scalar::U32;
}

}  // namespace

void Emitter::dispatch(const std::vector<Label>& targets) {
  flush();
  function_.code.push_back(
      {.op = Op::Dispatch, .type = tagTypeFor(targets.size()), .imm = static_cast<std::int64_t>(targets.size())});
  for (const Label target : targets) {
    use(target);
    function_.code.push_back({.op = Op::Jump, .imm = static_cast<std::int64_t>(target)});
  }
  fence();
  reachable_ = false;
  bytesSinceCheck_ = 0;
}

void Emitter::arrive(std::size_t target, std::size_t targetCount) {
  write(std::to_string(target), {tagTypeFor(targetCount)});
  flush();
}

// Calls

void Emitter::addCall(format::Call call) {
  call.site = addSite(format::SiteKind::Call);
  function_.code.push_back({.op = Op::Call, .imm = static_cast<std::int64_t>(function_.calls.size())});
  function_.calls.push_back(std::move(call));
  bytesSinceCheck_ = 0;
}

void Emitter::call(format::Call call, const CallText& text) {
  flush();
  catchUp();
  const bool isLast = text.neverReturns && text.tailCall.empty();
  (isLast ? lendsFrame_ : needsFrame_) = true;
  const bool mayBeUnrecorded = text.ifUnrecorded.has_value();
  const bool isRuntime = call.kind == format::CallKind::Runtime;
  const std::uint32_t site = siteWord(function_.sites.size());
  addCall(std::move(call));
  if (!text.tailCall.empty()) {
    const std::string isDeep =
        fmt::format("{}__builtin_expect((char*)&__rF<__rT->deep,0)", options_.guarded ? "!__rT||" : "");
    put("if({}){{{}{}}}", text.isAlwaysTailCall ? "1" : isDeep,
        guard(fmt::format("*__rc={};{}__rT->top=__rF.h.parent;", static_cast<int>(Tag::TailCall), publish(1))),
        text.tailCall);
  }
  hook(fmt::format("__rF.h.site={}u;{}{}{}", site, isLast ? kLendFrame : "", text.twiceResult ? "__rS=__rT;" : "",
                   text.before));
  text_ += text.call;

  std::string resume;
  if (text.twiceResult) {
    returnsTwice_ = true;
    resume = fmt::format("__reel_landed(__rS,&__rF.h,{}u,{}!=0);__rT=__reel_current;", site, *text.twiceResult);
  } else if (!isRuntime) {
    const std::string slowly =
        text.passedWords != 0 ? fmt::format("__reel_resume_with(&__rF.h,{}{});", text.passedWords, text.passedResult)
                              : fmt::format("if(__reel_resume(&__rF.h,{})){{{}}}", mayBeUnrecorded ? "__rc" : "0",
                                            text.ifUnrecorded.value_or(""));
    resume = fmt::format(
        "__rT=__reel_current;if(__builtin_expect({}__rT->top!=&__rF.h||__rT->cursor>__rT->limit,0)){{{}__rT=__reel_"
        "current;}}",
        mayBeUnrecorded ? "__rT->cursor==__rc||" : "", slowly);
  }
  hook(resume + text.after + "__rc=__rT->cursor;");
  write(std::to_string(static_cast<int>(Tag::Resume)), {Scalar::U8});
}

void Emitter::guardCleanup() {
  hasCleanups_ = needsFrame_ = true;
  temporary("{&__rF.h,&__rT,&__rc}", "__attribute__((__cleanup__(__reel_cleaned))) struct __reel_guard");
}

void Emitter::beginCleanups() {
  flush();
  catchUp();
  hook(fmt::format("__rF.h.site={}u;", siteWord(function_.sites.size())));
}

void Emitter::cleanupCall(format::Call call) {
  call.isCleanup = true;
  addCall(std::move(call));
  reserve(1);  // __reel_cleaned writes and publishes it
  close();
  isBehind_ = false;
}

// The function as a whole

void Emitter::enter() { write("__ri", {Scalar::U32}); }

void Emitter::enterWith(std::string_view words, std::size_t count) {
  entry_ = fmt::format("__reel_enter_with(__ri,{}{})", count, words);
  write(std::to_string(static_cast<int>(Tag::Called)), {Scalar::U8});
}

void Emitter::leave(Operand result) {
  const Slot slot = slotOf(result);
  flush();
  catchUp();
  hook("if(__rU)__rT->top=__rF.h.parent;");
  function_.code.push_back({.op = Op::Return, .a = slot});
  reachable_ = false;
  bytesSinceCheck_ = 0;
}

std::string Emitter::finish(std::uint32_t functionIndex, std::string_view whenOff) {
  function_.code.push_back({.op = Op::Return});
  for (Instruction& instruction : function_.code) {
    if (instruction.op == Op::Jump || instruction.op == Op::Branch) {
      // A label stays unbound where it is in code that is never evaluated.
      const std::int64_t target = labels_[instruction.imm].instruction;
      instruction.imm = target >= 0 ? target : static_cast<std::int64_t>(function_.code.size() - 1);
    }
  }
  if (function_.frameSlots >> format::kSlotCountBits != 0)
    throw Unsupported("it has over 4,000 variables in one scope");

  constexpr unsigned kMostLentSlots = 16;
  needsFrame_ = needsFrame_ || (lendsFrame_ && (function_.frameSlots > kMostLentSlots || !options_.optimises));
  const std::string link = needsFrame_ ? fmt::format("__reel_link(__rT,&__rF.h,__ri,{});", function_.frameSlots) : "";
  const std::string start =
      fmt::format("{0}if(__builtin_expect((int)__ri<=0||__rc>__rT->limit,0)){{{1}__ri={2};{0}}}{3}", kReload,
                  options_.guarded ? "" : fmt::format("if(!__ri){}", whenOff), entry_, link);
  return fmt::format(
      "enum{{__rU={},__rN={}}};{}struct __reel_stream*__rT=0;{}unsigned char*__rc=0;"
      "{}struct{{struct __reel_frame h;unsigned long s[{}];}}__rF{};{}unsigned __ri=__reel_unit.ids[{}];{}{}",
      needsFrame_ && !hasCleanups_ ? 1 : 0, needsFrame_ ? 0 : function_.frameSlots + 1, options_.own, options_.own,
      options_.own, std::max<int>(function_.frameSlots, 1),
      !lendsFrame_  ? ""
      : needsFrame_ ? ",*__rK=0"
                    : ",__rK[1]",
      returnsTwice_ ? "struct __reel_stream*volatile __rS;" : "", functionIndex,
      options_.guarded ? fmt::format("if(__ri){{{}}}", start) : start,
      hasCleanups_ ? "__attribute__((__cleanup__(__reel_unlink))) struct __reel_guard __rG={&__rF.h,&__rT,&__rc};"
                   : "");
}

}  // namespace reel::instrumenter
