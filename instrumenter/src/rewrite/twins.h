// A function keeps its plain body, and gets a twin with hooks, wherever two copies of it behave as one.
#pragma once

#include <llvm/ADT/DenseSet.h>

#include <string>
#include <vector>

#include "rewrite/unit.h"

namespace reel::instrumenter {

/// Tells the unit the function's form, and what its calls pass.
/// `escaping` has the functions that something other than a direct call from project code can reach.
void chooseForm(const clang::FunctionDecl& function, Unit& unit, const llvm::DenseSet<const clang::Decl*>& escaping);

/// Rewrites one function, adds it to the module table, and returns the edits of the unit's text.
std::vector<Edit> withHooks(const clang::FunctionDecl& function, Unit& unit);

/// For a function that stays as it was: other functions may already call its twin.
std::vector<Edit> withoutHooks(const clang::FunctionDecl& function, Unit& unit);

}  // namespace reel::instrumenter
