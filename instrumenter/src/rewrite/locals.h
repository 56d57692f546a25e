#pragma once

#include <clang/AST/Decl.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>

#include <cstdint>
#include <vector>

#include "reel/format/module_table.h"
#include "rewrite/facts.h"
#include "rewrite/type_table.h"

namespace clang {
class CompoundLiteralExpr;
class SwitchStmt;
}  // namespace clang

namespace reel::instrumenter {

/// A scope is named by its innermost variable, from which `outer` leads to all others in it.
using Scope = std::int32_t;

struct Local {
  const clang::VarDecl* declaration = nullptr;  // null for the storage of compound literals and alloca
  Scope index = format::kNoVariable;
  Scope outer = format::kNoVariable;
  format::Storage storage = format::Storage::Slot;
  format::Slot slot = format::kNoSlot;
  std::vector<format::Slot> lengthSlots;
  unsigned objects = 0;  // in its scope, itself included
  unsigned values = 0;
  bool isBypassed = false;  // a jump can enter its scope past its declaration
  std::vector<Leaf> words;  // what its slots hold

  [[nodiscard]] bool isInSlots() const {
    return storage == format::Storage::Slot || storage == format::Storage::Fields;
  }
  [[nodiscard]] format::Slot endSlot() const {
    return static_cast<format::Slot>(slot + std::max<std::size_t>(words.size(), 1));
  }
};

/// One look over a function before it is rewritten: its scopes, which variables replay can derive, and their slots.
class Locals {
 public:
  Locals(const clang::FunctionDecl& function, const TypeTable& types);

  [[nodiscard]] const std::vector<Local>& all() const { return locals_; }
  [[nodiscard]] const Local& at(Scope index) const { return locals_[index]; }
  [[nodiscard]] const Local* find(const clang::Decl* declaration) const;
  [[nodiscard]] format::Slot slotCount() const { return slotCount_; }
  /// Parameters and hidden storage.
  [[nodiscard]] Scope functionScope() const { return functionScope_; }

  [[nodiscard]] Scope scopeOf(const clang::LabelDecl* label) const { return labelScopes_.lookup(label); }
  [[nodiscard]] Scope commonScope(Scope a, Scope b) const;
  /// The variables in scope at `inner` and not at `other`, innermost first.
  [[nodiscard]] std::vector<const Local*> onlyIn(Scope inner, Scope other) const;
  /// The variables that a switch or computed goto may bring into scope.
  [[nodiscard]] std::vector<const Local*> bypassedBy(const clang::Stmt* jump) const;
  /// The labels that computed gotos and asm gotos can reach.
  [[nodiscard]] const std::vector<const clang::LabelDecl*>& dispatchTargets() const { return dispatchTargets_; }

  /// Compound literals must outlive the statement expressions of hooks, so they are kept in one block per call.
  [[nodiscard]] const Local* literalStorage() const { return literalBytes_ == 0 ? nullptr : &locals_[literalStorage_]; }
  [[nodiscard]] std::uint64_t literalBytes() const { return literalBytes_; }
  [[nodiscard]] std::uint64_t literalAlignment() const { return literalAlignment_; }
  [[nodiscard]] std::uint64_t offsetOf(const clang::CompoundLiteralExpr* literal) const {
    return literalOffsets_.lookup(literal);
  }
  /// Stands for all that alloca has given.
  [[nodiscard]] const Local* allocaStorage() const { return usesAlloca_ ? &locals_[allocaStorage_] : nullptr; }

 private:
  struct Jump {
    const clang::Stmt* statement = nullptr;
    Scope scope = format::kNoVariable;
  };

  void survey(const clang::Stmt* statement);
  void walk(const clang::Stmt* statement);
  void declare(const clang::VarDecl* variable);
  [[nodiscard]] format::Storage storageOf(const clang::VarDecl& variable) const;
  [[nodiscard]] std::vector<Scope> targetsOf(const clang::Stmt* jump) const;
  void findBypassed();
  void placeValues();

  const TypeTable& types_;
  const clang::ASTContext& ast_;
  std::vector<Local> locals_;
  llvm::DenseMap<const clang::Decl*, Scope> indices_;
  llvm::DenseSet<const clang::Decl*> addressTaken_;
  llvm::DenseMap<const clang::LabelDecl*, Scope> labelScopes_;
  llvm::DenseMap<const clang::Stmt*, Scope> caseScopes_;
  llvm::DenseMap<const clang::Stmt*, std::vector<Scope>> bypassed_;
  llvm::DenseMap<const clang::CompoundLiteralExpr*, std::uint64_t> literalOffsets_;
  std::vector<const clang::LabelDecl*> dispatchTargets_;
  std::vector<Jump> jumps_;
  Scope scope_ = format::kNoVariable;
  Scope functionScope_ = format::kNoVariable;
  Scope literalStorage_ = format::kNoVariable;
  Scope allocaStorage_ = format::kNoVariable;
  std::uint64_t literalBytes_ = 0;
  std::uint64_t literalAlignment_ = 1;
  format::Slot slotCount_ = 0;
  bool usesAlloca_ = false;
  bool callsSetjmp_ = false;
};

/// For each variable-length array in the variable's type, outermost first: a C expression of that array type.
std::vector<std::string> variableArraysOf(const clang::VarDecl& variable);

}  // namespace reel::instrumenter
