// A scalar is one word, and a small struct has one for each scalar in it. Words are what slots hold, and what replay
// takes from one side of a call to the other.
#include "rewrite/function_rewriter.h"

namespace reel::instrumenter {

using namespace clang;

namespace {

std::size_t wordsBefore(const std::vector<Leaf>& leaves, std::uint64_t offset) {
  return llvm::count_if(leaves, [&](const Leaf& leaf) { return leaf.offset < offset; });
}

format::Slot slotOf(const Place& place, std::size_t word) {
  return static_cast<format::Slot>(place.slotVariable->slot +
                                   wordsBefore(place.slotVariable->words, place.address.offset + place.skipped) + word);
}

Operand wordOf(const Value& value, std::size_t word) {
  if (!value.type->isRecordType()) return value.operand;
  return word < value.fields.size() ? value.fields[word] : Operand();
}

}  // namespace

Value FunctionRewriter::fromWords(std::string text, QualType type, std::vector<Operand> words) {
  if (type->isRecordType()) return {std::move(text), {}, type, std::move(words)};
  return {std::move(text), words.front(), type};
}

std::vector<Operand> FunctionRewriter::knownWords(Value& value) {
  if (types_.shapeOf(value.type)) return {(value = known(value)).operand};
  const std::vector<Leaf> leaves = types_.leavesOf(value.type);
  value.fields.resize(leaves.size());
  for (const auto& [leaf, field] : llvm::zip(leaves, value.fields)) {
    if (field.isOpaque()) field = out_.record(value.text + leaf.path, leaf.shape);
  }
  out_.fence();
  return value.fields;
}

std::vector<Operand> FunctionRewriter::fieldsOfMember(const Value& whole, const FieldDecl& field) const {
  const auto first = wordsBefore(types_.leavesOf(whole.type), ast_.getFieldOffset(&field) / 8);
  return llvm::ArrayRef(whole.fields).slice(first, types_.wordsOf(field.getType()).size());
}

Value FunctionRewriter::loadSlots(const Place& place) {
  std::vector<Operand> words(types_.wordsOf(place.type).size());
  for (std::size_t i = 0; i < words.size(); ++i) words[i] = Operand::inSlot(slotOf(place, i));
  return fromWords(place.object, place.type.getUnqualifiedType(), std::move(words));
}

void FunctionRewriter::assignSlots(const Place& place, const Value& value) {
  for (const auto& [word, leaf] : llvm::enumerate(types_.wordsOf(place.type)))
    out_.assign(slotOf(place, word), wordOf(value, word), place.object + leaf.path, leaf.shape);
}

Value FunctionRewriter::loadFields(const Place& place, const std::string& text) {
  std::vector<Operand> words;
  for (const Leaf& leaf : types_.leavesOf(place.type)) {
    const std::int64_t offset = place.address.offset + place.skipped + static_cast<std::int64_t>(leaf.offset);
    words.push_back(out_.load({place.address.base, offset}, text + leaf.path, leaf.shape));
  }
  return fromWords(text, place.type.getUnqualifiedType(), std::move(words));
}

bool FunctionRewriter::storeFields(const Place& place, const Value& value) {
  const std::vector<Leaf> leaves = types_.leavesOf(place.type);
  std::uint64_t bytes = 0;
  for (const Leaf& leaf : leaves) bytes += sizeOf(leaf.shape.scalar);
  // The compiler may put anything in padding.
  if (value.fields.empty() || bytes != types_.sizeOf(place.type) ||
      std::ranges::any_of(value.fields, &Operand::isOpaque))
    return false;
  for (const auto& [leaf, field] : llvm::zip(leaves, value.fields)) {
    out_.audit(field, value.text + leaf.path, leaf.shape);
    out_.store({place.address.base, place.address.offset + place.skipped + static_cast<std::int64_t>(leaf.offset)},
               field, leaf.shape);
  }
  return true;
}

/// Returns false where the call has no prototype, and its arguments are not what the callee takes.
bool FunctionRewriter::passArguments(Invocation& invocation) {
  const auto parameters = invocation.callee->getDefinition()->parameters();
  const auto fits = [this](const ParmVarDecl* parameter, const Value& argument) {
    return types_.wordsOf(parameter->getType()).empty() ||
           unit_.ast().typesAreCompatible(parameter->getType().getUnqualifiedType(),
                                          argument.type.getUnqualifiedType());
  };
  if (!std::ranges::equal(parameters, invocation.arguments, fits)) return false;
  std::size_t word = 0;
  for (const auto& [parameter, argument] : llvm::zip(parameters, invocation.arguments)) {
    if (types_.wordsOf(parameter->getType()).empty()) continue;
    for (const Operand operand : knownWords(argument)) out_.pass(word++, operand);
  }
  return true;
}

/// `result` is null where the function ends without one.
void FunctionRewriter::passResult(const Value* result) {
  if (!unit_.passingOf(declaration_).result) return;
  for (std::size_t word = 0, count = types_.wordsOf(declaration_.getReturnType()).size(); word < count; ++word)
    out_.pass(word, result != nullptr ? wordOf(*result, word) : out_.undefined());
}

std::string FunctionRewriter::wordsText(const std::string& text, QualType type) const {
  std::string words;
  for (const Leaf& leaf : types_.wordsOf(type)) words += "," + Emitter::wordText(text + leaf.path, leaf.shape);
  return words;
}

Value FunctionRewriter::takePassed(const std::string& text, QualType type, std::size_t& word) {
  std::vector<Operand> words(types_.wordsOf(type).size());
  for (Operand& operand : words) operand = out_.passed(word++);
  return words.empty() ? Value{text, {}, type} : fromWords(text, type, std::move(words));
}

}  // namespace reel::instrumenter
