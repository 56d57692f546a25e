#pragma once

#include <clang/AST/Expr.h>
#include <clang/AST/Stmt.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/SetVector.h>

#include <optional>
#include <string>
#include <vector>

#include "rewrite/emitter.h"
#include "rewrite/flows.h"
#include "rewrite/locals.h"
#include "rewrite/tail_calls.h"
#include "rewrite/unit.h"

namespace reel::instrumenter {

/// What is left of an expression once its reads, writes and calls have become statements.
struct Value {
  std::string text;  // C without effects, over temporaries and slot variables; binds as a primary expression
  Operand operand;
  clang::QualType type;
  std::vector<Operand> fields;  // of a small struct, if replay has any: one for each leaf
};

/// The same for an lvalue.
struct Place {
  std::string object;  // a C lvalue whose address can be taken, unless it is a slot variable
  std::string part;    // selects a bit-field or a vector's element from it
  clang::QualType type;
  const Local* slotVariable = nullptr;  // `address` then has only the offset in it
  Address address;                      // of `object`
  std::int64_t skipped = 0;             // from there to the anonymous member, or the bytes of the part
  std::uint64_t partBytes = 0;          // those that hold the part
  const clang::FieldDecl* bitField = nullptr;
  bool isNamed = false;  // reached through no pointer, so it is no device register
  bool isSecret = false;
};

/// Writes the hooked body of one function. Each expression becomes a run of simple statements, in the order in which
/// the real compiler would evaluate it, so that replay knows that order. The rules are in one file per construct:
///
///   statements.cpp    blocks, if, loops, jumps             expressions.cpp   operators and conversions
///   declarations.cpp  variables, initialisers, scopes      assignments.cpp   =, += and ++
///   calls.cpp         calls and their effects              conditions.cpp    tests, &&, || and ?:
///   tail_calls.cpp    calls that must be jumps             places.cpp        lvalues, reads and writes
///   builtins.cpp      compiler builtins and asm            sequencing.cpp    the order of operands
///   words.cpp         small structs in slots, and what calls pass
///
/// Throws Unsupported where it is not sure.
class FunctionRewriter {
 public:
  FunctionRewriter(Unit& unit, const clang::FunctionDecl& declaration);

  /// The new body, braces included. `whenOff` is the statement with which a twin hands back to the plain body.
  std::string body(std::string_view whenOff);
  [[nodiscard]] const format::Function& function() const { return function_; }
  /// The functions whose twins the body calls.
  [[nodiscard]] llvm::ArrayRef<const clang::FunctionDecl*> twinsCalled() const { return twinsCalled_.getArrayRef(); }

 private:
  using Expr = clang::Expr;
  using Stmt = clang::Stmt;
  enum class Use : std::uint8_t { Value, Discarded };
  struct JumpTarget {
    Label label{};
    Scope scope = format::kNoVariable;
  };
  struct Cases {
    std::vector<Label> labels;
    std::size_t next = 0;
  };
  /// What evaluating an expression can do to the operands that were evaluated before it.
  struct Disturbance {
    bool mayEndChunk = false;
    llvm::SmallVector<const clang::Decl*, 1> assigned;
  };
  /// Evaluates a store's left side between a call's arguments and the call.
  struct Interlude {
    const Expr* expression = nullptr;
    llvm::function_ref<void()> evaluate;
  };

  /// A call whose operands have been evaluated.
  struct Invocation {
    const Expr* node = nullptr;
    format::Call call;
    const clang::FunctionDecl* callee = nullptr;
    const Effects* effects = nullptr;
    std::string calleeText;
    std::vector<const Expr*> operands;
    std::vector<Value> arguments;
  };

