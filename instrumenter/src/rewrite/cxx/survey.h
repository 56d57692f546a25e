// One look over all instances of a body: what stands at each piece of its text, and how it is used there.
#pragma once

#include <clang/AST/ExprCXX.h>

#include <map>
#include <set>
#include <vector>

#include "rewrite/cxx/callees.h"

namespace reel::instrumenter::cxx {

enum class Use : std::uint8_t {
  Other,
  Read,
  Passed,  // read, as a call's argument
  Discarded,
  Assigned,   // by a built-in operator whose own result is at most read
  Temporary,  // a reference is bound to it, for the time of the statement
};

struct Occurrence {
  const clang::Expr* node = nullptr;
  Use use = Use::Other;
  const clang::Expr* temporary = nullptr;  // that it makes
  bool isFramed = false;                   // it runs while its function has a frame
  bool isInInitializer = false;            // of a member or base, so no record has shown those before it
  bool isDisturbed = false;  // an operand beside it may change it, and compilers order the two as they like
  bool isOperand = false;    // of a virtual or indirect call
  bool isSeen = true;        // false for a temporary that only library code gets
};

class Survey {
 public:
  Survey(Unit& unit, Callees& callees) : unit_(unit), callees_(callees) {}

  void addFunction(const clang::FunctionDecl& function, bool isFramed);
  void addInitializer(const clang::Expr& initializer) { visit(&initializer, {.isInInitializer = true}); }

  /// Where one instance makes an indirect call, all expect an answer, and so the direct callees of the others give one.
  void noteMixedCalls();

  using Key = std::pair<unsigned, unsigned>;
  std::map<Key, std::vector<Occurrence>> expressions;  // by their span
  std::vector<const clang::CXXConstructExpr*> constructions;
  std::vector<const clang::GCCAsmStmt*> assemblies;
  std::vector<const clang::BinaryOperator*> foldedStores;  // they have no text of their own
  std::vector<const clang::Expr*> needNoHook;              // temporaries that nothing can see
  std::set<unsigned> inMemory;                             // the offsets of the variables whose address is used
  std::set<unsigned> returned;                             // and of those that may be built in their caller's memory
  bool callsSetjmp = false;

  [[nodiscard]] Span spanOf(const clang::Expr* node) const;
  /// Null if the expression has no text of its own.
  [[nodiscard]] const std::vector<Occurrence>* at(const clang::Expr* node) const;
  /// The expression as it is written, below all implicit conversions.
  [[nodiscard]] const clang::Expr* written(const clang::Expr* node) const;

 private:
  void visit(const clang::Stmt* node, Occurrence context);
  void visitStatement(const clang::Stmt& node, Occurrence context);
  void visitImplicit(const clang::Expr& node, Occurrence context);
  void visitOperands(const clang::Expr& node, Occurrence context);
  void visitCall(const clang::Expr& call, llvm::ArrayRef<const clang::Expr*> operands, Occurrence context);
  void noteName(const clang::Expr& name, Use use);
  [[nodiscard]] bool isWritten(const clang::Expr& node) const;
  bool mayDisturb(const clang::Stmt* node);

  Unit& unit_;
  Callees& callees_;
  llvm::DenseMap<const clang::Stmt*, bool> disturbs_;
};

/// Whether a function of library code is taken to leave the objects that it is given as they are.
bool isAccessor(const clang::FunctionDecl& function);

}  // namespace reel::instrumenter::cxx
