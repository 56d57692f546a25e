#include "rewrite/cxx/hook_writer.h"
#include "rewrite/facts.h"

namespace reel::instrumenter::cxx {

using namespace clang;
using format::NoteKind;
using llvm::all_of;
using llvm::any_of;
using Kind = Callee::Kind;

namespace {

bool isCall(const Occurrence& one) { return isa<CallExpr, AtomicExpr>(one.node) && !isUnevaluated(*one.node); }

/// Whether a call of a function with hooks is among its operands, which the runtime would take for the callee.
bool mayBeMistaken(const Stmt* node, Callees& callees) {
  if (node == nullptr || isUnevaluated(*node) || isa<LambdaExpr>(node)) return false;
  const auto* call = dyn_cast<CallExpr>(node);
  const bool isNamed = call != nullptr && call->getDirectCallee() != nullptr &&
                       callees.of(*call).kind != Kind::Unknown && callees.of(*call).kind != Kind::Library &&
                       callees.nameOf(*call->getDirectCallee()) != 0 && !callees.of(*call).function->isExternC();
  return isNamed || any_of(node->children(), [&](const Stmt* child) { return mayBeMistaken(child, callees); });
}

/// A pointer as it is passed, and not as an object of its own.
bool isPassedPointer(const Occurrence& one) {
  return one.node->getType()->isPointerType() &&
         (one.node->isPRValue() || one.use == Use::Read || one.use == Use::Passed);
}

QualType referentOf(const Occurrence& one) {
  return isPassedPointer(one) ? one.node->getType()->getPointeeType() : one.node->getType();
}

bool canBeForwarded(const Occurrence& one, const ASTContext& ast) {
  const Expr& node = *one.node;
  const auto* name = dyn_cast<DeclRefExpr>(&node);
  if (node.getType()->isFunctionType() || node.hasPlaceholderType() || isa<StringLiteral>(node) ||
      (name != nullptr && name->isNonOdrUse() != NOUR_None))
    return false;
  if (node.isGLValue()) return isAddressable(node);
  return one.use == Use::Temporary || node.getType()->isPointerType() ||
         (node.getType()->isRecordType() && node.getType().isTriviallyCopyConstructibleType(ast) &&
          node.getType().isTriviallyCopyableType(ast));
}

}  // namespace

void HookWriter::call(Span span, const Occurrences& all) {
  if (llvm::none_of(all, isCall) || describe(all)) return;
  Hidden hidden;
  std::set<unsigned> names;
  std::set<std::string> notes;
  for (const Occurrence& one : all) {
    Callee callee = isCall(one) ? context_.callees.of(*one.node) : Callee();
    if (callee.name == format::kAnyName &&
        any_of(one.node->children(), [&](const Stmt* child) { return mayBeMistaken(child, context_.callees); }))
      callee.name = 0;
    names.insert(callee.name);
    if (callee.name == 0 && callee.flags != 0) hidden.add(callee.flags, callee.marker);
    if (isCall(one)) notes.insert(noteOperands(*one.node, callee));
  }
  const unsigned name = names.size() == 1 ? *names.begin() : format::kAnyName;
  std::string before = hidden.text() + (name != 0 ? fmt::format("__reel::expect({}u),", name) : "");
  if (notes.size() == 1) before += *notes.begin();
  if (!before.empty()) out_.wrap(span, Layer::Call, fmt::format("((void)({}0),", before));
  markHooked(all);
}

bool HookWriter::describe(const Occurrences& all) {
  if (!all_of(all, isCall)) return false;
  const Expr& first = *all.front().node;
  const Callee callee = context_.callees.of(first);
  const auto isSame = [&](const Occurrence& one) {
    const Callee other = context_.callees.of(*one.node);
    return other.effects == callee.effects && (other.function == callee.function || isGeneric(callee));
  };
  if (callee.kind != Kind::Described || !all_of(all, isSame)) return false;
  const std::vector<const Expr*> operands = operandsOf(first);
  if (callee.function != nullptr && returnsTwice(*callee.function)) {  // its frame must be its caller's
    if (!operands.empty()) note(operands.front(), NoteKind::Touched, "");
    markHooked(all);
    return true;
  }
  const auto* atomic = dyn_cast<AtomicExpr>(&first);
  const Expr* name = atomic != nullptr ? nullptr : cast<CallExpr>(first).getCallee()->IgnoreParenImpCasts();
  if (name != nullptr && !isa<DeclRefExpr>(name)) return false;
  const Span span = atomic != nullptr ? source_.spanOf(atomic->getBuiltinLoc()) : spanOf(name);
  const Span arguments{span.end, spanOf(&first).end};
  const std::string stand = context_.described.standInFor(callee, source_.text(span), span.begin, operands.size());
  if (stand.empty() || source_.text(arguments).find("__builtin_va_arg_pack") != std::string::npos) return false;
  out_.replace(span, stand);
  for (std::size_t i = callee.function != nullptr && !isGeneric(callee) ? callee.function->getNumParams()
                                                                        : operands.size();
       i < operands.size(); ++i) {
    const QualType type = operands[i]->getType();  // printf's %n
    if (pointsToWritable(type) && type->getPointeeType()->isIntegerType() &&
        !type->getPointeeType()->isAnyCharacterType() && !callee.effects->writes)
      note(operands[i], NoteKind::Touched, "");
  }
  markHooked(all);
  return true;
}

std::string HookWriter::noteOperands(const Expr& call, const Callee& callee) {
  std::string before;
  if (callee.kind == Kind::Compiled) noteCompiled(call, callee, before);
  if (callee.kind != Kind::External && callee.kind != Kind::Unknown && callee.kind != Kind::Described) return before;
  if ((callee.flags & format::kGoesDark) != 0) return before;
  for (const Expr* operand : operandsOf(call)) {
    const QualType type = operand->getType();
    const bool isWritableString = operand->isLValue() && !type.isConstQualified() && isStd(type, "basic_string");
    // A string is taken as a value, and so neither it nor the object round it escapes.
    if (isStd(type, "basic_string") || isStd(type, "basic_string_view")) {
      if (isWritableString) note(operand, NoteKind::String, callee.marker);
    } else if (const QualType referent = operand->isGLValue() ? type : type->getPointeeType();
               !referent.isNull() && referent.isConstQualified() && referent->isArithmeticType()) {
      continue;  // it can neither write them, nor find a pointer in them
    } else if (operand->isGLValue() || type->isRecordType() ||
               (type->isPointerType() && !type->isFunctionPointerType())) {
      before += note(operand, callee.kind == Kind::Unknown && callee.name != 0 ? NoteKind::MayKeep : NoteKind::Kept,
                     callee.marker);
    }
  }
  return before;
}

// The compiled parts of libstdc++ keep no pointers, but those of a stream's buffer and of the file system's classes.
void HookWriter::noteCompiled(const Expr& call, const Callee& callee, std::string& before) {
  const std::vector<const Expr*> operands = operandsOf(call);
  if (llvm::StringRef(callee.function->getNameAsString()).starts_with("_M_futex")) return;  // it only waits on its word
  const bool fillsBuffer =
      llvm::is_contained({"read", "readsome", "get", "getline", "sgetn"}, callee.function->getNameAsString());
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const QualType type = operands[i]->getType();
    const bool isPointer = operands[i]->isPRValue() && type->isPointerType();
    if (!isPointer && !operands[i]->isGLValue()) continue;
    const QualType referent = isPointer ? type->getPointeeType() : type;
    const CXXRecordDecl* record = referent->getAsCXXRecordDecl();
    const bool isMutable = record != nullptr && record->hasDefinition() && record->hasMutableFields();
    if (referent->isFunctionType() || (referent.isConstQualified() && !isMutable) || isOpaque(referent)) continue;
    const Expr* count = i + 1 < operands.size() ? survey_.written(operands[i + 1]) : nullptr;
    if (isStd(referent, "basic_string")) {
      before += note(operands[i], NoteKind::String, "");
    } else if (isPointer && fillsBuffer && count != nullptr && count->getType()->isIntegerType()) {
      note(operands[i], NoteKind::Buffer, "");
      out_.wrap(spanOf(count), Layer::Note, "__reel::counted((", "))");
    } else {
      const bool ownsMemory = record != nullptr &&
                              (!record->isInStdNamespace() || isa<ClassTemplateSpecializationDecl>(record)) &&
                              record->hasDefinition() && !record->isTriviallyCopyable();
      before +=
          note(operands[i],
               (isPointer && referent->isAnyCharacterType()) || ownsMemory ? NoteKind::Kept : NoteKind::Touched, "");
    }
  }
}

