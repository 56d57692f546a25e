// Questions about Clang's tree that the rules of both C and C++ ask.
#pragma once

#include <clang/AST/Decl.h>
#include <clang/AST/Stmt.h>

namespace reel::instrumenter {

/// Whether the function may return more than once, as setjmp and vfork do.
bool returnsTwice(const clang::FunctionDecl& function);
bool isAlloca(const clang::FunctionDecl& function);
/// Whether the builtin evaluates none of its operands.
bool onlyInspects(llvm::StringRef name);
/// The variable that the lvalue names, or a member of which it names; or null.
const clang::ValueDecl* variableHolding(const clang::Expr* lvalue);
bool pointsToWritable(clang::QualType type);
/// Whether it has instructions, and says that they change memory.
bool writesMemory(const clang::GCCAsmStmt& node);
/// Whether it is the default constructor of a class that needs none.
bool leavesUninitialised(const clang::Expr& initializer);
/// The compiler drops a static that nothing uses. It is kept for the user to see, unless it is large or needs others.
bool isHarmlessToKeep(const clang::VarDecl& variable);

}  // namespace reel::instrumenter