  // statements.cpp
  void statement(const Stmt* node);
  void statementOfKind(const Stmt* node);
  void passOver(Span gap, const Stmt* next);
  void substatement(const Stmt* node);
  void statementsOf(const clang::CompoundStmt* block, llvm::function_ref<void(const Stmt*)> last = nullptr);
  void step(clang::SourceLocation location, const Stmt* work = nullptr);
  void moveTo(clang::SourceLocation location);
  void ifStatement(const clang::IfStmt* node);
  void forLoop(const Stmt* node, const Expr* test, const Expr* increment, const Stmt* body);
  void doLoop(const clang::DoStmt* node);
  std::string loopCondition(const Stmt* loop, const Expr* test, Label body, Label exit);
  void loopBody(const Stmt* body, Label next, Label exit);
  void switchStatement(const clang::SwitchStmt* node);
  void caseStatement(const clang::SwitchCase* node);
  void labelStatement(const clang::LabelStmt* node);
  void jumpOut(const Stmt* node, const std::vector<JumpTarget>& targets, std::string_view keyword);
  void computedGoto(const clang::IndirectGotoStmt* node);
  void gotoStatement(const clang::GotoStmt* node);
  void dispatchToLabels(std::optional<Label> fallThrough);
  void returnStatement(const clang::ReturnStmt* node);
  Value statementExpression(const clang::StmtExpr* node, Use use);
  Label labelOf(const clang::LabelDecl* label);

  // declarations.cpp
  void describeVariables();
  void enterFunction();
  void declarations(const clang::DeclStmt* node);
  void declareVariable(const clang::VarDecl& variable, Span declarator, std::string_view specifiers);
  void lengthEdits(const clang::Decl& declaration, std::vector<Edit>& edits);
  void initializerEdits(const Expr* initializer, std::vector<Edit>& edits);
  void locate(const Local& local);
  bool initialize(const Local& local, const Value& initial, bool isLocated = false);
  void recordLengths(const Local& local);
  void forget(const std::vector<const Local*>& variables);
  void enterScope(Scope scope);
  void leaveTo(Scope target);
  [[nodiscard]] bool runsCleanups(Scope target) const;

  // expressions.cpp
  Value value(const Expr* node, Use use = Use::Value);
  Value known(Value value);
  Value inTemporary(Value value);
  [[nodiscard]] std::string plainTypeOf(clang::QualType number) const;
  Value verbatim(const Expr* node);
  Value constant(const Expr* node);
  std::string withOperands(const Expr* node, llvm::ArrayRef<const Expr*> operands, const std::vector<Value>& values);
  Value spliced(const Expr* node, llvm::ArrayRef<const Expr*> operands);
  Value cast(const clang::CastExpr* node);
  Operand converted(Operand operand, clang::QualType from, clang::QualType to);
  Value unary(const clang::UnaryOperator* node, Use use);
  Value binary(const clang::BinaryOperator* node, Use use);
  Value arithmetic(clang::BinaryOperatorKind op, const Value& left, const Value& right, clang::QualType type);
  Operand pointerArithmetic(clang::BinaryOperatorKind op, const Value& left, const Value& right);
  /// One C expression that runs `work`'s statements and has the value that it returns.
  std::string enclosed(llvm::function_ref<std::string()> work);
  [[nodiscard]] bool isConstant(const Expr* node);
  [[nodiscard]] std::optional<format::Scalar> integerType(clang::QualType type) const;

  // assignments.cpp
  Value assignment(const clang::BinaryOperator* node, Use use);
  Value compoundAssignment(const clang::CompoundAssignOperator* node, Use use);
  Value increment(const clang::UnaryOperator* node, Use use);

  // conditions.cpp
  Value logical(const Expr* node);
  Value conditional(const clang::AbstractConditionalOperator* node, Use use);
  std::string condition(const Expr* node, Label ifTrue, Label ifFalse);

  // places.cpp
  Place place(const Expr* node);
  Place variablePlace(const clang::VarDecl& variable);
  Place memberPlace(const clang::MemberExpr* node);
  Place elementPlace(const clang::ArraySubscriptExpr* node);
  Place literalPlace(const clang::CompoundLiteralExpr* node);
  Place pointee(const Value& pointer);
  std::string literalText(const clang::CompoundLiteralExpr* node);
  Value addressOf(const Place& place, clang::QualType type);
  Value load(const Place& place);
  Value store(const Place& place, const Value& value, Use use);
  Value atomically(const Place& place, std::string_view operation, bool writes);
  void copy(const Place& to, const Place& from);
  void captureStore(const Place& place);
  /// `isRead`: a secret pointer has its value, and what it leads to is secret too.
  void markSecrets(const Place& place, bool isRead = false);
  [[nodiscard]] std::uint64_t bytesOf(const Place& place) const;