std::string HookWriter::note(const Expr* operand, NoteKind kind, const std::string& marker) {
  const std::string condition = marker.empty() ? "nullptr" : "&" + marker;
  const bool isConstant =
      (operand->isPRValue() && operand->getType()->isPointerType() ? operand->getType()->getPointeeType()
                                                                   : operand->getType())
          .isConstQualified();
  const auto kindText = [&](bool isWritable) {
    const NoteKind constant = kind == NoteKind::Kept      ? NoteKind::Shown
                              : kind == NoteKind::MayKeep ? NoteKind::MayShow
                                                          : kind;
    return static_cast<int>(isWritable && !isConstant ? kind : constant);
  };
  if (operand->IgnoreImpCasts()->isImplicitCXXThis())
    return fmt::format("(void)__reel::pointer<{},-1>({},this),", kindText(true), condition);
  const Expr* text = survey_.written(operand);
  const Occurrences* all = survey_.at(text);
  const ASTContext& ast = context_.unit.ast();
  if (all == nullptr ||
      !all_of(*all, [&](const Occurrence& one) { return isPassedPointer(one) || canBeForwarded(one, ast); }))
    return {};
  if (kind == NoteKind::String &&
      !all_of(*all, [](const Occurrence& one) { return isStd(one.node->getType(), "basic_string"); }))
    kind = NoteKind::MayKeep;
  // A number that is converted for a reference is not the callee's to write.
  if (all_of(*all, [](const Occurrence& one) {
        return one.node->getType()->isArithmeticType() && (one.use != Use::Other || one.node->isPRValue());
      }))
    return {};
  const bool isSized = all_of(*all, [&](const Occurrence& one) {
    return context_.unit.types().sizeOf(referentOf(one)) && !referentOf(one).isVolatileQualified();
  });
  const auto pointers = static_cast<std::size_t>(llvm::count_if(*all, isPassedPointer));
  if (pointers != 0 && pointers != all->size()) {
    if (all_of(*all, [&](const Occurrence& one) { return canBeForwarded(one, ast); }))
      out_.wrap(spanOf(text), Layer::Note, fmt::format("__reel::either<{}>({},(", kindText(false), condition), "))");
    return {};
  }
  if (any_of(*all, [](const Occurrence& one) { return referentOf(one)->isFunctionType(); })) return {};
  const bool isElement = kind == NoteKind::Buffer && pointers == 0;
  const bool isSmart = pointers == 0 && operand->isPRValue() && operand->getType()->isPointerType() &&
                       text->getType()->isRecordType() && isa<CXXOperatorCallExpr>(operand->IgnoreImpCasts()) &&
                       operand->IgnoreImpCasts() != text;
  if (isSmart) out_.wrap(spanOf(text), Layer::Arrow, "__reel::arrow((", "),0)");
  const bool knowsSize =
      isSmart ? context_.unit.types().sizeOf(operand->getType()->getPointeeType()).has_value() : isSized;
  out_.wrap(spanOf(text), Layer::Note,
            fmt::format("__reel::{}<{},{}>({},(", pointers != 0 || isSmart || isElement ? "pointer" : "object",
                        kindText(knowsSize), knowsSize ? -1 : 0, condition),
            "))");
  return {};
}

void HookWriter::assembly(const GCCAsmStmt& node) {
  for (const Expr* output : node.outputs()) {
    if (const Occurrences* all = survey_.at(survey_.written(output));
        all != nullptr && !isUnrecordedLocal(output, all->front().isFramed))
      note(output, NoteKind::Touched, "");
  }
  for (const Expr* input : node.inputs()) {
    if (writesMemory(node) && input->isPRValue() && pointsToWritable(input->getType()) &&
        !input->isEvaluatable(context_.unit.ast()))
      note(input, NoteKind::Kept, "");
  }
}

}  // namespace reel::instrumenter::cxx
