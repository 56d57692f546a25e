#include <clang/AST/Attr.h>
#include <fmt/ranges.h>

#include "rewrite/cxx/hook_writer.h"
#include "rewrite/facts.h"

namespace reel::instrumenter::cxx {

using namespace clang;
using format::kNoSlot;
using format::NoteKind;
using llvm::all_of;
using llvm::any_of;
using Kind = Callee::Kind;

namespace {

/// Has the runtime record an object once the statement has gone on. It ends with "))".
const std::string kTouched = fmt::format("__reel::object<{},-1>(nullptr,(", static_cast<int>(NoteKind::Touched));

/// The left side of an assignment, or the operand of an increment. Null for anything else.
const Expr* targetOf(const Expr* node) {
  if (const auto* op = dyn_cast<BinaryOperator>(node)) return op->getLHS()->IgnoreParens();
  if (const auto* op = dyn_cast<UnaryOperator>(node)) return op->getSubExpr()->IgnoreParens();
  return isa<CallExpr>(node) && !operandsOf(*node).empty() ? operandsOf(*node).front() : nullptr;
}

bool isPostfix(const Expr* node) { return isa<UnaryOperator>(node) && cast<UnaryOperator>(node)->isPostfix(); }

/// The variable that the lvalue is a part of, if it is reached through no pointer or reference.
const VarDecl* rootOf(const Expr* node) {
  node = node->IgnoreParenImpCasts();
  if (const auto* member = dyn_cast<MemberExpr>(node)) {
    return member->isArrow() || !isa<FieldDecl>(member->getMemberDecl()) ||
                   member->getMemberDecl()->getType()->isReferenceType()
               ? nullptr
               : rootOf(member->getBase());
  }
  if (const auto* element = dyn_cast<ArraySubscriptExpr>(node)) {
    const Expr* base = element->getBase()->IgnoreParenImpCasts();
    return base->getType()->isPointerType() ? nullptr : rootOf(base);
  }
  const auto* name = dyn_cast<DeclRefExpr>(node);
  const auto* variable =
      name != nullptr && !name->refersToEnclosingVariableOrCapture() ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
  return variable != nullptr && !variable->getType()->isReferenceType() ? variable : nullptr;
}

bool isPartOfConstant(const Expr* node) {
  node = node->IgnoreParenImpCasts();
  if (const auto* name = dyn_cast<DeclRefExpr>(node)) return name->isNonOdrUse() != NOUR_None;
  if (const auto* member = dyn_cast<MemberExpr>(node))
    return member->isNonOdrUse() != NOUR_None || (!member->isArrow() && isPartOfConstant(member->getBase()));
  return isa<ArraySubscriptExpr>(node) && isPartOfConstant(cast<ArraySubscriptExpr>(node)->getBase());
}

/// Whether the value of anything but a local goes into it.
bool readsMemory(const Stmt* node) {
  const auto* read = dyn_cast<ImplicitCastExpr>(node);
  const VarDecl* root =
      read != nullptr && isa<DeclRefExpr>(read->getSubExpr()->IgnoreParens()) ? rootOf(read) : nullptr;
  if (read != nullptr && read->getCastKind() == CK_LValueToRValue) return root == nullptr || !root->hasLocalStorage();
  return any_of(node->children(), [](const Stmt* child) { return child != nullptr && readsMemory(child); });
}

/// A second access to a device register would change the program.
bool mayBeDevice(const Expr* target) { return target->getType().isVolatileQualified() && rootOf(target) == nullptr; }

/// The lvalue whose memory holds a part that has no address, with `isArrow` if it is a pointer to that.
const Expr* holderOf(const Expr* part, bool& isArrow) {
  isArrow = false;
  while (!isAddressable(*part) ||
         (isa<MemberExpr>(part) && cast<MemberExpr>(part)->getMemberDecl()->getDeclName().isEmpty())) {
    if (const auto* member = dyn_cast<MemberExpr>(part)) {
      isArrow = member->isArrow();
      part = member->getBase()->IgnoreParenImpCasts();
      if (isArrow) break;
    } else if (const auto* element = dyn_cast<ArraySubscriptExpr>(part)) {
      part = element->getBase()->IgnoreParens();
    } else if (const auto* op = dyn_cast<UnaryOperator>(part)) {
      part = op->getSubExpr()->IgnoreParens();
    } else {
      return nullptr;
    }
  }
  return part;
}

}  // namespace

bool isAddressable(const Expr& node) {
  if (node.getObjectKind() != OK_Ordinary || node.getType().hasAddressSpace() ||
      node.getType()->isVariablyModifiedType())
    return false;
  const Expr* inner = node.IgnoreParens();
  if (const auto* op = dyn_cast<UnaryOperator>(inner);
      op != nullptr && (op->getOpcode() == UO_Real || op->getOpcode() == UO_Imag))
    return false;
  if (isStore(*inner) && !isa<CallExpr>(inner)) return isAddressable(*targetOf(inner));
  if (const auto* name = dyn_cast<DeclRefExpr>(inner))
    return !name->getDecl()->hasAttr<AsmLabelAttr>() || !isa<VarDecl>(name->getDecl()) ||
           cast<VarDecl>(name->getDecl())->getStorageClass() != SC_Register;
  const auto* member = dyn_cast<MemberExpr>(inner);
  const auto* field = member != nullptr ? dyn_cast<FieldDecl>(member->getMemberDecl()) : nullptr;
  return field == nullptr || !(field->hasAttr<PackedAttr>() || field->getParent()->hasAttr<PackedAttr>());
}

llvm::DenseSet<const Expr*> HookWriter::run() {
  hooked_.insert(survey_.needNoHook.begin(), survey_.needNoHook.end());
  for (const auto& [key, all] : survey_.expressions) {
    const Span span{key.first, key.second};
    call(span, all);
    store(span, all);
    creation(span, all);
    unfinishedObject(span, all);
    if (context_.unit.secrets().exist()) secret(span, all);
    if (!all.front().isFramed) continue;
    read(span, all);
    temporary(span, all);
    threadLocal(span, all);
  }
  for (const CXXConstructExpr* construction : survey_.constructions)
    noteOperands(*construction, context_.callees.of(*construction));
  for (const GCCAsmStmt* node : survey_.assemblies) assembly(*node);
  foldedStores();
  return std::move(hooked_);
}

void HookWriter::markHooked(const Occurrences& all) {
  for (const Occurrence& one : all) hooked_.insert(one.node);
}

format::Slot HookWriter::slotAt(const Expr* node) const {
  const auto* name = dyn_cast_or_null<DeclRefExpr>(node);
  return name != nullptr && slotOf_ && !name->refersToEnclosingVariableOrCapture() ? slotOf_(name->getDecl()) : kNoSlot;
}

bool HookWriter::isUnrecordedLocal(const Expr* node, bool isFramed) const {
  const VarDecl* root = isFramed ? nullptr : rootOf(node);
  return root != nullptr && root->hasLocalStorage() && !root->isInitCapture();
}

void HookWriter::read(Span span, const Occurrences& all) {
  const ASTContext& ast = context_.unit.ast();
  const auto isPlainRead = [&](const Occurrence& one) {
    const Expr* node = one.node;
    if ((one.use != Use::Read && one.use != Use::Passed) || one.isDisturbed || !node->isLValue() ||
        !isAddressable(*node))
      return false;
    if (!context_.unit.types().shapeOf(node->getType()) || isStore(*node) ||
        isa<AbstractConditionalOperator, CompoundLiteralExpr>(node) || slotAt(node) != kNoSlot)
      return false;
    // A constant must stay one, and may have no address at all.
    Expr::EvalResult value;
    return !isPartOfConstant(node) &&
           (!node->getType().isConstQualified() || !node->EvaluateAsRValue(value, ast, true));
  };
  if (!all_of(all, isPlainRead)) return;
  const bool isPassed = any_of(all, [](const Occurrence& one) { return one.use == Use::Passed; });
  const bool isOperand = any_of(all, [](const Occurrence& one) { return one.isOperand; });
  out_.wrap(span, Layer::Use, fmt::format("__reel::{}<{}>(__rf,(", isPassed ? "pass" : "read", isOperand), "))");
}

void HookWriter::temporary(Span span, const Occurrences& all) {
  const auto fits = [](const Occurrence& one) {
    const QualType type = one.node->getType();
    return one.use == Use::Temporary && one.node->isPRValue() && !type->isArrayType() &&
           !isa<GNUNullExpr, CoroutineSuspendExpr>(one.node) && !isStd(type, "initializer_list");
  };
  if (!all_of(all, fits) || llvm::none_of(all, [](const Occurrence& one) { return one.isSeen; })) return;
  const bool isString = all_of(all, [](const Occurrence& one) { return isStd(one.node->getType(), "basic_string"); });
  out_.wrap(span, Layer::Use, isString ? "__reel::madeString((" : "__reel::made((", "))");
  for (const Occurrence& one : all) hooked_.insert(one.temporary);
}

// gcc finds the left side before it calls the right, even in C++17, unless a hook puts a call into the left side too.
bool HookWriter::isPlacedBeforeCall(const Expr& store) const {
  const ASTContext& ast = context_.unit.ast();
  const auto* assignment = dyn_cast<BinaryOperator>(&store);
  if (assignment == nullptr || assignment->getOpcode() != BO_Assign ||
      context_.unit.options().compiler != Compiler::Gcc || !ast.getLangOpts().CPlusPlus17)
    return false;
  const auto* call = dyn_cast<CallExpr>(assignment->getRHS()->IgnoreParenCasts());
  const Kind kind = call != nullptr ? context_.callees.of(*call).kind : Kind::Library;
  return kind != Kind::Library && kind != Kind::Math && readsMemory(assignment->getLHS()) &&
         !assignment->getLHS()->HasSideEffects(ast) &&
         llvm::none_of(call->arguments(), [&](const Expr* argument) { return argument->HasSideEffects(ast); });
}

void HookWriter::store(Span span, const Occurrences& all) {
  const auto first = llvm::find_if(all, [](const Occurrence& one) { return isStore(*one.node); });
  if (first == all.end() || !all_of(all, [](const Occurrence& one) { return targetOf(one.node) != nullptr; })) return;
  const auto allStores = [&](auto test) {
    return all_of(all, [&](const Occurrence& one) { return !isStore(*one.node) || test(targetOf(one.node)); });
  };
  const auto markStores = [&] {
    for (const Occurrence& one : all) {
      if (!isa<CallExpr>(one.node)) hooked_.insert(one.node);
    }
  };
  const Expr* target = targetOf(first->node);
  const bool isBuiltIn = all_of(all, [](const Occurrence& one) { return !isa<CallExpr>(one.node); });
  if (allStores([&](const Expr* node) { return isUnrecordedLocal(node, first->isFramed); })) return markStores();

  if (const format::Slot slot = first->isFramed ? slotAt(target) : kNoSlot; slot != kNoSlot) {
    const std::string helper = isPostfix(first->node) ? "count" : "set";
    out_.wrap(isPostfix(first->node) ? spanOf(target) : span, Layer::Store,
              fmt::format("__reel::{}(__rf,{},", helper, slot));
  } else if (!allStores([](const Expr* node) { return isAddressable(*node); })) {
    if (!storePart(all)) return;
  } else if (!allStores([](const Expr* node) { return !mayBeDevice(node); })) {
    if (!isBuiltIn) return;
    out_.wrap(spanOf(target), Layer::Counter, "__reel::device(");
  } else if (all_of(all, [this](const Occurrence& one) { return isPlacedBeforeCall(*one.node); })) {
    out_.wrap(span, Layer::Store, fmt::format("((void){}{})),", kTouched, source_.text(spanOf(target))));
  } else if (isPostfix(first->node)) {
    out_.wrap(spanOf(target), Layer::Counter, isBuiltIn ? "__reel::count(nullptr,0,(" : "__reel::countEither((", "))");
  } else if (all_of(all, [&](const Occurrence& one) {
               return one.node->isGLValue() && context_.unit.types().sizeOf(one.node->getType());
             })) {
    out_.wrap(span, Layer::Store, isBuiltIn ? "__reel::store(" : "__reel::made(");
    // For the result of an assignment, gcc evaluates its left side again, unless that has a call in it.
    const bool isGcc = context_.unit.options().compiler == Compiler::Gcc;
    const auto isLvalue = [](const Occurrence& one) {
      return targetOf(one.node)->isLValue() && isAddressable(*targetOf(one.node));
    };
    const Expr* left = survey_.written(target);
    if (isGcc && left != nullptr && !allStores(std::not_fn(readsMemory)) && all_of(all, isLvalue))
      out_.wrap(spanOf(left), Layer::Counter, "__reel::once(");
  } else if (const Expr* left = survey_.written(target); left != nullptr && !isa<CXXMemberCallExpr>(first->node)) {
    out_.wrap(spanOf(left), Layer::Counter, kTouched, "))");
  } else {
    return;
  }
  markStores();
}

// As in `(total += ... += values)`, where only the operands have a place for a hook.
void HookWriter::foldedStores() {
  std::set<Survey::Key> wrapped;
  for (const BinaryOperator* node : survey_.foldedStores) {
    const Expr* target = node;
    while (llvm::is_contained(survey_.foldedStores, target)) target = targetOf(target);
    const Occurrences* all = survey_.at(target);
    if (all == nullptr || !all_of(*all, [](const Occurrence& one) {
          return one.node->isLValue() && isAddressable(*one.node) && !mayBeDevice(one.node);
        }))
      continue;
    hooked_.insert(node);
    if (const Span span = spanOf(target); wrapped.emplace(span.begin, span.end).second)
      out_.wrap(span, Layer::Counter, kTouched, "))");
  }
}

// The runtime records the object round the part, once the statement has gone on.
bool HookWriter::storePart(const Occurrences& all) {
  const ASTContext& ast = context_.unit.ast();
  std::set<std::tuple<std::int64_t, std::int64_t, bool, bool, Survey::Key>> forms;
  bool isSmart = false;
  for (const Occurrence& one : all) {
    const Expr* part = survey_.written(targetOf(one.node));
    bool isArrow = false;
    const Expr* holder = part != nullptr && !mayBeDevice(part) ? holderOf(part, isArrow) : nullptr;
    if (holder == nullptr) return false;
    std::pair<std::int64_t, std::int64_t> bytes{-1, 0};
    const auto* member = dyn_cast<MemberExpr>(part);
    const auto* field = member != nullptr ? dyn_cast<FieldDecl>(member->getMemberDecl()) : nullptr;
    const QualType whole = isArrow ? holder->getType()->getPointeeType() : holder->getType();
    if (field != nullptr && whole->getAsRecordDecl() == field->getParent()) {
      const std::uint64_t bit = ast.getFieldOffset(field);
      bytes = {
          (bit % 8 + (field->isBitField() ? field->getBitWidthValue() : ast.getTypeSize(field->getType())) + 7) / 8,
          bit / 8};
    }
    const bool isThis = holder->isImplicitCXXThis();
    const Expr* text = isThis ? one.node : survey_.written(holder);
    if (text == nullptr) return false;
    isSmart = isSmart || (isArrow && !isThis && text->getType()->isRecordType());
    forms.emplace(bytes.first, bytes.second, isArrow, isThis, Survey::Key{spanOf(text).begin, spanOf(text).end});
  }
  auto [size, offset, isArrow, isThis, key] = *forms.begin();
  if (!all_of(forms, [&, key = key](const auto& form) { return std::get<Survey::Key>(form) == key; })) return false;
  if (forms.size() > 1) size = -1, offset = 0;
  const std::string helper = fmt::format("__reel::{}<{},{},{}>(nullptr,", isArrow ? "pointer" : "object",
                                         static_cast<int>(NoteKind::Touched), size, offset);
  const Span span{key.first, key.second};
  if (isThis) {
    out_.wrap(span, Layer::Store, "((void)" + helper + "this),");
    return true;
  }
  out_.wrap(span, Layer::Note, helper + "(", "))");
  if (isSmart) out_.wrap(span, Layer::Arrow, "__reel::arrow((", "),0)");
  return true;
}

void HookWriter::creation(Span span, const Occurrences& all) {
  const auto* first = dyn_cast<CXXNewExpr>(all.front().node);
  const auto initialises = [](const Occurrence& one) {
    const Expr* initializer = cast<CXXNewExpr>(one.node)->getInitializer();
    return initializer != nullptr && !leavesUninitialised(*initializer);
  };
  if (first == nullptr || !all_of(all, [](const Occurrence& one) { return isa<CXXNewExpr>(one.node); }) ||
      llvm::none_of(all, initialises))
    return;
  if (llvm::none_of(all, [](const Occurrence& one) { return cast<CXXNewExpr>(one.node)->isArray(); })) {
    markParts(span, all);
    return out_.wrap(span, Layer::Store, "__reel::madeNew(");
  }
  const Expr* length = first->getArraySize().value_or(nullptr);
  const Expr* text = length != nullptr ? survey_.written(length) : nullptr;
  const bool isInside = text != nullptr && spanOf(text).begin > span.begin && spanOf(text).end < span.end;
  if (isInside && all_of(*survey_.at(text), [](const Occurrence& one) {
        return one.node->getType()->isIntegralOrUnscopedEnumerationType();
      })) {
    out_.wrap(span, Layer::Store, "__reel::madeArray(");
    out_.wrap(spanOf(text), Layer::Note, "__reel::counted((", "))");
    return;
  }
  std::uint64_t least = UINT64_MAX;
  for (const Occurrence& one : all) {
    const auto* node = cast<CXXNewExpr>(one.node);
    const auto* list = dyn_cast_or_null<InitListExpr>(node->getInitializer());
    const auto count = node->isArray() && node->getArraySize()
                           ? (*node->getArraySize())->getIntegerConstantExpr(context_.unit.ast())
                           : std::nullopt;
    least = std::min<std::uint64_t>(least, count                                ? count->getZExtValue()
                                           : list != nullptr && node->isArray() ? list->getNumInits()
                                                                                : 1);
  }
  out_.wrap(span, Layer::Store, fmt::format("__reel::madeArray({},", least));
}

// Project code that an initialiser calls may look at the members that are initialised already.
void HookWriter::unfinishedObject(Span span, const Occurrences& all) {
  if (!all.front().isInInitializer || !source_.isProjectCode(all.front().node->getBeginLoc())) return;
  const auto isWholeThis = [](const Expr* node) {
    return isa<CXXThisExpr>(node->IgnoreImpCasts()) &&
           node->IgnoreImpCasts()->getType()->getPointeeCXXRecordDecl()->getNumVBases() == 0;
  };
  const auto isOwnMethod = [&](const Occurrence& one) {
    return isa<CXXMemberCallExpr>(one.node) && !operandsOf(*one.node).empty() &&
           isWholeThis(operandsOf(*one.node).front());
  };
  const auto isOwnMember = [&](const Occurrence& one) {
    const auto* member = dyn_cast<MemberExpr>(one.node);
    return member != nullptr && member->isImplicitAccess() && one.use == Use::Other && member->isLValue() &&
           isAddressable(*member) && isa<FieldDecl>(member->getMemberDecl()) &&
           !member->getMemberDecl()->getType()->isReferenceType();
  };
  if (all_of(all, [&](const Occurrence& one) { return isWholeThis(one.node) || isOwnMethod(one); })) {
    out_.wrap(span, Layer::Use, "((void)__reel::madeNew(this),");
  } else if (all_of(all, isOwnMember)) {
    out_.wrap(span, Layer::Use, "__reel::made(");
  }
}

void HookWriter::secret(Span span, const Occurrences& all) {
  const Secrets& secrets = context_.unit.secrets();
  const auto named = llvm::find_if(all, [&](const Occurrence& one) { return secrets.isSecret(*one.node); });
  const auto fits = [&](const Occurrence& one) {
    const auto* name = dyn_cast<DeclRefExpr>(one.node);
    // A variable is marked as it is born, and one that is returned must stay a name to be moved.
    const bool isReturned = name != nullptr && name->getDecl()->getLocation().isValid() &&
                            survey_.returned.contains(source_.offsetOf(name->getDecl()->getLocation()));
    return one.node->isLValue() && isAddressable(*one.node) && !isPartOfConstant(one.node) && !isReturned &&
           !isStore(*one.node) && context_.unit.types().sizeOf(one.node->getType());
  };
  if (named == all.end() || !all_of(all, fits)) return;
  const QualType type = named->node->getType();
  const bool isDeep = all_of(all, [&](const Occurrence& one) {
    return Secrets::kindOf(one.node->getType()) == Secrets::kindOf(type) &&
           (!type->isPointerType() || one.use == Use::Read || one.use == Use::Passed);
  });
  out_.wrap(
      span, Layer::Secret,
      fmt::format("__reel::secret<{}>((", static_cast<int>(isDeep ? Secrets::kindOf(type) : format::SecretKind::Bytes)),
      "))");
}

/// Without this, all of an object that has secrets would be hidden as it is made.
void HookWriter::markParts(Span span, const Occurrences& all) {
  std::set<std::string> wraps;
  for (const Occurrence& one : all) {
    const QualType type = cast<CXXNewExpr>(one.node)->getAllocatedType();
    for (const Secrets::Part& part : context_.unit.secrets().partsOf(type))
      wraps.insert(fmt::format("__reel::part<{},{},{}>(", context_.unit.types().sizeOf(type).value_or(0), part.offset,
                               part.size));
  }
  if (!wraps.empty())
    out_.wrap(span, Layer::Secret, fmt::to_string(fmt::join(wraps, "")), std::string(wraps.size(), ')'));
}

void HookWriter::threadLocal(Span span, const Occurrences& all) {
  const auto* name = dyn_cast<DeclRefExpr>(all.front().node);
  const auto* variable = name != nullptr ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
  if (variable == nullptr || variable->getTLSKind() == VarDecl::TLS_None || !variable->isFileVarDecl() ||
      variable->getType()->isReferenceType() || !source_.isProjectCode(variable->getLocation()) ||
      !context_.unit.types().sizeOf(variable->getType()) || !all_of(all, [&](const Occurrence& one) {
        return isa<DeclRefExpr>(one.node) && cast<DeclRefExpr>(one.node)->getDecl() == variable;
      })) {
    return;
  }
  const std::string announcement = context_.unit.announceText(*variable, source_.text(span));
  out_.wrap(span, Layer::Call, fmt::format("((void)(__rf&&{}),", announcement));
  // Its first use must still be the one that initialises it.
  const VarDecl* definition = variable->getDefinition();
  if (definition != nullptr && !name->hasQualifier() && definition->getDeclContext()->isTranslationUnit() &&
      !definition->needsDestruction(context_.unit.ast()) &&
      (!definition->hasInit() || definition->hasConstantInitialization())) {
    threadLocals.insert(context_.unit.announceText(*variable, "::" + variable->getNameAsString()));
  }
}

}  // namespace reel::instrumenter::cxx
