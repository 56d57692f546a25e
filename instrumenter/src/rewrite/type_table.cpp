#include "rewrite/type_table.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/RecordLayout.h>
#include <clang/AST/VTableBuilder.h>

#include "rewrite/facts.h"

namespace reel::instrumenter {

using clang::QualType;
using format::TypeKind;

TypeTable::TypeTable(const clang::ASTContext& ast, std::vector<format::Type>& types, Compiler compiler,
                     const Secrets& secrets)
    : ast_(ast),
      types_(types),
      compiler_(compiler),
      secrets_(secrets),
      mangler_(const_cast<clang::ASTContext&>(ast).createMangleContext()) {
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
  if (type->isDependentType() || type->isUndeducedType() || type->isPlaceholderType() || type->containsErrors() ||
      type->isIncompleteType() || type->isFunctionType() || !type->isConstantSizeType())
    return std::nullopt;
  return ast_.getTypeSizeInChars(type).getQuantity();
}

std::optional<Shape> TypeTable::shapeOf(QualType type) const {
  const bool isFloat =
      type->isSpecificBuiltinType(clang::BuiltinType::Float) || type->isSpecificBuiltinType(clang::BuiltinType::Double);
  if (!isFloat && !type->isPointerType() && (!type->isIntegralOrEnumerationType() || type->isBitIntType()))
    return std::nullopt;
  const auto size = sizeOf(type);
  if (!size || *size > sizeof(std::uint64_t)) return std::nullopt;
  return Shape{format::scalarOf(*size, type->isSignedIntegerOrEnumerationType()), isFloat};
}

std::vector<Leaf> TypeTable::leavesOf(QualType type) const {
  constexpr std::size_t kMostLeaves = 8;
  const clang::RecordDecl* record = type->getAsRecordDecl();
  if (record == nullptr || secrets_.areChecked() || record->isUnion() || !sizeOf(type) || record->isInvalidDecl() ||
      type.isVolatileQualified() || sizeOf(type) > kMostLeaves * sizeof(std::uint64_t))
    return {};
  std::vector<Leaf> leaves;
  for (const clang::FieldDecl* field : record->fields()) {
    const std::vector<Leaf> inner = wordsOf(field->getType());
    if (inner.empty() || field->isBitField() || field->getType().isVolatileQualified() ||
        leaves.size() + inner.size() > kMostLeaves)
      return {};
    for (const Leaf& leaf : inner) {
      leaves.push_back({(field->getName().empty() ? "" : "." + field->getNameAsString()) + leaf.path,
                        ast_.getFieldOffset(field) / 8 + leaf.offset, leaf.shape});
    }
  }
  return leaves;
}

std::vector<Leaf> TypeTable::wordsOf(QualType type) const {
  if (const auto shape = shapeOf(type)) return {{.shape = *shape}};
  return leavesOf(type);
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
  if (type.size != 0) type.alignment = ast_.getTypeAlignInChars(canonical).getQuantity();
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
  } else if (canonical->isPointerType() || canonical->isNullPtrType()) {
    of(TypeKind::Pointer, canonical->isPointerType() ? canonical->getPointeeType() : ast_.VoidTy);
  } else if (canonical->isReferenceType()) {
    of(TypeKind::Reference, canonical->getPointeeType());
    type.size = sizeof(void*);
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
  if (definition == nullptr || definition->isInvalidDecl() || definition->isDependentType()) return;
  const auto* asClass = llvm::dyn_cast<clang::CXXRecordDecl>(definition);
  // gcc has its own idea of which variables a default captures, and in which order.
  if (isOpaque(ast_.getCanonicalTagType(definition)) ||
      (asClass != nullptr && asClass->isLambda() && compiler_ == Compiler::Gcc &&
       asClass->getLambdaCaptureDefault() != clang::LCD_None)) {
    type.kind = TypeKind::Opaque;
    return;
  }
  if (asClass != nullptr) describeClass(*asClass, type);
  const clang::ASTRecordLayout& layout = ast_.getASTRecordLayout(definition);
  for (const clang::FieldDecl* field : definition->fields()) {
    if (field->isUnnamedBitField()) continue;
    std::string name = field->getNameAsString();
    if (asClass != nullptr && asClass->isLambda()) {
      const clang::LambdaCapture& capture = *asClass->getCapture(field->getFieldIndex());
      name = capture.capturesVariable() ? capture.getCapturedVar()->getNameAsString() : "this";
    }
    // The library's own names for its types would only fill the table.
    type.fields.push_back(
        {name, indexOf(name.starts_with("_M_") ? field->getType().getCanonicalType() : field->getType()),
         layout.getFieldOffset(field->getFieldIndex()), field->isBitField() ? field->getBitWidthValue() : 0});
  }
}

void TypeTable::describeClass(const clang::CXXRecordDecl& record, format::Type& type) {
  const clang::ASTRecordLayout& layout = ast_.getASTRecordLayout(&record);
  for (const clang::CXXBaseSpecifier& base : record.bases()) {
    const clang::CXXRecordDecl* part = base.getType()->getAsCXXRecordDecl();
    if (base.isVirtual() || part == nullptr) continue;
    type.fields.push_back({.type = indexOf(base.getType().getCanonicalType()),
                           .bitOffset = static_cast<std::uint64_t>(ast_.toBits(layout.getBaseClassOffset(part))),
                           .kind = format::FieldKind::Base});
  }
  auto& vtables = *llvm::cast<clang::ItaniumVTableContext>(const_cast<clang::ASTContext&>(ast_).getVTableContext());
  for (const clang::CXXBaseSpecifier& base : record.vbases()) {
    const clang::CXXRecordDecl* part = base.getType()->getAsCXXRecordDecl();
    type.fields.push_back(
        {.type = indexOf(base.getType().getCanonicalType()),
         .bitOffset = static_cast<std::uint64_t>(ast_.toBits(layout.getVBaseClassOffset(part))),
         .kind = format::FieldKind::VirtualBase,
         .vtableOffset = static_cast<std::int32_t>(vtables.getVirtualBaseOffsetOffset(&record, part).getQuantity())});
  }
  type.hasVtable = record.isDynamicClass();
  if (type.hasVtable) type.mangledName = mangledNameOf(ast_.getCanonicalTagType(&record));
  const auto* instance = llvm::dyn_cast<clang::ClassTemplateSpecializationDecl>(&record);
  if (instance == nullptr) return;
  type.templateName = qualifiedNameOf(record);
  if (!type.templateName.starts_with("std::")) return;
  for (const clang::TemplateArgument& argument : instance->getTemplateArgs().asArray()) {
    for (const clang::TemplateArgument& one :
         argument.getKind() == clang::TemplateArgument::Pack ? argument.pack_elements() : llvm::ArrayRef(argument)) {
      if (one.getKind() == clang::TemplateArgument::Type) type.typeArguments.push_back(indexOf(one.getAsType()));
      if (one.getKind() == clang::TemplateArgument::Integral)
        type.valueArguments.push_back(one.getAsIntegral().extOrTrunc(64).getSExtValue());
    }
  }
}

std::string TypeTable::mangledNameOf(QualType type) const {
  std::string name;
  llvm::raw_string_ostream stream(name);
  mangler_->mangleCanonicalTypeName(type, stream);
  return name.substr(std::string_view("_ZTS").size());
}

void TypeTable::addMangledName(QualType type) {
  clang::Qualifiers ignored;
  const QualType plain = ast_.getUnqualifiedArrayType(type.getCanonicalType(), ignored);
  const format::TypeIndex index = indexOf(plain);
  if (types_[index].mangledName.empty()) types_[index].mangledName = mangledNameOf(plain);
}

std::uint64_t TypeTable::ownBytesOf(QualType type) const {
  const clang::CXXRecordDecl* record = type->getAsCXXRecordDecl();
  return record != nullptr && record->getNumVBases() != 0
             ? ast_.getASTRecordLayout(record).getNonVirtualSize().getQuantity()
             : sizeOf(type).value_or(0);
}

bool isOpaque(QualType type) {
  const clang::CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (record == nullptr || !record->isInStdNamespace()) return false;
  return record->getName() == "ios_base" || record->getName() == "basic_streambuf" ||
         (record->hasDefinition() &&
          llvm::any_of(record->bases(), [](const clang::CXXBaseSpecifier& base) { return isOpaque(base.getType()); }));
}

}  // namespace reel::instrumenter
