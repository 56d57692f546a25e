#include "rewrite/cxx/described.h"

#include <clang/Basic/Builtins.h>
#include <fmt/ranges.h>

#include "effects/effect_text.h"
#include "rewrite/cxx/declarations.h"

namespace reel::instrumenter::cxx {

using namespace clang;

namespace {

bool yieldsNothing(llvm::StringRef builtin) {
  return llvm::is_contained(
      {"__atomic_load", "__atomic_store", "__atomic_store_n", "__atomic_exchange", "__atomic_clear",
       "__sync_lock_release", "__sync_synchronize", "__c11_atomic_init", "__c11_atomic_store"},
      builtin);
}

}  // namespace

bool isGeneric(const Callee& callee) {
  const unsigned id = callee.function != nullptr ? callee.function->getBuiltinID() : 0;
  return callee.function == nullptr ||
         (id != 0 && callee.function->getASTContext().BuiltinInfo.hasCustomTypechecking(id));
}

std::string Described::definitionOf(const Callee& callee, const std::string& name, const std::string& real,
                                    std::size_t argumentCount, bool isInLibrary) const {
  const ASTContext& ast = unit_.ast();
  const FunctionDecl* function = isGeneric(callee) ? nullptr : callee.function;
  std::vector<std::string> templates;
  std::vector<std::string> parameters;
  EffectOperands operands{.result = "__rr", .old = "__ro", .rest = "__rw,sizeof...(__ra)"};
  for (std::size_t i = 0; i < (function != nullptr ? function->getNumParams() : argumentCount); ++i) {
    const std::string& argument = operands.arguments.emplace_back(fmt::format("__r{}", i));
    if (function == nullptr) {
      templates.push_back(fmt::format("class __T{}", i));
      parameters.push_back(fmt::format("__T{} {}", i, argument));
      continue;
    }
    const QualType type = function->getParamDecl(i)->getType();
    std::string text;
    llvm::raw_string_ostream stream(text);
    // Clang has names of its own for some types of its builtins.
    (function->isImplicit() ? type.getCanonicalType() : function->getParamDecl(i)->getOriginalType())
        .print(stream, ast.getPrintingPolicy(), argument);
    parameters.push_back(ast.hasSameUnqualifiedType(type, ast.getDecayedType(ast.getBuiltinVaListType()))
                             ? "__builtin_va_list " + argument
                             : text);
  }
  templates.emplace_back("class...__R");
  const bool isVariadic = function != nullptr && function->isVariadic();
  if (isVariadic) parameters.emplace_back("__R...__ra");
  // Clang calls libatomic unless it knows the object to be aligned, which the stand-in's pointer no longer tells.
  std::vector<std::string> passed = operands.arguments;
  if (unit_.options().compiler == Compiler::Clang &&
      llvm::is_contained({"__atomic_load", "__atomic_store", "__atomic_exchange", "__atomic_compare_exchange"}, real))
    passed.front() = fmt::format("(typename __reel::Aligned<__T0,{}>::type*)__r0", isInLibrary ? 16 : 8);
  const std::string call = fmt::format("{}({}{})", real, fmt::join(passed, ","), isVariadic ? ",__ra..." : "");
  const EffectText effects = effectText(*callee.effects, operands);
  const bool isVoid = function != nullptr ? function->getReturnType()->isVoidType() : yieldsNothing(real);
  const bool isConstant = ast.getLangOpts().CPlusPlus14 && real.starts_with("__builtin_");
  return fmt::format(
      "extern \"C++\"{{template<{}>{} static inline __attribute__((__always_inline__{})) auto {}({})->decltype({}){{"
      "if(!__reel::live())return {};unsigned long __ro[{}]={{}};{}{}{}{}{};{}{}{}}}}}",
      fmt::join(templates, ","), isConstant ? "constexpr" : "",
      function != nullptr && function->isNoReturn() ? ",__noreturn__" : "", name, fmt::join(parameters, ","), call,
      call, Effects::kMostOldValues, isVariadic ? "unsigned long __rw[]={__reel::word(__ra)...,0};" : "",
      effects.before, callee.effects->writes ? "__reel_writing();" : "", isVoid ? "" : "auto __rr=", call,
      callee.effects->isContained || function == nullptr ? "" : "__reel_ran_library();", effects.after,
      isVoid ? "" : "return __rr;");
}

std::string Described::standInFor(const Callee& callee, const std::string& spelling, unsigned offset,
                                  std::size_t argumentCount) {
  const bool isBuiltin = isGeneric(callee) || llvm::all_of(callee.function->redecls(), std::mem_fn(&Decl::isImplicit));
  const bool isInLibrary = !unit_.source().isProjectCode(unit_.source().locationAt(offset));
  const auto [entry, isNew] = standIns_.try_emplace(
      isGeneric(callee)
          ? std::pair<const void*, std::string>(nullptr, fmt::format("{}/{}/{}", spelling, argumentCount, isInLibrary))
          : std::pair<const void*, std::string>(callee.function->getCanonicalDecl(), ""));
  StandIn& standIn = entry->second;
  const std::string name = fmt::format("__reel_call{}", standIns_.size());
  if (isNew && isBuiltin) {
    builtins += definitionOf(callee, name, spelling, argumentCount, isInLibrary) + "\n";
    standIn.name = "::" + name;
  } else if (isNew) {
    const FunctionDecl* first = nullptr;
    for (const FunctionDecl* next = callee.function->getMostRecentDecl(); next != nullptr;
         next = next->getPreviousDecl()) {
      if (!next->isImplicit() && next->getLexicalDeclContext()->getRedeclContext()->isFileContext()) first = next;
    }
    if (first == nullptr) return {};
    Callee declared = callee;
    declared.function = first;
    const std::string qualified = "::" + qualifiedNameOf(*first);
    standIn = {qualified.substr(0, qualified.rfind(':') + 1) + name, endInNamespace(*first, unit_.source())};
    edits.push_back({{standIn.offset, standIn.offset},
                     definitionOf(declared, name, qualified, argumentCount, isInLibrary) +
                         (callee.effects->isBuiltIn ? "" : unit_.source().markerAt(standIn.offset))});
  }
  return standIn.offset <= offset ? standIn.name : "";
}

}  // namespace reel::instrumenter::cxx
