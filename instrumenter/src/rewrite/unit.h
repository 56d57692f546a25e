#pragma once

#include <clang/AST/ASTContext.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/MapVector.h>

#include <map>
#include <string>
#include <vector>

#include "reel/format/module_table.h"
#include "reel/instrumenter/rewrite.h"
#include "rewrite/source_files.h"
#include "rewrite/source_text.h"
#include "rewrite/type_table.h"

namespace reel::instrumenter {

/// How a function's hooks are switched off.
enum class Form : std::uint8_t {
  Guarded,   // one body, with a branch round each hook
  Twin,      // the plain body stays, and hands over to a hooked twin
  Follower,  // a small static Twin whose plain body has no test: only hooked callers call the twin
};

/// What the functions of one translation unit share: its text, and the module table that they fill.
class Unit {
 public:
  Unit(clang::ASTContext& ast, std::string text, const RewriteOptions& options);

  [[nodiscard]] clang::ASTContext& ast() const { return ast_; }
  [[nodiscard]] const RewriteOptions& options() const { return options_; }
  SourceText& source() { return source_; }
  TypeTable& types() { return types_; }
  format::ModuleTable& table() { return table_; }

  Position positionOf(clang::SourceLocation location);

  std::uint32_t globalIndex(const clang::VarDecl& variable);
  /// Statements that tell the runtime where a global is, unless the unit's table of addresses does.
  std::string locateText(const clang::VarDecl& variable);

  void setForm(const clang::FunctionDecl& function, Form form) { forms_[function.getCanonicalDecl()] = form; }
  [[nodiscard]] Form formOf(const clang::FunctionDecl& function) const {
    return forms_.lookup(function.getCanonicalDecl());
  }
  static std::string twinName(const clang::FunctionDecl& function) { return function.getNameAsString() + "__reel"; }

  /// The effects of a function that has no hooks, or null.
  [[nodiscard]] const Effects* effectsOf(const clang::FunctionDecl& function, std::string_view name) const;
  /// Whether the function is declared by a system header, or by the compiler.
  [[nodiscard]] bool isLibraryFunction(const clang::FunctionDecl& function) const;
  /// Lets calls through a pointer to this function have its effects too.
  void noteAddressTaken(const clang::FunctionDecl& function);

  /// The text before and after the unit's own, once all functions are in the table.
  [[nodiscard]] std::string prologue() const;
  [[nodiscard]] std::string epilogue() const;

 private:
  [[nodiscard]] static bool hasTableAddress(const clang::VarDecl& variable);
  [[nodiscard]] std::string describedTable() const;

  clang::ASTContext& ast_;
  const RewriteOptions& options_;
  format::ModuleTable table_;
  SourceText source_;
  SourceFiles sourceFiles_;
  TypeTable types_;
  std::map<std::string, std::uint32_t, std::less<>> files_;
  llvm::MapVector<const clang::VarDecl*, std::uint32_t> globals_;
  llvm::MapVector<const clang::VarDecl*, std::uint32_t> threadLocals_;
  llvm::DenseMap<const clang::FunctionDecl*, Form> forms_;
  llvm::MapVector<const clang::FunctionDecl*, const Effects*> described_;
};

}  // namespace reel::instrumenter
