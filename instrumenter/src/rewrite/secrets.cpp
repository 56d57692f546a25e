#include "rewrite/secrets.h"

#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/RecordLayout.h>
#include <fmt/format.h>
#include <fnmatch.h>

#include "rewrite/cxx/callees.h"

namespace reel::instrumenter {

using namespace clang;
using format::SecretKind;

namespace {

/// Past so many, the bytes between the parts are secret too.
constexpr std::size_t kMostParts = 16;

/// A struct without a name goes by that of its typedef.
std::string nameOf(const NamedDecl& declaration) {
  const auto* owner = dyn_cast<RecordDecl>(declaration.getDeclContext());
  const NamedDecl* alias = owner != nullptr ? owner->getTypedefNameForAnonDecl() : nullptr;
  return alias != nullptr ? qualifiedNameOf(*alias) + "::" + declaration.getNameAsString()
                          : qualifiedNameOf(declaration);
}

const RecordDecl* definitionOf(QualType type) {
  const RecordDecl* record = type->getAsRecordDecl();
  record = record != nullptr ? record->getDefinition() : nullptr;
  return record != nullptr && !record->isInvalidDecl() && !record->isDependentType() ? record : nullptr;
}

}  // namespace

Secrets::Secrets(const ASTContext& ast, const Configuration& configuration, std::string_view text)
    : ast_(ast), names_(configuration.secrets) {
  const bool hasNames = names_ && !(names_->variables.empty() && names_->fields.empty() && names_->types.empty() &&
                                    names_->functions.empty());
  // reel.h itself declares the function once.
  exist_ =
      hasNames || llvm::StringRef(text).contains("\"reel_secret\"") || llvm::StringRef(text).count("__reel_secret") > 1;
}

bool Secrets::isMarked(const NamedDecl& declaration, std::vector<std::string> SecretNames::* patterns) const {
  if (const auto known = marked_.find(&declaration); known != marked_.end()) return known->second;
  const auto isAnnotated = [](const Decl* one) {
    return llvm::any_of(one->specific_attrs<AnnotateAttr>(),
                        [](const AnnotateAttr* note) { return note->getAnnotation() == "reel_secret"; });
  };
  const auto matches = [&](const std::string& pattern) {
    return fnmatch(("*::" + pattern).c_str(), ("::" + nameOf(declaration)).c_str(), 0) == 0;
  };
  return marked_[&declaration] =
             llvm::any_of(declaration.redecls(), isAnnotated) || (names_ && llvm::any_of((*names_).*patterns, matches));
}

bool Secrets::isSecret(QualType type) const {
  for (QualType next = type; const auto* alias = next->getAs<TypedefType>(); next = alias->desugar()) {
    if (isMarked(*alias->getDecl(), &SecretNames::types)) return true;
  }
  if (const ArrayType* array = ast_.getAsArrayType(type)) return isSecret(array->getElementType());
  return type->getAsTagDecl() != nullptr && isMarked(*type->getAsTagDecl(), &SecretNames::types);
}

bool Secrets::isSecret(const ValueDecl* declaration) const {
  if (!exist_ || declaration == nullptr) return false;
  if (isa<FunctionDecl>(declaration)) return isMarked(*declaration, &SecretNames::functions);
  return isa<VarDecl, FieldDecl>(declaration) &&
         (isMarked(*declaration, isa<FieldDecl>(declaration) ? &SecretNames::fields : &SecretNames::variables) ||
          isSecret(declaration->getType().getNonReferenceType()));
}

bool Secrets::isSecret(const Expr& node) const {
  if (!exist_ || node.getType().isNull()) return false;
  const ValueDecl* named = isa<DeclRefExpr>(node)  ? cast<DeclRefExpr>(node).getDecl()
                           : isa<MemberExpr>(node) ? cast<MemberExpr>(node).getMemberDecl()
                                                   : nullptr;
  return (!isa_and_nonnull<FunctionDecl>(named) && isSecret(named)) || isSecret(node.getType());
}

void Secrets::addParts(QualType type, std::uint64_t offset, std::vector<Part>& parts) const {
  const auto bytesOf = [this](QualType sized) -> std::uint64_t {
    return sized->isIncompleteType() || !sized->isConstantSizeType() ? 0 : ast_.getTypeSizeInChars(sized).getQuantity();
  };
  if (isSecret(type)) return parts.push_back({offset, bytesOf(type)});
  if (const ConstantArrayType* array = ast_.getAsConstantArrayType(type)) {
    const std::size_t before = parts.size();
    for (std::uint64_t i = 0;
         i < array->getZExtSize() && (i == 0 || (parts.size() != before && parts.size() <= kMostParts)); ++i)
      addParts(array->getElementType(), offset + i * bytesOf(array->getElementType()), parts);
    if (parts.size() != before && parts.size() > kMostParts)
      parts.resize(before), parts.push_back({offset, bytesOf(type)});
    return;
  }
  const RecordDecl* record = definitionOf(type);
  if (record == nullptr) return;
  const ASTRecordLayout& layout = ast_.getASTRecordLayout(record);
  for (const FieldDecl* field : record->fields()) {
    const std::uint64_t bit = layout.getFieldOffset(field->getFieldIndex());
    if (field->getType()->isReferenceType()) continue;
    if (!isSecret(field)) {
      addParts(field->getType(), offset + bit / 8, parts);
    } else {
      parts.push_back({offset + bit / 8, field->isBitField() ? (bit % 8 + field->getBitWidthValue() + 7) / 8
                                                             : bytesOf(field->getType())});
    }
  }
  const auto* asClass = dyn_cast<CXXRecordDecl>(record);
  if (asClass == nullptr) return;
  for (const CXXBaseSpecifier& base : asClass->bases()) {
    if (!base.isVirtual())
      addParts(base.getType(), offset + layout.getBaseClassOffset(base.getType()->getAsCXXRecordDecl()).getQuantity(),
               parts);
  }
  for (const CXXBaseSpecifier& base : asClass->vbases())
    addParts(base.getType(), offset + layout.getVBaseClassOffset(base.getType()->getAsCXXRecordDecl()).getQuantity(),
             parts);
}

std::vector<Secrets::Part> Secrets::partsOf(QualType type) const {
  std::vector<Part> parts;
  if (exist_ && !type->isDependentType() && !type->containsErrors())
    addParts(isSecret(type) ? type : ast_.getBaseElementType(type), 0, parts);
  return parts;
}

bool Secrets::areInvolvedIn(QualType type) const {
  if (!exist_ || type.isNull()) return false;
  if (isSecret(type)) return true;
  if (!type->getPointeeType().isNull() || type->isArrayType())
    return areInvolvedIn(type->isArrayType() ? ast_.getBaseElementType(type) : type->getPointeeType());
  const RecordDecl* record = definitionOf(type);
  if (record == nullptr) return false;
  if (const auto [known, isNew] = involved_.try_emplace(record, false); !isNew) return known->second;
  const auto isInvolved = [this](const auto& self, const TemplateArgument& argument) -> bool {
    if (argument.getKind() != TemplateArgument::Pack)
      return argument.getKind() == TemplateArgument::Type && areInvolvedIn(argument.getAsType());
    return llvm::any_of(argument.pack_elements(), [&](const TemplateArgument& one) { return self(self, one); });
  };
  const auto* instance = dyn_cast<ClassTemplateSpecializationDecl>(record);
  const auto* asClass = dyn_cast<CXXRecordDecl>(record);
  // A pointer in it is copied without what it leads to.
  const bool result =
      llvm::any_of(record->fields(),
                   [this](const FieldDecl* field) {
                     return isSecret(field) ||
                            (field->getType()->getPointeeType().isNull() && areInvolvedIn(field->getType()));
                   }) ||
      (asClass != nullptr &&
       llvm::any_of(asClass->bases(),
                    [this](const CXXBaseSpecifier& base) { return areInvolvedIn(base.getType()); })) ||
      (instance != nullptr && llvm::any_of(instance->getTemplateArgs().asArray(),
                                           [&](const TemplateArgument& one) { return isInvolved(isInvolved, one); }));
  return involved_[record] = result;
}

bool Secrets::areNamedIn(const Stmt* node) const {
  if (!exist_ || node == nullptr) return false;
  const auto* declarations = dyn_cast<DeclStmt>(node);
  return (isa<Expr>(node) && isSecret(*cast<Expr>(node))) ||
         (declarations != nullptr &&
          llvm::any_of(declarations->decls(), [this](const Decl* one) { return isSecret(dyn_cast<VarDecl>(one)); })) ||
         llvm::any_of(node->children(), [this](const Stmt* child) { return areNamedIn(child); });
}

bool Secrets::isExposedIn(const Stmt* node) const {
  const auto* conversion = dyn_cast_or_null<CastExpr>(node);
  const bool exposes = conversion != nullptr && conversion->getCastKind() == CK_BitCast &&
                       conversion->getSubExpr()->getType()->isPointerType() &&
                       !partsOf(conversion->getSubExpr()->getType()->getPointeeType()).empty();
  return exposes ||
         (node != nullptr && llvm::any_of(node->children(), [this](const Stmt* child) { return isExposedIn(child); }));
}

bool Secrets::areHandledBy(const FunctionDecl& function) const {
  return exist_ &&
         (llvm::any_of(function.parameters(), [this](const ParmVarDecl* parameter) { return isSecret(parameter); }) ||
          areNamedIn(function.getBody()) || isExposedIn(function.getBody()));
}

SecretKind Secrets::kindOf(QualType type) {
  if (type->isPointerType()) return type->getPointeeType()->isCharType() ? SecretKind::Text : SecretKind::Pointers;
  if (cxx::isStd(type, "basic_string")) return SecretKind::String;
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  return record != nullptr && record->hasDefinition() && !record->hasTrivialDestructor() ? SecretKind::Pointers
                                                                                         : SecretKind::Bytes;
}

std::string Secrets::markText(std::string_view pointer, std::string_view size, QualType type, bool isSecret,
                              SecretKind kind, std::string_view end) const {
  if (!exist_) return {};
  if (isSecret || this->isSecret(type)) {
    return type->isIncompleteType()
               ? fmt::format("__reel_mark({},0,1,0,0,{}){}", pointer, static_cast<int>(SecretKind::Text), end)
               : fmt::format("__reel_mark({0},{1},{1},0,{1},{2}){3}", pointer, size, static_cast<int>(kind), end);
  }
  std::string text;
  for (const Part& part : partsOf(type)) {
    text +=
        fmt::format("__reel_mark({},{},{},{},{},0){}", pointer, size,
                    ast_.getTypeSizeInChars(ast_.getBaseElementType(type)).getQuantity(), part.offset, part.size, end);
  }
  return text;
}

}  // namespace reel::instrumenter
