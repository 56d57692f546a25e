#pragma once

#include <functional>
#include <optional>

#include "rewrite/cxx/described.h"
#include "rewrite/cxx/insertions.h"
#include "rewrite/cxx/survey.h"

namespace reel::instrumenter::cxx {

/// What the bodies of one translation unit share.
struct Context {
  Unit& unit;
  Callees& callees;
  Described& described;
};

/// Puts hooks into the expressions of one body, in place: the compiler still decides their order, the lives of their
/// temporaries and what is elided. A hook goes in only where it fits every instance. The rules are in one file each:
///
///   access_hooks.cpp  reads, stores, temporaries and new      call_hooks.cpp  calls, their arguments, and asm
class HookWriter {
 public:
  /// `slotOf` tells the slot of a variable whose address is never used, and is empty for a body without a frame.
  using SlotFinder = std::function<format::Slot(const clang::ValueDecl*)>;
  HookWriter(Context context, const Survey& survey, Insertions& out, SlotFinder slotOf)
      : context_(context), source_(context.unit.source()), survey_(survey), out_(out), slotOf_(std::move(slotOf)) {}

  /// Returns the calls, stores and temporaries that are taken care of.
  llvm::DenseSet<const clang::Expr*> run();

  /// Announcements of thread-local variables, which must also come before the function's first step.
  std::set<std::string> threadLocals;

 private:
  using Expr = clang::Expr;
  using Occurrences = std::vector<Occurrence>;

  // access_hooks.cpp
  void read(Span span, const Occurrences& all);
  void temporary(Span span, const Occurrences& all);
  void store(Span span, const Occurrences& all);
  [[nodiscard]] bool isPlacedBeforeCall(const Expr& store) const;
  bool storePart(const Occurrences& all);
  void foldedStores();
  void creation(Span span, const Occurrences& all);
  void unfinishedObject(Span span, const Occurrences& all);
  void secret(Span span, const Occurrences& all);
  void markParts(Span span, const Occurrences& all);
  void threadLocal(Span span, const Occurrences& all);
  [[nodiscard]] format::Slot slotAt(const Expr* node) const;
  [[nodiscard]] bool isUnrecordedLocal(const Expr* node, bool isFramed) const;

  // call_hooks.cpp
  void call(Span span, const Occurrences& all);
  bool describe(const Occurrences& all);
  std::string noteOperands(const Expr& call, const Callee& callee);
  void noteCompiled(const Expr& call, const Callee& callee, std::string& before);
  /// Has the runtime note what the operand leads to. Returns text for before the call, if it is an implicit `this`.
  std::string note(const Expr* operand, format::NoteKind kind, const std::string& marker);
  void assembly(const clang::GCCAsmStmt& node);

  [[nodiscard]] Span spanOf(const Expr* node) const { return survey_.spanOf(node); }
  void markHooked(const Occurrences& all);

  Context context_;
  SourceText& source_;
  const Survey& survey_;
  Insertions& out_;
  SlotFinder slotOf_;
  llvm::DenseSet<const Expr*> hooked_;
};

/// Whether a reference can be bound to the glvalue itself: not to a bit-field, a packed member or a vector's element.
bool isAddressable(const clang::Expr& node);

}  // namespace reel::instrumenter::cxx
