#include "rewrite/emitter.h"

#include <algorithm>
#include <limits>

#include "reel/format/arithmetic.h"
#include "reel/format/records.h"
#include "rewrite/unsupported.h"

// In the text, __rT is the stream, __rc the start of the open record, and __rF the shadow frame.

namespace reel::instrumenter {

using format::Instruction;
using format::kNoSlot;
using format::Op;
using format::Scalar;
using format::Slot;
using format::Tag;

namespace {

/// A check is due after this many bytes. A path may join a checked one, so the most is half of the slack.
constexpr unsigned kCheckBytes = format::kSlackBytes / 8;
constexpr unsigned kMostBytes = format::kSlackBytes / 2;

constexpr std::string_view kReload = "__rT=__reel_current;__rc=__rT->cursor;";

std::string publish(unsigned bytes) {
  return fmt::format(R"(__asm__ __volatile__("{{movq %1,%0|mov %0,%1}}":"=m"(__rT->cursor):"r"(__rc+={}):"memory");)",
                     bytes);
}

std::string storeAt(std::string_view pointer, std::string_view text, Shape shape) {
  return fmt::format("*(__reel_{}{}*)({})={}({});", shape.isFloat ? 'f' : 'u', 8 * sizeOf(shape.scalar), pointer,
                     shape.isFloat ? "" : "(unsigned long)", text);
}

bool isPure(Op op) {
  return op == Op::Const || op == Op::Global || op == Op::Move || (op >= Op::Add && op <= Op::Index);
}

}  // namespace

std::string hookPrelude() {
  constexpr std::string_view kInterface =
#include "hooks.inc"
      ;
  std::string prelude(kInterface.substr(kInterface.find("struct __reel_frame {")));
  for (const auto& [name, type] : {std::pair{"u8", "unsigned char"},
                                   {"u16", "unsigned short"},
                                   {"u32", "unsigned"},
                                   {"u64", "unsigned long"},
                                   {"f32", "float"},
                                   {"f64", "double"}}) {
    prelude += fmt::format("typedef {} __attribute__((__may_alias__,__aligned__(1))) __reel_{};\n", type, name);
  }
  return prelude + fmt::format(R"(
struct __reel_guard {{ struct __reel_frame* frame; struct __reel_stream** stream; unsigned char** cursor; }};
static __inline__ __attribute__((__always_inline__)) void __reel_cleaned(struct __reel_guard* guard) {{
  struct __reel_stream* __rT = __reel_current;
  unsigned char* __rc = __rT->cursor;
  if (!*guard->stream) return;
  if (__rT->top != guard->frame || __rc > __rT->limit) {{ __reel_resume(guard->frame, 0); {} }}
  *__rc = {};
  {}
  guard->frame->site++;
  *guard->stream = __rT;
  *guard->cursor = __rc;
}}
static __inline__ __attribute__((__always_inline__)) void __reel_unlink(struct __reel_guard* guard) {{
  if (*guard->stream) __reel_current->top = guard->frame->parent;
}}
)",
                               kReload, static_cast<int>(Tag::CleanedUp), publish(1));
}

Emitter::Emitter(format::Function& function, Options options, Slot variableSlots)
    : function_(function), options_(options), used_{0, variableSlots} {
  function_.frameSlots = variableSlots;
}

std::string Emitter::newName() { return fmt::format("__r{}", names_++); }

std::string Emitter::temporary(std::string_view value, std::string_view type) {
  std::string name = newName();
  put("{} {}={};", type, name, value);
  return name;
}

std::string Emitter::guard(std::string_view statements) const {
  return options_.guarded && !statements.empty() ? fmt::format("if(__rT){{{}}}", statements) : std::string(statements);
}

void Emitter::hook(std::string_view statements) { text_ += guard(statements); }

// Sites

void Emitter::setScope(std::int32_t variable, unsigned objects) {
  scope_ = variable;
  objects_ = objects;
}

std::uint32_t Emitter::addSite(format::SiteKind kind) {
  if (function_.sites.size() >> format::kSiteBits != 0) throw Unsupported("it has over a million sites");
  function_.sites.push_back(
      {kind, position_.file, position_.line, scope_, static_cast<std::uint32_t>(function_.code.size())});
  return function_.sites.size() - 1;
}

std::uint32_t Emitter::siteWord(std::size_t site) const { return site | objects_ << format::kSiteBits; }

