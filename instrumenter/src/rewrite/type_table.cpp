#include "rewrite/type_table.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/RecordLayout.h>

namespace reel::instrumenter {

using clang::QualType;
using format::TypeKind;

TypeTable::TypeTable(const clang::ASTContext& ast, std::vector<format::Type>& types) : ast_(ast), types_(types) {
  indexOf(ast.VoidTy);
}

std::string TypeTable::nameOf(QualType type) const {
  clang::PrintingPolicy policy = ast_.getPrintingPolicy();
  policy.AnonymousTagLocations = false;
  return type.getAsString(policy);
}

std::string TypeTable::spell(QualType type) const {
  clang::PrintingPolicy policy = ast_.getPrintingPolicy();
  policy.Restrict = false;
  return type.getCanonicalType().getUnqualifiedType().getAsString(policy);
}

std::optional<std::uint64_t> TypeTable::sizeOf(QualType type) const {
  if (type->isIncompleteType() || type->isFunctionType() || !type->isConstantSizeType()) return std::nullopt;
  return ast_.getTypeSizeInChars(type).getQuantity();
}

std::optional<Shape> TypeTable::shapeOf(QualType type) const {
  const bool isFloat =
      type->isSpecificBuiltinType(clang::BuiltinType::Float) || type->isSpecificBuiltinType(clang::BuiltinType::Double);
  if (!isFloat && !type->isPointerType() && (!type->isIntegerType() || type->isBitIntType())) return std::nullopt;
  const auto size = sizeOf(type);
  if (!size || *size > sizeof(std::uint64_t)) return std::nullopt;
  return Shape{format::scalarOf(*size, type->isSignedIntegerOrEnumerationType()), isFloat};
}

format::TypeIndex TypeTable::indexOf(QualType type) {
  if (const auto known = indices_.find(type); known != indices_.end()) return known->second;
  QualType canonical = type.getCanonicalType().getAtomicUnqualifiedType().getCanonicalType();
  if (canonical != type) {
    const format::TypeIndex target = indexOf(canonical);
    types_.push_back(
        {.kind = TypeKind::Alias, .name = nameOf(type), .size = sizeOf(type).value_or(0), .target = target});
    return indices_[type] = types_.size() - 1;
  }
  // The index exists before the description, since a struct may point to itself.
  const format::TypeIndex index = indices_[type] = types_.size();
  types_.emplace_back();
  format::Type described = describe(type);
  types_[index] = std::move(described);
  return index;
}

format::Type TypeTable::describe(QualType canonical) {
  format::Type type{.kind = TypeKind::Other,
                    .name = nameOf(canonical),
                    .size = sizeOf(canonical).value_or(0),
                    .isSigned = canonical->isSignedIntegerOrEnumerationType()};
  const auto of = [&](TypeKind kind, QualType target) {
    type.kind = kind;
    type.target = indexOf(target);
  };
  if (canonical->isVoidType()) {
    type.kind = TypeKind::Void;
  } else if (canonical->isBooleanType()) {
    type.kind = TypeKind::Bool;
  } else if (canonical->isCharType()) {
    type.kind = TypeKind::Character;
  } else if (const auto* enumType = canonical->getAs<clang::EnumType>()) {
    type.kind = TypeKind::Enum;
    for (const clang::EnumConstantDecl* constant : enumType->getDecl()->enumerators()) {
      type.enumerators.push_back({constant->getNameAsString(), constant->getInitVal().extOrTrunc(64).getZExtValue()});
    }
  } else if (canonical->isIntegerType() && !canonical->isBitIntType()) {
    type.kind = TypeKind::Integer;
  } else if (canonical->isRealFloatingType() && !canonical->isBFloat16Type()) {
    const bool isX87 = &ast_.getFloatTypeSemantics(canonical) == &llvm::APFloat::x87DoubleExtended();
    type.kind = isX87 ? TypeKind::ExtendedFloat : TypeKind::Float;
  } else if (const auto* complex = canonical->getAs<clang::ComplexType>()) {
    of(TypeKind::Complex, complex->getElementType());
  } else if (canonical->isPointerType()) {
    of(TypeKind::Pointer, canonical->getPointeeType());
  } else if (const auto* vector = canonical->getAs<clang::VectorType>()) {
    of(TypeKind::Array, vector->getElementType());
    type.count = vector->getNumElements();
  } else if (const auto* array = ast_.getAsArrayType(canonical)) {
    of(array->isVariableArrayType() ? TypeKind::VariableArray : TypeKind::Array, array->getElementType());
    if (const auto* fixed = llvm::dyn_cast<clang::ConstantArrayType>(array)) type.count = fixed->getZExtSize();
  } else if (canonical->isFunctionType()) {
    type.kind = TypeKind::Function;
  } else if (const clang::RecordDecl* record = canonical->getAsRecordDecl()) {
    describeRecord(*record, type);
  }
  return type;
}

void TypeTable::describeRecord(const clang::RecordDecl& record, format::Type& type) {
  type.kind = record.isUnion() ? TypeKind::Union : TypeKind::Struct;
  const clang::RecordDecl* definition = record.getDefinition();
  if (definition == nullptr || definition->isInvalidDecl()) return;
  const clang::ASTRecordLayout& layout = ast_.getASTRecordLayout(definition);
  for (const clang::FieldDecl* field : definition->fields()) {
    if (field->isUnnamedBitField()) continue;
    type.fields.push_back({field->getNameAsString(), indexOf(field->getType()),
                           layout.getFieldOffset(field->getFieldIndex()),
                           field->isBitField() ? field->getBitWidthValue(ast_) : 0});
  }
}

}  // namespace reel::instrumenter
