#include "rewrite/locals.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/Expr.h>
#include <llvm/ADT/STLExtras.h>

#include "reel/format/records.h"
#include "rewrite/unsupported.h"

namespace reel::instrumenter {

using namespace clang;
using format::kNoVariable;
using format::Storage;

namespace {

/// A range designator makes one expression the child of an initialiser list many times.
template <class Visit>
void forEachChild(const Stmt* statement, Visit visit) {
  const Stmt* previous = nullptr;
  for (const Stmt* child : statement->children()) {
    if (child != nullptr && child != previous) visit(previous = child);
  }
}

}  // namespace

std::vector<std::string> variableArraysOf(const VarDecl& variable) {
  std::vector<std::string> arrays;
  std::string text = variable.getNameAsString();
  for (QualType type = variable.getType(); type->isVariablyModifiedType(); text.insert(0, "*")) {
    if (type->isVariableArrayType()) arrays.push_back(text);
    if (const ArrayType* array = type->getAsArrayTypeUnsafe()) {
      type = array->getElementType();
    } else if (type->isPointerType()) {
      type = type->getPointeeType();
    } else {
      break;
    }
  }
  return arrays;
}

Locals::Locals(const FunctionDecl& function, const TypeTable& types) : types_(types), ast_(function.getASTContext()) {
  survey(function.getBody());
  for (const ParmVarDecl* parameter : function.parameters()) declare(parameter);
  for (const auto& [isNeeded, storage] :
       {std::pair{literalBytes_ != 0, &literalStorage_}, {usesAlloca_, &allocaStorage_}}) {
    if (!isNeeded) continue;
    declare(nullptr);
    *storage = scope_;
  }
  functionScope_ = scope_;
  walk(function.getBody());
  placeValues();
  findBypassed();
}

void Locals::survey(const Stmt* statement) {
  const auto addTarget = [this](const LabelDecl* label) {
    if (!llvm::is_contained(dispatchTargets_, label)) dispatchTargets_.push_back(label);
  };
  if (const auto* unary = dyn_cast<UnaryOperator>(statement)) {
    const auto op = unary->getOpcode();
    if (op == UO_AddrOf || op == UO_Real || op == UO_Imag) addressTaken_.insert(variableHolding(unary->getSubExpr()));
  } else if (const auto* call = dyn_cast<CallExpr>(statement); call != nullptr && call->getDirectCallee() != nullptr) {
    callsSetjmp_ = callsSetjmp_ || returnsTwice(*call->getDirectCallee());
    usesAlloca_ = usesAlloca_ || isAlloca(*call->getDirectCallee());
  } else if (const auto* label = dyn_cast<AddrLabelExpr>(statement)) {
    addTarget(label->getLabel());
  } else if (const auto* assembly = dyn_cast<GCCAsmStmt>(statement)) {
    for (const AddrLabelExpr* target : assembly->labels()) addTarget(target->getLabel());
    for (const Stmt* operand : const_cast<GCCAsmStmt*>(assembly)->children()) {
      const ValueDecl* variable = variableHolding(llvm::cast<Expr>(operand));
      if (variable != nullptr && variable->getType()->isRecordType()) addressTaken_.insert(variable);
    }
  } else if (const auto* cast = dyn_cast<ImplicitCastExpr>(statement);
             cast != nullptr && cast->getCastKind() == CK_LValueToRValue) {
    if (const auto* onlyRead = dyn_cast<CompoundLiteralExpr>(cast->getSubExpr()->IgnoreParens())) {
      survey(onlyRead->getInitializer());
      return;
    }
  } else if (const auto* literal = dyn_cast<CompoundLiteralExpr>(statement);
             literal != nullptr && literal->getLParenLoc().isValid()) {
    const std::uint64_t alignment = ast_.getTypeAlignInChars(literal->getType()).getQuantity();
    literalAlignment_ = std::max(literalAlignment_, alignment);
    literalOffsets_[literal] = literalBytes_ = llvm::alignTo(literalBytes_, alignment);
    literalBytes_ += std::max<std::uint64_t>(types_.sizeOf(literal->getType()).value_or(0), 1);
  }
  forEachChild(statement, [this](const Stmt* child) { survey(child); });
}

void Locals::walk(const Stmt* statement) {
  if (const auto* declarations = dyn_cast<DeclStmt>(statement)) {
    for (Decl* declaration : declarations->decls()) {
      DeclStmt alone(DeclGroupRef(declaration), {}, {});  // its children are the array lengths and the initialiser
      const auto* variable = dyn_cast<VarDecl>(declaration);
      const Stmt* initializer = variable != nullptr ? variable->getInit() : nullptr;
      forEachChild(&alone, [&](const Stmt* child) {
        if (child != initializer) walk(child);
      });
      if (variable != nullptr) declare(variable);
      if (initializer != nullptr) walk(initializer);
    }
    return;
  }
  if (const auto* label = dyn_cast<LabelStmt>(statement)) labelScopes_[label->getDecl()] = scope_;
  if (isa<SwitchCase>(statement)) caseScopes_[statement] = scope_;
  if (isa<GotoStmt, IndirectGotoStmt, SwitchStmt, GCCAsmStmt>(statement)) jumps_.push_back({statement, scope_});
  const Scope outer = scope_;
  forEachChild(statement, [this](const Stmt* child) { walk(child); });
  if (isa<CompoundStmt, ForStmt>(statement)) scope_ = outer;
}

Storage Locals::storageOf(const VarDecl& variable) const {
  if (!variable.hasLocalStorage()) return Storage::Global;
  const bool fits = types_.shapeOf(variable.getType()).has_value();
  if (variable.hasAttr<AsmLabelAttr>()) {
    if (!fits) throw Unsupported("it keeps a wide variable in a named register");
    return Storage::Slot;
  }
  // After longjmp, only a variable in memory is sure to have the value that was last recorded.
  const bool isDerivable = !types_.wordsOf(variable.getType()).empty() && !callsSetjmp_ &&
                           !variable.getType().isVolatileQualified() && !addressTaken_.contains(&variable) &&
                           !variable.hasAttr<CleanupAttr>() && !types_.secrets().isSecret(&variable);
  return !isDerivable ? Storage::Object : fits ? Storage::Slot : Storage::Fields;
}

void Locals::declare(const VarDecl* variable) {
  Local local{.declaration = variable,
              .index = static_cast<Scope>(locals_.size()),
              .outer = scope_,
              .storage = variable != nullptr ? storageOf(*variable) : Storage::Object};
  if (scope_ != kNoVariable) {
    local.objects = at(scope_).objects;
    local.values = at(scope_).values;
  }
  if (local.storage == Storage::Object) local.slot = static_cast<format::Slot>(2 * local.objects++);
  if (local.isInSlots()) {
    local.words = types_.wordsOf(variable->getType());
    local.slot = static_cast<format::Slot>(std::exchange(local.values, local.values + local.words.size()));
  }
  if (variable != nullptr) {
    for (std::size_t n = variableArraysOf(*variable).size(); n > 0; --n) {
      local.lengthSlots.push_back(static_cast<format::Slot>(local.values++));
    }
    indices_[variable] = local.index;
  }
  if ((2 * local.objects + local.values) >> format::kSlotCountBits != 0) {
    throw Unsupported("it has over 4,000 variables in one scope");
  }
  scope_ = local.index;
  locals_.push_back(std::move(local));
}

// Objects come first in the frame, so values can be placed only when the most objects in any scope is known.
void Locals::placeValues() {
  unsigned objects = 0;
  unsigned values = 0;
  for (const Local& local : locals_) {
    objects = std::max(objects, local.objects);
    values = std::max(values, local.values);
  }
  const auto shift = [&](format::Slot& slot) { slot = static_cast<format::Slot>(slot + 2 * objects); };
  for (Local& local : locals_) {
    if (local.isInSlots()) shift(local.slot);
    llvm::for_each(local.lengthSlots, shift);
  }
  slotCount_ = static_cast<format::Slot>(2 * objects + values);
}

std::vector<Scope> Locals::targetsOf(const Stmt* jump) const {
  std::vector<Scope> targets;
  if (const auto* direct = dyn_cast<GotoStmt>(jump)) {
    targets.push_back(scopeOf(direct->getLabel()));
  } else if (const auto* choice = dyn_cast<SwitchStmt>(jump)) {
    for (const SwitchCase* next = choice->getSwitchCaseList(); next != nullptr; next = next->getNextSwitchCase()) {
      targets.push_back(caseScopes_.lookup(next));
    }
  } else if (const auto* assembly = dyn_cast<GCCAsmStmt>(jump)) {
    for (const AddrLabelExpr* label : assembly->labels()) targets.push_back(scopeOf(label->getLabel()));
  } else {
    for (const LabelDecl* label : dispatchTargets_) targets.push_back(scopeOf(label));
  }
  llvm::sort(targets);
  targets.erase(llvm::unique(targets), targets.end());
  return targets;
}

void Locals::findBypassed() {
  for (const Jump& jump : jumps_) {
    std::vector<Scope>& bypassed = bypassed_[jump.statement];
    for (const Scope target : targetsOf(jump.statement)) {
      for (const Local* entered : onlyIn(target, jump.scope)) {
        if (entered->storage == Storage::Global || llvm::is_contained(bypassed, entered->index)) continue;
        if (entered->declaration->hasAttr<CleanupAttr>()) throw Unsupported("it jumps past a variable with a cleanup");
        // Its slot is reset before the jump, when it is not yet known whether the slot's present owner lives on.
        const bool sharesSlot = llvm::any_of(onlyIn(jump.scope, target), [&](const Local* left) {
          return left->slot < entered->endSlot() && entered->slot < left->endSlot();
        });
        if (sharesSlot && !isa<GotoStmt>(jump.statement))
          throw Unsupported("a computed goto leaves one block's variables for another's");
        locals_[entered->index].isBypassed = true;
        bypassed.push_back(entered->index);
      }
    }
  }
}

const Local* Locals::find(const Decl* declaration) const {
  const auto found = indices_.find(declaration);
  return found == indices_.end() ? nullptr : &locals_[found->second];
}

Scope Locals::commonScope(Scope a, Scope b) const {
  while (a != b) {
    Scope& later = a > b ? a : b;
    later = at(later).outer;
  }
  return a;
}

std::vector<const Local*> Locals::onlyIn(Scope inner, Scope other) const {
  std::vector<const Local*> variables;
  for (const Scope common = commonScope(inner, other); inner != common; inner = at(inner).outer)
    variables.push_back(&at(inner));
  return variables;
}

std::vector<const Local*> Locals::bypassedBy(const Stmt* jump) const {
  std::vector<const Local*> variables;
  for (const Scope index : bypassed_.lookup(jump)) variables.push_back(&at(index));
  return variables;
}

}  // namespace reel::instrumenter
