#include "rewrite/cxx/globals.h"

#include <clang/AST/DeclTemplate.h>

#include "rewrite/cxx/callees.h"
#include "rewrite/facts.h"

namespace reel::instrumenter::cxx {

using namespace clang;

namespace {

bool isPlainArgument(const TemplateArgument& argument) {
  return (argument.getKind() == TemplateArgument::Type && argument.getAsType()->isBuiltinType() &&
          !argument.getAsType()->isNullPtrType()) ||
         (argument.getKind() == TemplateArgument::Integral && argument.getIntegralType()->isBuiltinType());
}

/// A name that means the declaration at the end of the unit; empty if we are sure of none.
std::string spellingOf(const NamedDecl& declaration) {
  const DeclContext* context = declaration.getDeclContext()->getRedeclContext();
  // Lookup sees through a namespace without a name, unless the one round it has such a name too.
  for (; isa<NamespaceDecl>(context) && cast<NamespaceDecl>(context)->isAnonymousNamespace();
       context = context->getParent()->getRedeclContext()) {
    if (!context->getParent()->getRedeclContext()->lookup(declaration.getDeclName()).empty()) return {};
  }
  if (declaration.getIdentifier() == nullptr || context->isFunctionOrMethod() ||
      isa<VarTemplateSpecializationDecl>(declaration))
    return {};
  std::string name = declaration.getNameAsString();
  if (const auto* instance = dyn_cast<ClassTemplateSpecializationDecl>(&declaration)) {
    if (!llvm::all_of(instance->getTemplateArgs().asArray(), isPlainArgument)) return {};
    llvm::raw_string_ostream stream(name);
    printTemplateArgumentList(stream, instance->getTemplateArgs().asArray(),
                              declaration.getASTContext().getPrintingPolicy());
  }
  if (context->isTranslationUnit()) return "::" + name;
  const std::string outer = spellingOf(*cast<NamedDecl>(context));
  return outer.empty() ? "" : outer + "::" + name;
}

}  // namespace

GlobalHooks hookGlobals(Unit& unit, const Declarations& declarations) {
  GlobalHooks hooks;
  for (const VarDecl* variable : declarations.globals) {
    const bool isInstance = isTemplateInstantiation(variable->getTemplateSpecializationKind());
    const bool isDynamic = variable->hasInit() && !variable->hasConstantInitialization();
    const bool isNeeded = variable->isUsed() || (variable->isReferenced() && !isInstance) || isDynamic ||
                          (variable->isExternallyVisible() && !variable->isInline()) ||
                          (!isInstance && isHarmlessToKeep(*variable));
    const auto size = variable->getType()->isReferenceType() || variable->isInvalidDecl()
                          ? std::nullopt
                          : unit.types().sizeOf(variable->getType());
    // An instance of a template is initialised at no place that a hook could follow.
    if (variable->isThisDeclarationADefinition() != VarDecl::Definition || !size || !isNeeded ||
        (isInstance && isDynamic) || variable->getTLSKind() != VarDecl::TLS_None ||
        variable->getStorageClass() == SC_Register || !unit.source().isProjectCode(variable->getLocation())) {
      continue;
    }
    const std::string name = spellingOf(*variable);
    if (name.empty()) continue;
    const std::uint32_t index = unit.globalIndex(*variable);
    hooks.addresses[index] = fmt::format("(__reel::P)__builtin_addressof({})", name);
    if (variable->isStaticDataMember()) {
      hooks.declarations +=
          fmt::format("template struct __reel::Tell<__reel::Member<{0}>,decltype({1}),&{1}>;\n", index, name);
      hooks.addresses[index] = fmt::format("addressOf(__reel::Member<{}>())", index);
    }
    if (!isDynamic) continue;
    const unsigned end = endInNamespace(*variable, unit.source());
    hooks.edits.push_back(
        {{end, end},
         fmt::format("static int __reel_made{0}=__reel_on&&(__reel_made(::__reel_unit.addresses[{0}],{1}){2});", index,
                     *size,
                     isStd(variable->getType(), "basic_string")
                         ? fmt::format(",__reel_made_string(::__reel_unit.addresses[{}])", index)
                         : "")});
  }
  return hooks;
}

}  // namespace reel::instrumenter::cxx
