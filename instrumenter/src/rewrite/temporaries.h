#pragma once

#include <clang/AST/Stmt.h>

namespace reel::instrumenter {

/// Clang gives a struct that a C expression yields an object, as in C++. The rewriter keeps such a value in a variable
/// of its own, so this takes those nodes out of the tree, and makes the members plain values again.
void removeTemporaries(clang::Stmt& parent);

}  // namespace reel::instrumenter