void Emitter::step() {
  flush();
  record_ = function_.code.size();
  const std::uint32_t site = addSite(format::SiteKind::Step);
  function_.code.push_back({.op = Op::Step, .b = 0, .imm = site});
}

void Emitter::check() {
  flush();
  const std::uint32_t site = addSite(format::SiteKind::Check);
  function_.code.push_back({.op = Op::Check, .imm = site});
  hook(fmt::format("if(__builtin_expect(__rc>__rT->limit,0)){{__rF.h.site={}u;__reel_check();__rc=__rT->cursor;}}",
                   siteWord(site)));
  bytesSinceCheck_ = 0;
  needsFrame_ = true;
}

void Emitter::checkIfDue() {
  if (bytesSinceCheck_ > kCheckBytes) check();
}

// Derived values

Slot Emitter::newTemporary() {
  if (used_.temporaries == std::numeric_limits<Slot>::max()) throw Unsupported("one of its expressions is too large");
  ++used_.temporaries;
  function_.temporarySlots = std::max<int>(function_.temporarySlots, used_.temporaries);
  return static_cast<Slot>(-used_.temporaries);
}

Operand Emitter::define(Instruction instruction) {
  instruction.to = newTemporary();
  function_.code.push_back(instruction);
  return Operand::inSlot(instruction.to);
}

Slot Emitter::slotOf(Operand value) {
  if (!value.isConstant()) return value.slot;
  return define({.op = Op::Const, .imm = static_cast<std::int64_t>(value.bits)}).slot;
}

Instruction Emitter::withOperand(Instruction instruction, Operand b) {
  instruction.b = b.slot;
  instruction.imm = static_cast<std::int64_t>(b.bits);
  return instruction;
}

Operand Emitter::compute(Op op, Scalar type, Operand a, Operand b) {
  if (a.isOpaque() || b.isOpaque()) return {};
  if (a.isConstant() && b.isConstant()) {
    const format::Computed result = format::compute(op, type, a.bits, b.bits);
    return result.undefined ? Operand() : Operand::constant(result.bits);
  }
  return define(withOperand({.op = op, .type = type, .a = slotOf(a)}, b));
}

Operand Emitter::convert(Operand value, Scalar type) {
  if (value.isConstant()) return Operand::constant(format::convert(value.bits, type));
  if (value.isOpaque() || sizeOf(type) == sizeof(std::uint64_t)) return value;
  return define({.op = Op::Move, .type = type, .a = value.slot});
}

Operand Emitter::index(Operand base, Operand index, std::int64_t scale) {
  if (base.isOpaque() || index.isOpaque()) return {};
  if (index.isConstant()) return resolve({base, static_cast<std::int64_t>(index.bits * scale)});
  return define({.op = Op::Index, .a = slotOf(base), .b = index.slot, .imm = scale});
}

Operand Emitter::global(std::uint32_t index) { return define({.op = Op::Global, .imm = index}); }

Operand Emitter::copy(Operand value) {
  return value.kind == Operand::Kind::InSlot ? define({.op = Op::Move, .a = value.slot}) : value;
}

Operand Emitter::resolve(Address address) {
  if (address.offset == 0) return address.base;
  return compute(Op::Add, Scalar::U64, address.base, Operand::constant(address.offset));
}

Instruction* Emitter::lastDefinition(Operand value) {
  if (!value.isTemporary() || function_.code.size() <= fence_) return nullptr;
  Instruction& last = function_.code.back();
  return last.to == value.slot && (isPure(last.op) || last.op == Op::Take || last.op == Op::Load) ? &last : nullptr;
}

void Emitter::discard(Operand value) {
  const Instruction* last = lastDefinition(value);
  if (last == nullptr || !isPure(last->op)) return;
  const Instruction dropped = *last;
  function_.code.pop_back();
  for (const Slot slot : {dropped.b, dropped.a}) {
    if (slot != kNoSlot) discard(Operand::inSlot(slot));
  }
}

void Emitter::move(Slot to, Operand value) {
  if (value.isConstant()) {
    function_.code.push_back({.op = Op::Const, .to = to, .imm = static_cast<std::int64_t>(value.bits)});
  } else if (Instruction* last = lastDefinition(value)) {
    last->to = to;
  } else {
    function_.code.push_back({.op = Op::Move, .to = to, .a = value.slot});
  }
  fence();
}

// Records

