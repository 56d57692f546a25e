// Has Clang parse what the real compiler's preprocessor printed.
#pragma once

#include <clang/Basic/SourceLocation.h>
#include <llvm/ADT/STLFunctionalExtras.h>

#include <string>
#include <vector>

#include "reel/instrumenter/rewrite.h"

namespace clang {
class ASTContext;
}

namespace reel::instrumenter {

struct ParseError {
  clang::SourceLocation location;
  std::string message;
};

/// Calls `use` with the tree, in which offsets are those of `text`. Returns false if Clang refuses the flags.
bool parse(const std::string& text, const RewriteOptions& options,
           llvm::function_ref<void(clang::ASTContext&, const std::vector<ParseError>&)> use);

}  // namespace reel::instrumenter
