#include <clang/AST/Attr.h>

#include "rewrite/function_rewriter.h"
#include "rewrite/unsupported.h"

namespace reel::instrumenter {

using namespace clang;
using format::Op;

namespace {

std::string textOf(const Place& place) {
  return place.part.empty() ? place.object : "(" + place.object + place.part + ")";
}
Address bytesAt(const Place& place) { return {place.address.base, place.address.offset + place.skipped}; }
std::string pointerTo(const Place& place) {
  return fmt::format("(const volatile char*)&{}+{}", place.object, place.skipped);
}

/// A second access to a device register would change the program.
bool mayBeDevice(const Place& place) { return place.type.isVolatileQualified() && !place.isNamed; }

/// No variable can have a bit-field's type, and unary plus promotes it just as any later use would.
std::string promoted(const Place& place, const std::string& text) {
  return place.bitField != nullptr ? "+" + text : text;
}

}  // namespace

Place FunctionRewriter::place(const Expr* node) {
  node = node->IgnoreParens();
  if (node->getType().hasAddressSpace()) throw Unsupported("it uses a named address space");
  if (const auto* name = dyn_cast<DeclRefExpr>(node); name != nullptr && isa<VarDecl>(name->getDecl())) {
    return variablePlace(*llvm::cast<VarDecl>(name->getDecl()));
  }
  if (const auto* member = dyn_cast<MemberExpr>(node); member != nullptr && member->isGLValue())
    return memberPlace(member);
  if (const auto* element = dyn_cast<ArraySubscriptExpr>(node)) return elementPlace(element);
  if (const auto* literal = dyn_cast<CompoundLiteralExpr>(node)) return literalPlace(literal);
  if (const auto* op = dyn_cast<UnaryOperator>(node)) {
    if (op->getOpcode() == UO_Deref) return pointee(value(op->getSubExpr()));
    if (op->getOpcode() == UO_Real || op->getOpcode() == UO_Imag) {
      Place half = place(op->getSubExpr());
      if (!half.type->isAnyComplexType()) return half;
      half.object = fmt::format("({} {})", op->getOpcode() == UO_Real ? "__real__" : "__imag__", half.object);
      half.type = op->getType();
      if (op->getOpcode() == UO_Imag) half.address.offset += static_cast<std::int64_t>(bytesOf(half));
      return half;
    }
  }
  if (isa<StringLiteral, PredefinedExpr>(node)) {
    return pointee({"(&" + source_.text(node->getSourceRange()) + ")", {}, ast_.getPointerType(node->getType())});
  }
  throw Unsupported(fmt::format("it has an lvalue of a kind that Reel does not know ({})", node->getStmtClassName()));
}

Place FunctionRewriter::variablePlace(const VarDecl& variable) {
  Place result{.object = variable.getNameAsString(),
               .type = variable.getType(),
               .isNamed = true,
               .isSecret = unit_.secrets().isSecret(&variable)};
  if (!variable.hasLocalStorage()) {
    out_.hook(unit_.locateText(variable));
    result.address = {out_.global(unit_.globalIndex(variable))};
    return result;
  }
  const Local* local = locals_.find(&variable);
  if (local == nullptr) throw Unsupported(fmt::format("it uses '{}', which is no variable of its own", result.object));
  if (local->isInSlots()) {
    result.slotVariable = local;
    return result;
  }
  if (local->isBypassed || llvm::is_contained(initializing_, local)) locate(*local);
  result.address = {Operand::inSlot(local->slot)};
  return result;
}

Place FunctionRewriter::pointee(const Value& pointer) {
  const Value address = known(pointer);
  return {.object = "(*" + address.text + ")", .type = pointer.type->getPointeeType(), .address = {address.operand}};
}

Place FunctionRewriter::memberPlace(const MemberExpr* node) {
  Place result = node->isArrow() ? pointee(value(node->getBase())) : place(node->getBase());
  const auto* field = llvm::cast<FieldDecl>(node->getMemberDecl());
  if (field->getParent()->isInvalidDecl()) throw Unsupported("it uses a struct that Clang cannot parse");
  const std::uint64_t bitOffset = ast_.getFieldOffset(field);
  result.type = node->getType();
  result.isSecret = result.isSecret || unit_.secrets().isSecret(field) || unit_.secrets().isSecret(*node->getBase());
  result.skipped += static_cast<std::int64_t>(bitOffset / 8);
  if (field->isBitField()) {
    result.part = "." + field->getNameAsString();
    result.partBytes = (bitOffset % 8 + field->getBitWidthValue() + 7) / 8;
    result.bitField = field;
  } else if (!field->isAnonymousStructOrUnion()) {
    result.object += "." + field->getNameAsString();
    result.address.offset += std::exchange(result.skipped, 0);
  }
  return result;
}

Place FunctionRewriter::elementPlace(const ArraySubscriptExpr* node) {
  if (node->getBase()->getType()->isVectorType()) {
    Place result = place(node->getBase());
    hold(result, node->getBase(), disturbanceOf(node->getIdx()));
    result.partBytes = bytesOf(result);
    result.part = "[" + inTemporary(value(node->getIdx())).text + "]";
    result.type = node->getType();
    return result;
  }
  std::vector<Value> operands = inOrder({node->getLHS(), node->getRHS()}, rightRunsFirst(node));
  if (node->getBase() != node->getLHS()) std::swap(operands[0], operands[1]);
  const Value& base = operands[0];
  const Value& index = operands[1];
  const auto size = types_.sizeOf(node->getType());
  if (!size || base.operand.isOpaque() || index.operand.isOpaque())
    return pointee(arithmetic(BO_Add, base, index, base.type));
  const Address address = index.operand.isConstant()
                              ? Address{base.operand, static_cast<std::int64_t>(index.operand.bits * *size)}
                              : Address{out_.index(base.operand, index.operand, static_cast<std::int64_t>(*size))};
  return {.object = fmt::format("{}[{}]", base.text, index.text), .type = node->getType(), .address = address};
}

std::string FunctionRewriter::literalText(const CompoundLiteralExpr* node) {
  std::vector<Edit> edits;
  initializerEdits(node->getInitializer(), edits);
  return source_.splice(source_.spanOf(node->getSourceRange()), std::move(edits));
}

Place FunctionRewriter::literalPlace(const CompoundLiteralExpr* node) {
  const std::uint64_t offset = locals_.offsetOf(node);
  const std::string pointer = out_.temporary("&" + literalText(node));
  out_.put("{0}=__builtin_memcpy(__rL+{1},(const void*){0},sizeof*{0});", pointer, offset);
  Place result{.object = "(*" + pointer + ")",
               .type = node->getType(),
               .address = {Operand::inSlot(locals_.literalStorage()->slot), static_cast<std::int64_t>(offset)},
               .isNamed = true};
  captureStore(result);
  return result;
}

Value FunctionRewriter::addressOf(const Place& place, QualType type) {
  if (place.slotVariable != nullptr || !place.part.empty())
    throw Unsupported("it takes an address that Reel cannot follow");
  markSecrets(place);
  return {"(&" + place.object + ")", out_.resolve(bytesAt(place)), type};
}

std::uint64_t FunctionRewriter::bytesOf(const Place& place) const {
  return place.part.empty() ? types_.sizeOf(place.type).value_or(0) : place.partBytes;
}

void FunctionRewriter::markSecrets(const Place& place, bool isRead) {
  if (!unit_.secrets().exist() || place.slotVariable != nullptr || (place.type->isIncompleteType() && !place.isSecret))
    return;
  const std::string size = bytesOf(place) != 0 ? std::to_string(bytesOf(place)) : "sizeof " + place.object;
  out_.hook(unit_.secrets().markText(pointerTo(place), size, place.type, place.isSecret,
                                     isRead ? Secrets::kindOf(place.type) : format::SecretKind::Bytes, ";"));
}

Value FunctionRewriter::atomically(const Place& place, std::string_view operation, bool writes) {
  markSecrets(place);
  const std::string name = out_.newName();
  const std::uint64_t size = bytesOf(place);
  out_.runtimeCall({.before = fmt::format("__reel_atomic_begin(&{},{});", place.object, size),
                    .call = fmt::format("__auto_type {}=((void)0,{});", name, operation),
                    .after = fmt::format("__reel_atomic_end(&{},{});", place.object, writes ? size : 0)});
  return {name, {}, place.type.getAtomicUnqualifiedType()};
}

Value FunctionRewriter::load(const Place& place) {
  const QualType type = place.type.getUnqualifiedType();
  if (const Local* local = place.slotVariable) {
    const bool isInNamedRegister = local->declaration->hasAttr<AsmLabelAttr>();
    return isInNamedRegister ? inTemporary({place.object, {}, type}) : loadSlots(place);
  }
  if (type->isAtomicType()) return atomically(place, place.object, false);
  if (type->isVoidType()) return {"((void)0)", {}, type};
  out_.mayFault();
  out_.audit(place.address, "&" + place.object);
  Value result{out_.temporary(promoted(place, textOf(place))), {}, type};
  const auto shape = types_.shapeOf(type);
  if (unit_.secrets().areChecked()) {
    markSecrets(place, true);
    if (shape && place.part.empty())
      result.operand = out_.loadUnlessSecret(bytesAt(place), pointerTo(place), result.text, *shape);
    if (shape && !place.part.empty() && place.isSecret) result.operand = out_.redacted();
    return result;
  }
  if (shape && place.part.empty()) {
    result.operand = out_.load(bytesAt(place), result.text, *shape);
    return result;
  }
  if (!types_.leavesOf(place.type).empty()) return loadFields(place, result.text);
  const std::uint64_t size = bytesOf(place);
  if (mayBeDevice(place) || size == 0 || size > Emitter::kLargestInlineBlock) return result;
  out_.accessBlock(Op::LoadBlock, bytesAt(place), out_.recordBlock(pointerTo(place), size), size);
  return result;
}

Value FunctionRewriter::store(const Place& place, const Value& value, Use use) {
  const QualType type = place.type.getUnqualifiedType();
  const std::string assignment = fmt::format("({}={})", textOf(place), value.text);
  const auto shape = types_.shapeOf(type);
  if (place.slotVariable != nullptr) {
    out_.put("{};", assignment);
    assignSlots(place, value);
    return loadSlots(place);
  }
  if (type->isAtomicType()) return atomically(place, assignment, true);

  out_.mayFault();
  out_.audit(place.address, "&" + place.object);
  const bool isScalar = shape && place.part.empty();
  Value result{"", isScalar ? value.operand : Operand(), type};
  if (use == Use::Value || (isScalar && (value.operand.isOpaque() || unit_.options().audit))) {
    result.text = out_.temporary(promoted(place, assignment));
  } else {
    out_.put("{};", assignment);
  }
  if (isScalar && unit_.secrets().areChecked()) {
    markSecrets(place);
    out_.storeUnlessSecret(bytesAt(place), pointerTo(place), result.operand, result.text, *shape);
    if (place.isSecret) result.operand = out_.redacted();
  } else if (isScalar) {
    out_.audit(result.operand, result.text, *shape);
    if (result.operand.isOpaque()) result.operand = out_.record(result.text, *shape);
    out_.store(bytesAt(place), result.operand, *shape);
  } else if (!storeFields(place, value)) {
    captureStore(place);
  }
  return result;
}

// A small struct goes by way of its record, which then holds just what was read and written, even in a race.
void FunctionRewriter::copy(const Place& to, const Place& from) {
  if (to.slotVariable != nullptr || from.slotVariable != nullptr) {
    store(to, load(from), Use::Discarded);
    return;
  }
  const std::uint64_t size = bytesOf(to);
  const std::string assignment = fmt::format("{}={};", to.object, from.object);
  out_.mayFault();
  if (size == 0 || size > Emitter::kLargestInlineBlock || to.type.isVolatileQualified() ||
      unit_.secrets().areChecked()) {
    out_.put("{}", assignment);
    markSecrets(from);
    if (unit_.secrets().areChecked())
      out_.hook(fmt::format("__reel_spreads({},{},{});", pointerTo(to), pointerTo(from), size));
    captureStore(to);
    return;
  }
  const format::Slot offset = out_.recordBlock(pointerTo(from), size);
  out_.copyFromRecord(pointerTo(to), offset, size, assignment);
  out_.accessBlock(Op::LoadBlock, bytesAt(from), offset, size);
  out_.accessBlock(Op::StoreBlock, bytesAt(to), offset, size);
}

void FunctionRewriter::captureStore(const Place& place) {
  const std::uint64_t size = bytesOf(place);
  if (size == 0) return;
  markSecrets(place);
  if (mayBeDevice(place)) {
    out_.range(Op::Clobber, out_.resolve(bytesAt(place)), Operand::constant(size));
  } else if (size > Emitter::kLargestInlineBlock || unit_.secrets().areChecked()) {
    out_.runtimeCall({.after = fmt::format("__reel_writes({},{});", pointerTo(place), size)});
  } else {
    out_.accessBlock(Op::StoreBlock, bytesAt(place), out_.recordBlock(pointerTo(place), size), size);
  }
}

}  // namespace reel::instrumenter
