#include "rewrite/unit.h"

#include <clang/AST/Attr.h>
#include <clang/Basic/SourceManager.h>
#include <fmt/ranges.h>

#include "effects/effect_text.h"
#include "reel/format/records.h"
#include "reel/format/table_section.h"
#include "rewrite/facts.h"
#include "rewrite/hook_text.h"
#include "rewrite/quoting.h"
#include "rewrite/unsupported.h"

namespace reel::instrumenter {

using namespace clang;

Unit::Unit(ASTContext& ast, std::string text, const RewriteOptions& options, const std::vector<ParseError>& errors)
    : ast_(ast),
      options_(options),
      errors_(errors),
      table_{.name = options.name},
      secrets_(ast, options.configuration, text),
      opensScopes_(llvm::StringRef(text).count("__reel_open_own_scope") > 1),
      source_(std::move(text), ast.getSourceManager(), ast.getLangOpts(),
              [&](const std::string& path) { return options.configuration.choiceForFile(path) == Choice::Include; }),
      sourceFiles_(source_.projectFiles()),
      types_(ast, table_.types, options.compiler, secrets_) {
  for (const Decl* declaration : ast.getTranslationUnitDecl()->decls()) {
    if (const auto* chooser = declaration->getAttr<IFuncAttr>()) resolvers_.emplace(chooser->getResolver());
  }
}

Position Unit::positionOf(SourceLocation location) {
  const PresumedLoc place = ast_.getSourceManager().getPresumedLoc(location);
  if (place.isInvalid()) throw Unsupported("part of it has no place in the source");
  auto known = files_.find(place.getFilename());
  if (known == files_.end()) {
    known = files_.emplace(place.getFilename(), table_.files.size()).first;
    table_.files.push_back(sourceFiles_.load(known->first));
  }
  return {known->second, place.getLine()};
}

bool Unit::hasTableAddress(const VarDecl& variable) {
  return !variable.isStaticLocal() && variable.getTLSKind() == VarDecl::TLS_None &&
         variable.hasDefinition() != VarDecl::DeclarationOnly;
}

std::uint32_t Unit::textIndex(const std::string& text) {
  if (text.empty()) return 0;
  const auto [entry, isNew] = texts_.try_emplace(text, table_.texts.size() + 1);
  if (isNew) table_.texts += '\0' + text;
  return entry->second;
}

std::uint32_t Unit::globalIndex(const VarDecl& variable) {
  const auto [entry, isNew] = globals_.try_emplace(variable.getCanonicalDecl(), table_.globals.size());
  if (isNew) {
    const QualType type = variable.getMostRecentDecl()->getType();
    table_.globals.push_back({.name = options_.isCxx ? qualifiedNameOf(variable) : variable.getNameAsString(),
                              .type = types_.indexOf(type),
                              .isExternal = variable.isExternallyVisible(),
                              .isDefined = variable.hasDefinition() != VarDecl::DeclarationOnly,
                              .isConstant = type.isConstant(ast_) && !type.isVolatileQualified(),
                              .isThreadLocal = variable.getTLSKind() != VarDecl::TLS_None,
                              .isLocal = variable.isStaticLocal()});
  }
  return entry->second;
}

// A table that named a variable of another unit would need it at link time, even where all code that uses it is dead.
std::string Unit::locateText(const VarDecl& variable) {
  if (hasTableAddress(variable)) return {};
  const std::uint32_t index = globalIndex(variable);
  const bool perThread = table_.globals[index].isThreadLocal;
  const std::string flag =
      perThread
          ? fmt::format("__reel_located_here[{}]",
                        threadLocals_.try_emplace(variable.getCanonicalDecl(), threadLocals_.size()).first->second)
          : fmt::format("__reel_located[{}]", index);
  return fmt::format("if(__builtin_expect(!{0},0)){{__reel_locate(&__reel_unit,{1},&{3},{2});{0}=1;}}", flag, index,
                     perThread ? std::max<std::uint64_t>(types_.sizeOf(variable.getType()).value_or(0), 1) : 0,
                     variable.getNameAsString());
}

std::string Unit::announceText(const VarDecl& variable, std::string_view name) {
  return fmt::format(
      "(__reel_located_here[{0}]||(__reel_located_here[{0}]=1,__reel_locate(&__reel_unit,{1},__builtin_addressof({2}),"
      "1),"
      "__reel_made_static(__builtin_addressof({2}),sizeof({2}))))",
      threadLocals_.try_emplace(variable.getCanonicalDecl(), threadLocals_.size()).first->second, globalIndex(variable),
      name);
}

bool Unit::isLibraryFunction(const FunctionDecl& function) const {
  if (const FunctionDecl* definition = function.getDefinition())
    return !source_.isProjectCode(definition->getLocation());
  return llvm::any_of(function.redecls(), [this](const FunctionDecl* declaration) {
    return declaration->isImplicit()
               ? declaration->getBuiltinID() != 0 || declaration->getName().starts_with("__builtin_")
               : !source_.isProjectCode(declaration->getLocation());
  });
}

const Effects* Unit::effectsOf(const FunctionDecl& function, std::string_view name) const {
  const Effects* effects = options_.configuration.effects.find(name);
  if (effects == nullptr) return nullptr;
  // A program may have a function of its own under a name from libc.
  const bool isOurs = effects->isBuiltIn ? !isLibraryFunction(function) && function.getBuiltinID() == 0
                                         : function.isDefined() && !isLibraryFunction(function);
  return isOurs ? nullptr : effects;
}

void Unit::noteAddressTaken(const FunctionDecl& function) {
  const Effects* effects = effectsOf(function, function.getName());
  const auto isWord = [this](QualType type) {
    const auto shape = types_.shapeOf(type);
    return shape && !shape->isFloat;
  };
  const bool isCallable =
      function.hasPrototype() && !function.isVariadic() && !function.isImplicit() &&
      function.getLexicalDeclContext()->isTranslationUnit() &&
      llvm::all_of(function.parameters(), [&](const ParmVarDecl* parameter) { return isWord(parameter->getType()); });
  if (effects != nullptr && isCallable && effects->arity <= function.getNumParams()) {
    described_.try_emplace(function.getMostRecentDecl(), effects);
  }
}

Unit::Addresses Unit::tableAddresses() const {
  Addresses addresses;
  for (const auto& [variable, index] : globals_) {
    if (hasTableAddress(*variable)) addresses[index] = "&" + variable->getNameAsString();
  }
  return addresses;
}

// The first lines give the unit its name and folder in the debug information, so they stay first.
std::string Unit::assemble(std::vector<Edit> edits, const std::string& prelude, const std::string& ending,
                           const Addresses& addresses) const {
  const std::string text = source_.edited(std::move(edits));
  const std::size_t builtIn = text.find("\"<built-in>\"");
  const std::size_t headEnd = builtIn == std::string::npos ? 0 : text.rfind('\n', builtIn) + 1;
  return text.substr(0, headEnd) + prologue(prelude) + text.substr(headEnd) + lineMarker("<reel>", 1) + ending +
         epilogue(addresses);
}

std::string Unit::prologue(const std::string& prelude) const {
  std::string text = lineMarker("<reel>", 1) + prelude;
  if (!options_.isCxx)
    text +=
        fmt::format("static struct __reel_module __reel_unit;\nstatic char __reel_located[{}];\n", globals_.size() + 1);
  if (!threadLocals_.empty())
    text += fmt::format("static __thread char __reel_located_here[{}];\n", threadLocals_.size());
  return text;
}

std::string Unit::describedTable() const {
  std::string thunks;
  std::string entries;
  for (const auto& [function, effects] : described_) {
    EffectOperands operands{.old = "old"};
    for (const ParmVarDecl* parameter : function->parameters()) {
      const bool isData = !parameter->getType()->isFunctionPointerType();
      operands.arguments.push_back(
          fmt::format("(({})a[{}])", isData ? types_.spell(parameter->getType()) : "void*", operands.arguments.size()));
    }
    if (types_.shapeOf(function->getReturnType()))
      operands.result = fmt::format("(({})r)", types_.spell(function->getReturnType()));
    const EffectText text = effectText(*effects, operands);
    const std::string name = function->getNameAsString();
    thunks += fmt::format(
        "static void __reel_effects_{}(int after,unsigned long*a,unsigned long r,unsigned long*old)"
        "{{if(after){{{}}}else{{{}}}}}\n",
        name, text.after, text.before);
    entries += fmt::format("{{(void(*)(void)){0},__reel_effects_{0}}},", name);
  }
  return fmt::format("{}static const struct __reel_described __reel_described_here[]={{{}{{0,0}}}};\n", thunks,
                     entries);
}

std::string Unit::epilogue(const Addresses& addresses) const {
  std::string list;
  for (std::uint32_t i = 0; i < globals_.size(); ++i) list += (addresses.contains(i) ? addresses.at(i) : "0") + ",";
  std::string marks;
  for (const auto& [variable, index] : globals_) {
    const QualType type = variable->getMostRecentDecl()->getType();
    const std::string address = fmt::format("__reel_addresses[{}]", index);
    const std::string size = std::to_string(types_.sizeOf(type).value_or(0));
    const std::string text =
        secrets_.markText(address, size, type, secrets_.isSecret(variable), format::SecretKind::Bytes, ";");
    if (addresses.contains(index) && !text.empty())
      marks += fmt::format("{}__reel_marked({},{});", text, address, size);
  }
  const unsigned flags = (options_.isCxx ? format::kIsCxx : 0) | (secrets_.exist() ? format::kNamesSecrets : 0) |
                         (secrets_.areChecked() ? format::kChecksSecrets : 0) | (dropsHooks_ ? format::kDropsHooks : 0);
  std::string markers;
  for (const auto& [marker, isHidden] : markers_) {
    markers += fmt::format("{} const char {} __attribute__((__weak__,__visibility__(\"{}\")))=0;\n",
                           options_.isCxx ? "extern \"C\"" : "", marker, isHidden ? "hidden" : "default");
  }
  const format::SectionPiece piece = format::toSectionPiece(table_);
  const std::string assembly = fmt::format(".pushsection {},\"\",@progbits\n.ascii {}\n.popsection\n",
                                           format::kTableSection, stringLiteral(piece.bytes));
  // Priority 1 runs before any constructor of the program's.
  return markers + describedTable() +
         fmt::format(R"(
static const volatile void* const __reel_addresses[]={{{}0}};
static unsigned __reel_off[{}];
static const unsigned __reel_pinned[]={{{}~0u}};
{} struct __reel_module __reel_unit={{__reel_off,{:#x}ul,{},{},{},{},__reel_addresses,__reel_described_here,0,{},__reel_pinned}};{}
__attribute__((__constructor__(1))) static void __reel_start(int argc,char**argv,char**environment)
{{__reel_register(&__reel_unit,argc,argv,environment);{}}}
__attribute__((__destructor__(1))) static void __reel_stop(void){{__reel_unregister(&__reel_unit);}}
__asm__({});
)",
                     list, table_.functions.size() + 1, pinned_, options_.isCxx ? "namespace{" : "static", piece.hash,
                     format::kEncoding, table_.functions.size(), globals_.size(), described_.size(), flags,
                     options_.isCxx ? "}" : "", marks, stringLiteral(assembly));
}

}  // namespace reel::instrumenter
