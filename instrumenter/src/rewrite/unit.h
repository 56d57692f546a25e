#pragma once

#include <clang/AST/ASTContext.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/StringMap.h>

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "reel/format/module_table.h"
#include "reel/instrumenter/rewrite.h"
#include "rewrite/parse.h"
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

/// What replay takes from the other side of a twin's calls, so that it needs no record. Only hooked code of its own
/// unit calls such a twin, or else tells the runtime first.
struct Passing {
  bool arguments = false;
  bool result = false;
};

inline const char* reasonFor(Choice choice) {
  return choice == Choice::Skip ? "reel.toml skips it" : "reel.toml drops it";
}

/// What the functions of one translation unit share: its text, and the module table that they fill.
class Unit {
 public:
  Unit(clang::ASTContext& ast, std::string text, const RewriteOptions& options, const std::vector<ParseError>& errors);

  [[nodiscard]] clang::ASTContext& ast() const { return ast_; }
  [[nodiscard]] const RewriteOptions& options() const { return options_; }
  SourceText& source() { return source_; }
  TypeTable& types() { return types_; }
  [[nodiscard]] const Secrets& secrets() const { return secrets_; }
  format::ModuleTable& table() { return table_; }

  Position positionOf(clang::SourceLocation location);
  /// Where the table's texts have this one.
  std::uint32_t textIndex(const std::string& text);

  std::uint32_t globalIndex(const clang::VarDecl& variable);
  /// Statements that tell the runtime where a global is, unless the unit's table of addresses does.
  std::string locateText(const clang::VarDecl& variable);

  /// For C++: an expression that tells the runtime of a thread-local variable, once in each thread.
  std::string announceText(const clang::VarDecl& variable, std::string_view name);

  /// Why the function, whose code is in `range`, must stay as it is.
  [[nodiscard]] std::optional<std::string> refusalFor(const clang::FunctionDecl& function,
                                                      clang::SourceRange range) const;
  /// What reel.toml says of a function that has a body. One that must be pinned keeps its hooks.
  [[nodiscard]] Choice choiceFor(const clang::FunctionDecl& function) const;
  /// Whether its hooks must never be switched off.
  [[nodiscard]] bool mustBePinned(const clang::FunctionDecl& function) const;
  /// For the function that was added to the table last.
  void pin() { pinned_ += fmt::format("{},", table_.functions.size() - 1); }
  void noteDropped() { dropsHooks_ = true; }
  [[nodiscard]] HookedFunction extentOf(clang::SourceRange range) const;
  /// Returns the warning for it.
  std::string addUnrewritten(const std::string& function, clang::SourceLocation location, const std::string& reason);
  /// With hooks a function is neither const nor pure, and a compiler that thought so would move its calls.
  void removePurity(const clang::FunctionDecl& function);
  /// Defines the symbol by which C++ callers in other units know that the function has hooks.
  void addMarker(const std::string& marker, const clang::FunctionDecl& function);

  void setForm(const clang::FunctionDecl& function, Form form) { forms_[function.getCanonicalDecl()] = form; }
  [[nodiscard]] Form formOf(const clang::FunctionDecl& function) const {
    return forms_.lookup(function.getCanonicalDecl());
  }
  void setPassing(const clang::FunctionDecl& function, Passing passing) {
    passings_[function.getCanonicalDecl()] = passing;
  }
  [[nodiscard]] Passing passingOf(const clang::FunctionDecl& function) const {
    return passings_.lookup(function.getCanonicalDecl());
  }
  static std::string twinName(const clang::FunctionDecl& function) { return function.getNameAsString() + "__reel"; }

  /// The effects of a function that has no hooks, or null.
  [[nodiscard]] const Effects* effectsOf(const clang::FunctionDecl& function, std::string_view name) const;
  /// Whether the function is declared by a system header, or by the compiler.
  [[nodiscard]] bool isLibraryFunction(const clang::FunctionDecl& function) const;
  /// Lets calls through a pointer to this function have its effects too.
  void noteAddressTaken(const clang::FunctionDecl& function);

  /// Expressions for the addresses of globals, by their index.
  using Addresses = std::map<std::uint32_t, std::string>;
  /// Those that C can name at the end of the unit.
  [[nodiscard]] Addresses tableAddresses() const;
  /// The whole text, once all functions are in the table.
  [[nodiscard]] std::string assemble(std::vector<Edit> edits, const std::string& prelude, const std::string& ending,
                                     const Addresses& addresses) const;

 private:
  [[nodiscard]] static bool hasTableAddress(const clang::VarDecl& variable);
  [[nodiscard]] std::string describedTable() const;
  [[nodiscard]] std::string prologue(const std::string& prelude) const;
  [[nodiscard]] std::string epilogue(const Addresses& addresses) const;

  clang::ASTContext& ast_;
  const RewriteOptions& options_;
  const std::vector<ParseError>& errors_;
  std::set<std::string, std::less<>> resolvers_;
  std::map<std::string, bool> markers_;  // and whether each is hidden
  format::ModuleTable table_;
  Secrets secrets_;
  bool opensScopes_;
  bool dropsHooks_ = false;
  std::string pinned_;
  SourceText source_;
  SourceFiles sourceFiles_;
  TypeTable types_;
  std::map<std::string, std::uint32_t, std::less<>> files_;
  llvm::StringMap<std::uint32_t> texts_;
  llvm::MapVector<const clang::VarDecl*, std::uint32_t> globals_;
  llvm::MapVector<const clang::VarDecl*, std::uint32_t> threadLocals_;
  llvm::DenseMap<const clang::FunctionDecl*, Form> forms_;
  llvm::DenseMap<const clang::FunctionDecl*, Passing> passings_;
  llvm::MapVector<const clang::FunctionDecl*, const Effects*> described_;
};

}  // namespace reel::instrumenter
