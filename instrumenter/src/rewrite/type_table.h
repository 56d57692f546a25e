#pragma once

#include <clang/AST/Mangle.h>
#include <clang/AST/TypeOrdering.h>
#include <llvm/ADT/DenseMap.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "reel/format/module_table.h"
#include "reel/instrumenter/rewrite.h"
#include "rewrite/emitter.h"
#include "rewrite/secrets.h"

namespace reel::instrumenter {

/// A scalar in a small struct.
struct Leaf {
  std::string path;  // as ".a.b"
  std::uint64_t offset = 0;
  Shape shape;
};

/// Describes Clang's types for replay, each once.
class TypeTable {
 public:
  TypeTable(const clang::ASTContext& ast, std::vector<format::Type>& types, Compiler compiler, const Secrets& secrets);

  [[nodiscard]] const Secrets& secrets() const { return secrets_; }

  format::TypeIndex indexOf(clang::QualType type);

  /// How a value of the type is recorded, if it fits a slot.
  [[nodiscard]] std::optional<Shape> shapeOf(clang::QualType type) const;
  /// Empty unless it is a struct of a few scalars, each of which can have a slot.
  [[nodiscard]] std::vector<Leaf> leavesOf(clang::QualType type) const;
  /// The same, and for a scalar the one leaf that it is.
  [[nodiscard]] std::vector<Leaf> wordsOf(clang::QualType type) const;
  /// Bytes, unless the type is incomplete or of variable length.
  [[nodiscard]] std::optional<std::uint64_t> sizeOf(clang::QualType type) const;
  /// The same, without the virtual bases of a class.
  [[nodiscard]] std::uint64_t ownBytesOf(clang::QualType type) const;
  /// Lets replay find the type by the symbol that the compiler makes for it.
  void addMangledName(clang::QualType type);
  /// The type as a C cast names it, without typedefs, which a local name could hide.
  [[nodiscard]] std::string spell(clang::QualType type) const;

 private:
  format::Type describe(clang::QualType canonical);
  void describeRecord(const clang::RecordDecl& record, format::Type& type);
  void describeClass(const clang::CXXRecordDecl& record, format::Type& type);
  [[nodiscard]] std::string mangledNameOf(clang::QualType type) const;
  [[nodiscard]] std::string nameOf(clang::QualType type) const;

  const clang::ASTContext& ast_;
  std::vector<format::Type>& types_;
  Compiler compiler_;
  const Secrets& secrets_;
  std::unique_ptr<clang::MangleContext> mangler_;
  llvm::DenseMap<clang::QualType, format::TypeIndex> indices_;
};

/// Whether it is a stream of libstdc++, or its buffer, whose insides change without any record.
bool isOpaque(clang::QualType type);

}  // namespace reel::instrumenter