  // calls.cpp
  Value call(const clang::CallExpr* node, Use use);
  Value recordedCall(Invocation invocation, Use use);
  format::CallKind kindOf(const clang::FunctionDecl& callee, const Effects* effects);
  format::Argument argumentFor(Value& value, bool isNeeded);
  void hideWrites(const Invocation& invocation, CallText& text) const;
  std::string recaptureText(const Invocation& invocation);
  void addEffects(const Invocation& invocation, std::string_view result, CallText& text);
  void addIndirectEffects(const Invocation& invocation, std::string_view result, CallText& text);

  // words.cpp
  /// The operands of a scalar or a small struct, of which those that were opaque get recorded.
  std::vector<Operand> knownWords(Value& value);
  static Value fromWords(std::string text, clang::QualType type, std::vector<Operand> words);
  [[nodiscard]] std::vector<Operand> fieldsOfMember(const Value& whole, const clang::FieldDecl& field) const;
  Value loadSlots(const Place& place);
  void assignSlots(const Place& place, const Value& value);
  Value loadFields(const Place& place, const std::string& text);
  /// Returns false unless replay can work out all bytes of the struct.
  bool storeFields(const Place& place, const Value& value);
  bool passArguments(Invocation& invocation);
  void passResult(const Value* result);
  [[nodiscard]] std::string wordsText(const std::string& text, clang::QualType type) const;
  Value takePassed(const std::string& text, clang::QualType type, std::size_t& word);

  // tail_calls.cpp
  std::string tailCallText(const Invocation& invocation);

  // builtins.cpp
  std::optional<Value> builtin(const clang::CallExpr* node, const clang::FunctionDecl& callee, Use use);
  Value atomicBuiltin(const Expr* node, std::string_view name, std::vector<const Expr*> operands, Use use);
  Value allocate(const clang::CallExpr* node);
  Value nextArgument(const clang::VAArgExpr* node);
  void assembly(const clang::GCCAsmStmt* node);

  // sequencing.cpp
  Disturbance disturbanceOf(const Stmt* node);
  /// Evaluates operands one after the other, so that each keeps its value while the later ones, and `then`, run.
  std::vector<Value> inOrder(llvm::ArrayRef<const Expr*> operands, bool reversed, const Expr* then = nullptr);
  void hold(Value& value, const Expr* source, const Disturbance& later);
  void hold(Place& place, const Expr* source, const Disturbance& later);
  [[nodiscard]] bool argumentsRunBackwards() const;
  [[nodiscard]] bool rightRunsFirst(const Expr* node) const;

  Unit& unit_;
  SourceText& source_;
  TypeTable& types_;
  const clang::ASTContext& ast_;
  const clang::FunctionDecl& declaration_;
  Locals locals_;
  format::Function function_;
  Emitter out_;
  Flows flows_;
  Scope scope_ = format::kNoVariable;
  std::vector<const Local*> initializing_;
  std::vector<JumpTarget> breakTargets_;
  std::vector<JumpTarget> continueTargets_;
  std::vector<Cases> switches_;
  llvm::DenseMap<const clang::LabelDecl*, Label> labels_;
  llvm::DenseMap<const Stmt*, Disturbance> disturbances_;
  llvm::DenseMap<const Expr*, Value> boundValues_;
  llvm::DenseMap<const Expr*, Interlude> interludes_;
  bool hidesResults_ = false;  // while the value for a secret is evaluated
  CallSet tailCalls_;
  const Expr* forcedTailCall_ = nullptr;
  std::string tailDeclarations_;
  std::string tailExits_;
  llvm::SetVector<const clang::FunctionDecl*> twinsCalled_;
};

/// Whether `declaration` is named anywhere in `node`.
bool mentions(const clang::Stmt* node, const clang::Decl* declaration);

}  // namespace reel::instrumenter
