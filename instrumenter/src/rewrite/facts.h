// Questions about Clang's tree that the rules of both C and C++ ask.
#pragma once

#include <clang/AST/Decl.h>
#include <clang/AST/Stmt.h>

#include <string>
#include <vector>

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
/// The arguments of a call or construction, after its object or the pointer that it goes through.
std::vector<const clang::Expr*> operandsOf(const clang::Expr& call);
/// Whether the compiler evaluates none of the node's operands at run time.
bool isUnevaluated(const clang::Stmt& node);
/// The branch of an `if consteval` that runs at run time; it may be null.
const clang::Stmt* runTimeBranchOf(const clang::IfStmt& node);
/// With its namespaces, classes and enclosing functions, and without template arguments.
std::string qualifiedNameOf(const clang::NamedDecl& declaration);

}  // namespace reel::instrumenter
