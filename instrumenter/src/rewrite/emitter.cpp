// Sites, values and records. emitter_flow.cpp has branches, calls, and the function's entry and exit.
#include "rewrite/emitter.h"

#include <algorithm>
#include <limits>

#include "reel/format/arithmetic.h"
#include "reel/format/records.h"
#include "rewrite/hook_text.h"
#include "rewrite/unsupported.h"

namespace reel::instrumenter {

using format::Instruction;
using format::kNoSlot;
using format::Op;
using format::Scalar;
using format::Slot;

namespace {

/// A check is due after this many bytes. A path may join a checked one, so the most is half of the slack.
constexpr unsigned kCheckBytes = format::kSlackBytes / 8;
constexpr unsigned kMostBytes = format::kSlackBytes / 2;

std::string storeAt(std::string_view pointer, std::string_view text, Shape shape) {
  return fmt::format("*(__reel_{}{}*)({})={}({});", shape.isFloat ? 'f' : 'u', 8 * sizeOf(shape.scalar), pointer,
                     shape.isFloat ? "" : "(unsigned long)", text);
}

bool isPure(Op op) {
  return op == Op::Const || op == Op::Global || op == Op::Move || (op >= Op::Add && op <= Op::Index);
}

}  // namespace

Emitter::Emitter(format::Function& function, Options options, Slot variableSlots)
    : function_(function), options_(options), used_{0, variableSlots} {
  function_.frameSlots = variableSlots;
}

std::string Emitter::newName() { return fmt::format("__r{}", names_++); }

std::string Emitter::temporary(std::string_view value, std::string_view type) {
  std::string name = newName();
  put("{}{} {}={};", options_.own, type, name, value);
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

std::uint32_t Emitter::step() {
  flush();
  record_ = function_.code.size();
  const std::uint32_t site = addSite(format::SiteKind::Step);
  function_.code.push_back({.op = Op::Step, .b = 0, .imm = site});
  return site;
}

void Emitter::check() {
  flush();
  const std::uint32_t site = addSite(format::SiteKind::Check);
  function_.code.push_back({.op = Op::Check, .imm = site});
  hook(
      fmt::format("if(__builtin_expect(__rc>__rT->limit,0)){{{}__rF.h.site={}u;{}__reel_check();{}__rc=__rT->cursor;}}",
                  publish(0), siteWord(site), kLendFrame, kTakeFrameBack));
  bytesSinceCheck_ = 0;
  lendsFrame_ = true;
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
  return last.to == value.slot &&
                 (isPure(last.op) || last.op == Op::Take || last.op == Op::Load || last.op == Op::Passed)
             ? &last
             : nullptr;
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

std::string Emitter::close() {
  const unsigned bytes = std::exchange(recordBytes_, 0);
  function_.code[record_].b = static_cast<Slot>(bytes);
  record_ = kClosed;
  mayFault_ = false;
  const bool publishes = std::exchange(hasWritten_, false);
  if (bytes == 0) return {};
  isBehind_ = !publishes;
  return publishes ? publish(bytes) : fmt::format("__rc+={};", bytes);
}

void Emitter::flush() {
  if (record_ == kClosed) return;
  if (mayFault_ && recordBytes_ == 0) write("0", {Scalar::U8});
  hook(close());
}

void Emitter::catchUp() {
  if (std::exchange(isBehind_, false)) hook(publish(0));
}

void Emitter::mayFault() {
  catchUp();
  needByte();
}

void Emitter::needByte() {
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

std::string Emitter::wordText(std::string_view text, Shape shape) {
  return shape.isFloat ? fmt::format("(unsigned long)((__reel_w{}){{{}}}).bits", 8 * sizeOf(shape.scalar), text)
                       : fmt::format("(unsigned long)({})", text);
}

void Emitter::assign(Slot slot, Operand value, std::string_view text, Shape shape) {
  audit(value, text, shape);
  move(slot, value.isOpaque() ? record(text, shape) : value);
  hook(fmt::format("{}={};", slotText(slot), wordText(text, shape)));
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

void Emitter::pass(std::size_t word, Operand value) {
  function_.code.push_back(withOperand({.op = Op::Pass, .to = static_cast<Slot>(word)}, value));
}

Operand Emitter::passed(std::size_t word) { return define({.op = Op::Passed, .imm = static_cast<std::int64_t>(word)}); }

Operand Emitter::undefined() { return define({.op = Op::Poison}); }

// Memory

Operand Emitter::load(Address address, std::string_view value, Shape shape) {
  const Slot offset = write(value, shape);
  return define({.op = Op::Load, .type = shape.scalar, .a = slotOf(address.base), .b = offset, .imm = address.offset});
}

void Emitter::store(Address address, Operand value, Shape shape) {
  needByte();
  hasWritten_ = true;
  const Slot base = slotOf(address.base);
  function_.code.push_back(
      {.op = Op::Store, .type = shape.scalar, .a = base, .b = slotOf(value), .imm = address.offset});
}

Slot Emitter::askIfSecret(std::string_view pointer, Shape shape) {
  return write(fmt::format("__reel_has_secrets&&__reel_hides({},{})", pointer, sizeOf(shape.scalar)), {Scalar::U8});
}

Operand Emitter::loadUnlessSecret(Address address, std::string_view pointer, std::string_view value, Shape shape) {
  const Slot flag = askIfSecret(pointer, shape);
  const Operand loaded = load(address, fmt::format("__rc[{}]?0:{}", flag, value), shape);
  function_.code.push_back({.op = Op::Conceal, .to = loaded.slot, .a = function_.code.back().a, .b = flag});
  return loaded;
}

void Emitter::storeUnlessSecret(Address address, std::string_view pointer, Operand value, std::string_view text,
                                Shape shape) {
  const Slot flag = askIfSecret(pointer, shape);
  const Operand stored = value.isOpaque() ? record(fmt::format("__rc[{}]?0:{}", flag, text), shape)
                                          : define({.op = Op::Move, .a = slotOf(value)});
  function_.code.push_back({.op = Op::Conceal, .to = stored.slot, .b = flag});
  store(address, stored, shape);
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
  hasWritten_ = hasWritten_ || op == Op::StoreBlock;
  const Slot base = slotOf(address.base);
  function_.code.push_back({.op = op, .to = static_cast<Slot>(size), .a = base, .b = offset, .imm = address.offset});
}

void Emitter::range(Op op, Operand address, Operand size) {
  if (op == Op::Clobber) needByte();
  hasWritten_ = hasWritten_ || op == Op::Clobber;
  function_.code.push_back(withOperand({.op = op, .a = slotOf(address)}, size));
}

void Emitter::locate(Slot slot, std::string_view address, Operand size, std::string_view sizeText) {
  const auto sizeSlot = static_cast<Slot>(slot + 1);
  assign(sizeSlot, size, sizeText, {});
  const Operand recorded = record(address, {});
  function_.code.push_back({.op = Op::Locate, .to = slot, .a = recorded.slot, .b = sizeSlot});
  hook(fmt::format("{}=(unsigned long)({});", slotText(slot), address));
}

}  // namespace reel::instrumenter