void Emitter::open() {
  if (record_ != kClosed) return;
  record_ = function_.code.size();
  function_.code.push_back({.op = Op::Record, .b = 0});
}

Slot Emitter::reserve(unsigned bytes) {
  open();
  bytesSinceCheck_ += bytes;
  if (bytesSinceCheck_ > kMostBytes) throw Unsupported("one of its expressions reads too much at once");
  return static_cast<Slot>(std::exchange(recordBytes_, recordBytes_ + bytes));
}

Slot Emitter::write(std::string_view text, Shape shape) {
  const Slot offset = reserve(sizeOf(shape.scalar));
  hook(storeAt(fmt::format("__rc+{}", offset), text, shape));
  return offset;
}

unsigned Emitter::close() {
  function_.code[record_].b = static_cast<Slot>(recordBytes_);
  record_ = kClosed;
  mayFault_ = false;
  return std::exchange(recordBytes_, 0);
}

void Emitter::flush() {
  if (record_ == kClosed) return;
  if (mayFault_ && recordBytes_ == 0) write("0", {Scalar::U8});
  if (const unsigned bytes = close()) hook(publish(bytes));
}

void Emitter::mayFault() {
  open();
  mayFault_ = true;
}

Operand Emitter::record(std::string_view text, Shape shape) {
  return define({.op = Op::Take, .type = shape.scalar, .b = write(text, shape)});
}

void Emitter::audit(Operand derived, std::string_view text, Shape shape) {
  if (!options_.audit || derived.isOpaque()) return;
  const Slot offset = write(text, shape);
  function_.code.push_back({.op = Op::Audit, .type = shape.scalar, .a = slotOf(derived), .b = offset});
}

void Emitter::audit(Address derived, std::string_view text) {
  if (options_.audit) audit(resolve(derived), text, {});
}

std::string Emitter::slotText(Slot slot) { return fmt::format("__rF.s[{}]", slot); }

void Emitter::assign(Slot slot, Operand value, std::string_view text, Shape shape) {
  audit(value, text, shape);
  move(slot, value.isOpaque() ? record(text, shape) : value);
  hook(shape.isFloat ? storeAt("&" + slotText(slot), text, shape)
                     : fmt::format("{}=(unsigned long)({});", slotText(slot), text));
}

void Emitter::forgetInReplay(Slot slot) { function_.code.push_back({.op = Op::Poison, .to = slot}); }

void Emitter::poison(Slot slot) {
  forgetInReplay(slot);
  hook(fmt::format("{}={:#x}ul;", slotText(slot), format::kPoison));
}

Operand Emitter::spill(Operand value, std::string_view text, Shape shape) {
  const Slot slot = used_.frame++;
  function_.frameSlots = std::max<int>(function_.frameSlots, used_.frame);
  assign(slot, value, text, shape);
  return Operand::inSlot(slot);
}

// Memory

Operand Emitter::load(Address address, std::string_view value, Shape shape) {
  const Slot offset = write(value, shape);
  return define({.op = Op::Load, .type = shape.scalar, .a = slotOf(address.base), .b = offset, .imm = address.offset});
}

void Emitter::store(Address address, Operand value, Shape shape) {
  mayFault();
  const Slot base = slotOf(address.base);
  function_.code.push_back(
      {.op = Op::Store, .type = shape.scalar, .a = base, .b = slotOf(value), .imm = address.offset});
}

Slot Emitter::recordBlock(std::string_view pointer, unsigned size) {
  const Slot offset = reserve(size);
  // A compiler that knew the pointer could make up the bytes of padding, in place of copying them.
  hook(fmt::format(R"({{const void*__rp=(const void*)({});__asm__ __volatile__("":"+r"(__rp)::"memory");)"
                   "__builtin_memcpy(__rc+{},__rp,{});}}",
                   pointer, offset, size));
  return offset;
}

void Emitter::copyFromRecord(std::string_view pointer, Slot offset, unsigned size, std::string_view otherwise) {
  hook(fmt::format("__builtin_memcpy((void*)({}),__rc+{},{});", pointer, offset, size));
  if (options_.guarded) put("else {}", otherwise);
}

void Emitter::accessBlock(Op op, Address address, Slot offset, unsigned size) {
  const Slot base = slotOf(address.base);
  function_.code.push_back({.op = op, .to = static_cast<Slot>(size), .a = base, .b = offset, .imm = address.offset});
}

