// An optimiser turns a call in tail position into a jump, and some programs recurse too deep to run without that.
// A hooked function keeps its frame through such a call, for the stack's sake, until the stack is deep.
#pragma once

#include <clang/AST/Expr.h>
#include <llvm/ADT/SmallPtrSet.h>

namespace reel::instrumenter {

using CallSet = llvm::SmallPtrSet<const clang::Expr*, 4>;

/// Those of the function's calls in tail position that could be links of an endless chain.
CallSet chainingTailCalls(const clang::FunctionDecl& function);
bool mayGiveUpFrame(const clang::FunctionDecl& function);

}  // namespace reel::instrumenter
