// What REEL_SECRET and reel.toml mark as secret. Hooks tell the runtime where those bytes are before they record any,
// and the runtime keeps them out of every record, by whichever pointer they are reached.
#pragma once

#include <clang/AST/ASTContext.h>

#include <string>
#include <vector>

#include "reel/format/records.h"
#include "reel/instrumenter/configuration.h"

namespace reel::instrumenter {

class Secrets {
 public:
  struct Part {
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
  };

  Secrets(const clang::ASTContext& ast, const Configuration& configuration, std::string_view text);

  /// Whether the unit has any, or gives ranges to reel_secret().
  [[nodiscard]] bool exist() const { return exist_; }
  /// Whether its hooks of C must ask before they record memory.
  [[nodiscard]] bool areChecked() const { return exist_ || names_.has_value(); }

  /// A variable, a field or a function.
  [[nodiscard]] bool isSecret(const clang::ValueDecl* declaration) const;
  /// Whether it names a secret variable or field, or is of a secret type.
  [[nodiscard]] bool isSecret(const clang::Expr& node) const;
  /// The secret bytes of an object of the type, or of each element of an array.
  [[nodiscard]] std::vector<Part> partsOf(clang::QualType type) const;
  /// Whether an object has such parts, or may lead to one that has.
  [[nodiscard]] bool areInvolvedIn(clang::QualType type) const;
  [[nodiscard]] bool areNamedIn(const clang::Stmt* node) const;
  /// Whether the function names any, or takes an object that has some for mere bytes. Then its hooks must stay on.
  [[nodiscard]] bool areHandledBy(const clang::FunctionDecl& function) const;

  /// Calls that mark the object at `pointer`, each with `end` after it. If it `isSecret` itself, so is what `kind`
  /// says.
  [[nodiscard]] std::string markText(std::string_view pointer, std::string_view size, clang::QualType type,
                                     bool isSecret, format::SecretKind kind, std::string_view end) const;
  static format::SecretKind kindOf(clang::QualType type);

 private:
  [[nodiscard]] bool isSecret(clang::QualType type) const;
  [[nodiscard]] bool isMarked(const clang::NamedDecl& declaration,
                              std::vector<std::string> SecretNames::* patterns) const;
  [[nodiscard]] bool isExposedIn(const clang::Stmt* node) const;
  void addParts(clang::QualType type, std::uint64_t offset, std::vector<Part>& parts) const;

  const clang::ASTContext& ast_;
  const std::optional<SecretNames>& names_;
  bool exist_;
  mutable llvm::DenseMap<const clang::Decl*, bool> marked_;
  mutable llvm::DenseMap<const clang::RecordDecl*, bool> involved_;
};

}  // namespace reel::instrumenter