void Emitter::range(Op op, Operand address, Operand size) {
  if (op == Op::Clobber) mayFault();
  function_.code.push_back(withOperand({.op = op, .a = slotOf(address)}, size));
}

void Emitter::locate(Slot slot, std::string_view address, Operand size, std::string_view sizeText) {
  const auto sizeSlot = static_cast<Slot>(slot + 1);
  assign(sizeSlot, size, sizeText, {});
  const Operand recorded = record(address, {});
  function_.code.push_back({.op = Op::Locate, .to = slot, .a = recorded.slot, .b = sizeSlot});
  hook(fmt::format("{}=(unsigned long)({});", slotText(slot), address));
}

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
  const unsigned bytes = close();
  use(ifFalse);
  function_.code.push_back(
      {.op = Op::Branch, .a = derived.slot, .b = offset, .imm = static_cast<std::int64_t>(ifFalse)});
  jump(ifTrue);
  // Each arm writes its own outcome, so that record and program agree even on an uninitialised condition.
  const auto arm = [&](int outcome) {
    return fmt::format("(({{{};}}),{})", guard(fmt::format("__rc[{}]={};{}", offset, outcome, publish(bytes))),
                       outcome);
  };
  return fmt::format("({}?{}:{})", condition, arm(1), arm(0));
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
  needsFrame_ = true;
}

void Emitter::call(format::Call call, const CallText& text) {
  flush();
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
  hook(fmt::format("__rF.h.site={}u;{}{}", site, text.twiceResult ? "__rS=__rT;" : "", text.before));
  text_ += text.call;

  std::string resume;
  if (text.twiceResult) {
    returnsTwice_ = true;
    resume = fmt::format("__reel_landed(__rS,&__rF.h,{}u,{}!=0);__rT=__reel_current;", site, *text.twiceResult);
  } else if (!isRuntime) {
    resume = fmt::format(
        "__rT=__reel_current;if(__builtin_expect({}__rT->top!=&__rF.h||__rT->cursor>__rT->limit,0))"
        "{{if(__reel_resume(&__rF.h,{})){{{}}}__rT=__reel_current;}}",
        mayBeUnrecorded ? "__rT->cursor==__rc||" : "", mayBeUnrecorded ? "__rc" : "0", text.ifUnrecorded.value_or(""));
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
  hook(fmt::format("__rF.h.site={}u;", siteWord(function_.sites.size())));
}

void Emitter::cleanupCall(format::Call call) {
  call.isCleanup = true;
  addCall(std::move(call));
  reserve(1);  // __reel_cleaned writes and publishes it
  close();
}

// The function as a whole

void Emitter::enter() { write("__ri", {Scalar::U32}); }

void Emitter::leave(Operand result) {
  const Slot slot = slotOf(result);
  flush();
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

  // A function without calls and loops never lets a chunk end, so its frame is never linked, and is optimised away.
  std::string link;
  if (needsFrame_) {
    link = fmt::format(
        "__rF.h.parent=__rT->top;__rF.h.function=__ri;__rF.h.depth=0;"
        "__rF.h.check=(unsigned)(((unsigned long)__rF.h.parent^(unsigned long)&__rF)>>3)<<{}|{};__rT->top=&__rF.h;",
        format::kSlotCountBits, function_.frameSlots);
  }
  const std::string start =
      fmt::format("{0}if(__builtin_expect(__rc>__rT->limit,0)){{__reel_enter();{0}}}{1}", kReload, link);
  return fmt::format(
      "enum{{__rU={}}};struct __reel_stream*__rT=0;unsigned char*__rc=0;"
      "struct{{struct __reel_frame h;unsigned long s[{}];}}__rF;{}unsigned __ri=__reel_unit.ids[{}];{}{}",
      needsFrame_ && !hasCleanups_ ? 1 : 0, std::max<int>(function_.frameSlots, 1),
      returnsTwice_ ? "struct __reel_stream*volatile __rS;" : "", functionIndex,
      options_.guarded ? fmt::format("if(__ri){{{}}}", start)
                       : fmt::format("if(__builtin_expect(!__ri,0)){}{}", whenOff, start),
      hasCleanups_ ? "__attribute__((__cleanup__(__reel_unlink))) struct __reel_guard __rG={&__rF.h,&__rT,&__rc};"
                   : "");
}

}  // namespace reel::instrumenter
