// Finds all code of a C++ translation unit, with each instantiation of each template.
#pragma once

#include <clang/AST/DeclCXX.h>

#include <map>
#include <vector>

#include "rewrite/facts.h"
#include "rewrite/unit.h"

namespace reel::instrumenter::cxx {

/// One function as it is written, and all that the compiler makes of it. Hooks must fit every instance.
struct Body {
  Span span;  // of the braces, or from `try` on
  std::vector<const clang::FunctionDecl*> instances;

  [[nodiscard]] const clang::FunctionDecl& first() const { return *instances.front(); }
};

struct Declarations {
  std::map<unsigned, Body> bodies;  // by their offset; only those that the compiler may emit
  /// Expressions outside functions: default arguments, and initialisers of members and of globals.
  std::vector<const clang::Expr*> initializers;
  std::vector<const clang::VarDecl*> globals;
  std::vector<const clang::TypeDecl*> projectTypes;
};

Declarations findDeclarations(Unit& unit);

/// The body as it is written, without what a coroutine adds.
const clang::Stmt* writtenBodyOf(const clang::FunctionDecl& function);

/// The offset just past the declaration in a namespace that holds this one.
unsigned endInNamespace(const clang::Decl& declaration, const SourceText& source);

}  // namespace reel::instrumenter::cxx
