#pragma once

#include <clang/AST/ExprCXX.h>
#include <llvm/ADT/DenseMap.h>

#include <functional>
#include <vector>

#include "rewrite/unit.h"

namespace reel::instrumenter {

/// Writes the terms of one function, in C or C++: what each step reads, assigns and calls, and which condition guards
/// it.
class Flows {
 public:
  /// Gives format::kNoVariable for one that is not the function's own.
  using IndexOf = std::function<std::int32_t(const clang::ValueDecl&)>;

  /// The terms are those of the first instance that has the step.
  Flows(Unit& unit, llvm::ArrayRef<const clang::FunctionDecl*> instances, format::Function& function, IndexOf indexOf);

  /// Steps come in the order of their text, but for the increment of a loop.
  void addStep(std::uint32_t site, clang::SourceLocation location, llvm::ArrayRef<const clang::Stmt*> work);

 private:
  using Expr = clang::Expr;
  using Kind = format::TermKind;
  struct Governed {
    Span span;
    clang::SourceLocation otherEnd;  // of a loop
  };
  struct Guard {
    Span span;
    std::int32_t site = 0;
  };

  /// Returns whether the statement can jump out of itself.
  bool findConditions(const clang::Stmt* node, unsigned blockEnd);
  void addEntry(const clang::FunctionDecl& function);
  void add(Kind kind, std::uint32_t value = 0, llvm::function_ref<void()> parts = nullptr);
  void statement(const clang::Stmt* node);
  void declaration(const clang::VarDecl& variable);
  /// Each of these adds one tree.
  void value(const Expr* node);
  void operation(const Expr& node);
  void assignment(Kind kind, const Expr* target, const Expr* source);
  void choice(const Expr* test, const Expr* ifTrue, const Expr* ifFalse);
  void aggregate(const clang::InitListExpr& list);
  void call(const Expr& node);
  void name(const clang::DeclRefExpr& node);
  /// These add a tree for each operand that there is.
  void operands(const clang::Stmt& node);
  void selectors(const Expr* lvalue, bool withBase);
  [[nodiscard]] bool isAccess(const Expr& node) const;
  /// Of an expression that replay can evaluate where the step begins.
  std::uint32_t textOf(const Expr& node);

  Unit& unit_;
  SourceText& source_;
  format::Function& function_;
  IndexOf indexOf_;
  bool hasOneLayout_;
  unsigned depth_ = 0;
  llvm::DenseMap<const clang::Stmt*, Governed> governed_;  // by the test, or the loop that has none
  std::vector<Guard> guards_;
};

}  // namespace reel::instrumenter
