#include <clang/AST/Attr.h>
#include <clang/AST/TypeLoc.h>
#include <llvm/Support/SaveAndRestore.h>

#include "rewrite/function_rewriter.h"
#include "rewrite/unsupported.h"

namespace reel::instrumenter {

using namespace clang;
using format::Op;
using format::Storage;

namespace {

const TypeSourceInfo* writtenType(const Decl& declaration) {
  if (const auto* alias = dyn_cast<TypedefNameDecl>(&declaration)) return alias->getTypeSourceInfo();
  return llvm::cast<DeclaratorDecl>(declaration).getTypeSourceInfo();
}

/// Where the specifiers that all declarators share end.
unsigned declaratorStart(const Decl& declaration, const SourceText& source) {
  unsigned start = source.offsetOf(declaration.getLocation());
  for (TypeLoc type = writtenType(declaration)->getTypeLoc(); !type.isNull(); type = type.getNextTypeLoc()) {
    if (const auto atomic = type.getAs<AtomicTypeLoc>(); atomic && atomic.getLParenLoc().isValid()) break;
    if (const auto pointer = type.getAs<PointerTypeLoc>())
      start = std::min(start, source.offsetOf(pointer.getStarLoc()));
    if (const auto group = type.getAs<ParenTypeLoc>()) start = std::min(start, source.offsetOf(group.getLParenLoc()));
  }
  return start;
}

Place placeOf(const Local& local) {
  return {.object = local.declaration->getNameAsString(),
          .type = local.declaration->getType(),
          .slotVariable = local.isInSlots() ? &local : nullptr,
          .address = {Operand::inSlot(local.slot)},
          .isNamed = true};
}

}  // namespace

FunctionRewriter::FunctionRewriter(Unit& unit, const FunctionDecl& declaration)
    : unit_(unit),
      source_(unit.source()),
      types_(unit.types()),
      ast_(unit.ast()),
      declaration_(declaration),
      locals_(declaration, types_),
      out_(function_,
           {.guarded = unit.formOf(declaration) == Form::Guarded,
            .audit = unit.options().audit && !unit.secrets().areChecked(),
            .optimises = unit.options().optimises,
            // Their debug information would take a tenth of the build.
            .own = unit.options().compiler == Compiler::Clang ? "__attribute__((__nodebug__)) " : ""},
           locals_.slotCount()),
      flows_(unit, {&declaration}, function_, [this](const ValueDecl& variable) {
        const Local* local = locals_.find(&variable);
        return local != nullptr ? local->index : format::kNoVariable;
      }) {
  const Position position = unit.positionOf(declaration.getLocation());
  function_.name = declaration.getNameAsString();
  function_.file = position.file;
  function_.line = position.line;
  function_.isExternal = declaration.isExternallyVisible();
  function_.resultType = types_.indexOf(declaration.getReturnType());
  function_.parameterCount = declaration.getNumParams();
  describeVariables();
  tailCalls_ = chainingTailCalls(declaration);
}

void FunctionRewriter::describeVariables() {
  for (const Local& local : locals_.all()) {
    const VarDecl* variable = local.declaration;
    function_.variables.push_back(
        {variable != nullptr ? variable->getNameAsString() : "",
         variable != nullptr ? types_.indexOf(variable->getType()) : format::kVoidType, local.storage,
         local.storage == Storage::Global ? unit_.globalIndex(*variable) : local.slot, local.outer, local.lengthSlots});
    for (const Leaf& leaf : local.storage == Storage::Fields ? local.words : std::vector<Leaf>())
      function_.variables.back().fieldOffsets.push_back(leaf.offset);
    // An object needs an address. The keyword changes nothing else, so the plain body may lose it too.
    if (variable == nullptr || local.storage != Storage::Object || variable->getStorageClass() != SC_Register) continue;
    for (const Token& token : source_.tokensIn(source_.spanOf({variable->getBeginLoc(), variable->getLocation()}))) {
      if (source_.spelling(token) == "register") source_.blank(token.span);
    }
  }
}

std::string FunctionRewriter::body(std::string_view whenOff) {
  const auto* block = llvm::cast<CompoundStmt>(declaration_.getBody());
  const std::string text = out_.collect([&] {
    enterFunction();
    out_.put("{{");
    statementsOf(block);
    if (out_.isReachable()) {
      step(block->getRBracLoc());
      leaveTo(format::kNoVariable);
      passResult(nullptr);
      out_.leave({});
    }
    out_.put("}}{}", declaration_.isMain() && declaration_.getReturnType()->isIntegerType() ? "return 0;" : "");
  });

  llvm::DenseSet<std::pair<std::uint32_t, std::uint32_t>> lines;
  for (format::Site& site : function_.sites) {
    if (site.kind == format::SiteKind::Step && lines.insert({site.file, site.line}).second)
      site.kind = format::SiteKind::LineStep;
  }
  const std::string literals = locals_.literalStorage() == nullptr
                                   ? ""
                                   : fmt::format("char __rL[{}]__attribute__((__aligned__({})));",
                                                 locals_.literalBytes(), locals_.literalAlignment());
  return fmt::format("{{{}{}{{{}{}{}}}{}}}", source_.marker(declaration_.getLocation()), tailDeclarations_, literals,
                     out_.finish(unit_.table().functions.size(), whenOff), text, tailExits_);
}

void FunctionRewriter::enterFunction() {
  out_.setPosition(unit_.positionOf(declaration_.getLocation()));
  const bool isPassed = unit_.passingOf(declaration_).arguments;
  std::string words;
  std::size_t count = 0;
  for (const ParmVarDecl* parameter : declaration_.parameters()) {
    words += wordsText(parameter->getNameAsString(), parameter->getType());
    count += types_.wordsOf(parameter->getType()).size();
  }
  isPassed ? out_.enterWith(words, count) : out_.enter();

  std::size_t word = 0;
  std::vector<const Local*> unrecorded;  // objects, which may need the runtime, and so the whole frame
  const std::vector<const Local*> variables = locals_.onlyIn(locals_.functionScope(), format::kNoVariable);
  for (const Local* local : llvm::reverse(variables)) {
    if (local == locals_.literalStorage()) {
      out_.forgetInReplay(local->slot);
      out_.locate(local->slot, "__rL", Operand::constant(locals_.literalBytes()), "sizeof __rL");
    } else if (local->declaration == nullptr || local->declaration->getName().empty()) {
      forget({local});
      continue;
    } else {
      const Place own = placeOf(*local);
      const Value given = isPassed ? takePassed(own.object, own.type, word) : Value{.type = own.type};
      if (!initialize(*local, given)) unrecorded.push_back(local);
      recordLengths(*local);
    }
  }
  enterScope(locals_.functionScope());
  for (const Local* local : unrecorded) captureStore(placeOf(*local));
  out_.flush();
}

void FunctionRewriter::enterScope(Scope scope) {
  scope_ = scope;
  out_.setScope(scope, scope == format::kNoVariable ? 0 : locals_.at(scope).objects);
}

bool FunctionRewriter::runsCleanups(Scope target) const {
  return llvm::any_of(locals_.onlyIn(scope_, target), [](const Local* local) {
    return local->declaration != nullptr && local->declaration->hasAttr<CleanupAttr>();
  });
}

void FunctionRewriter::leaveTo(Scope target) {
  const Scope inner = scope_;
  const Scope outer = locals_.commonScope(inner, target);
  const unsigned objects = outer == format::kNoVariable ? 0 : locals_.at(outer).objects;
  out_.setScope(inner, objects);
  if (runsCleanups(target)) out_.beginCleanups();
  for (const Local* local : locals_.onlyIn(inner, target)) {
    if (local->storage != Storage::Object) continue;
    if (const auto* cleanup = local->declaration != nullptr ? local->declaration->getAttr<CleanupAttr>() : nullptr) {
      const FunctionDecl& callee = *cleanup->getFunctionDecl();
      out_.setScope(local->index, objects);
      out_.cleanupCall(
          {.kind = callee.getName() == "__reel_close_scope" ? format::CallKind::Contained : kindOf(callee, nullptr),
           .callee = callee.getNameAsString(),
           .arguments = {{types_.indexOf(ast_.getPointerType(local->declaration->getType())), local->slot, true}}});
    }
    out_.range(Op::Release, Operand::inSlot(local->slot), Operand::inSlot(static_cast<format::Slot>(local->slot + 1)));
  }
  enterScope(inner);
}

void FunctionRewriter::forget(const std::vector<const Local*>& variables) {
  for (const Local* local : variables) {
    for (format::Slot slot = local->slot; slot < local->endSlot(); ++slot) out_.poison(slot);
    for (const format::Slot length : local->lengthSlots) out_.poison(length);
  }
}

void FunctionRewriter::locate(const Local& local) {
  const std::string name = local.declaration->getNameAsString();
  const auto size = types_.sizeOf(local.declaration->getType());
  // An array that takes its length from its initialiser has no sizeof inside it.
  const std::string sizeText = size ? std::to_string(*size) : "sizeof " + name;
  out_.locate(local.slot, "&" + name, size ? Operand::constant(*size) : Operand(), sizeText);
  if (unit_.secrets().areChecked()) out_.hook(fmt::format("__reel_unset(&{},{});", name, sizeText));
}

/// Returns false for an object whose bytes have yet to be recorded.
bool FunctionRewriter::initialize(const Local& local, const Value& initial, bool isLocated) {
  Place own = placeOf(local);
  if (local.isInSlots()) return assignSlots(own, initial), true;
  if (!isLocated) out_.forgetInReplay(local.slot);
  locate(local);
  if (unit_.secrets().areChecked()) {
    out_.hook(fmt::format("__reel_unmark(&{0},sizeof {0});", own.object));
    own.isSecret = unit_.secrets().isSecret(local.declaration);
    markSecrets(own);
    return false;
  }
  const auto shape = types_.shapeOf(own.type);
  if (!shape || initial.operand.isOpaque()) return storeFields(own, initial);
  out_.audit(initial.operand, own.object, *shape);
  out_.store(own.address, initial.operand, *shape);
  return true;
}

void FunctionRewriter::recordLengths(const Local& local) {
  for (const auto& [slot, array] : llvm::zip(local.lengthSlots, variableArraysOf(*local.declaration))) {
    out_.assign(slot, {}, "sizeof " + array, {});
  }
}

// Each declarator becomes a declaration of its own, so that hooks can stand between them.
void FunctionRewriter::declarations(const DeclStmt* node) {
  Span whole = source_.spanOf(node->getSourceRange());
  whole.begin = source_.declarationStart(whole.begin);
  std::vector<const Decl*> declarators;
  llvm::copy_if(node->decls(), std::back_inserter(declarators),
                [](const Decl* declaration) { return isa<DeclaratorDecl, TypedefNameDecl>(declaration); });
  if (llvm::any_of(node->decls(), [](const Decl* declaration) { return declaration->isInvalidDecl(); })) {
    throw Unsupported("Clang cannot parse one of its declarations");
  }
  const auto isAutomatic = [](const Decl* declaration) {
    return isa<VarDecl>(declaration) && llvm::cast<VarDecl>(declaration)->hasLocalStorage();
  };
  const bool doesWork = llvm::any_of(declarators, [&](const Decl* declaration) {
    return writtenType(*declaration)->getType()->isVariablyModifiedType() ||
           (isAutomatic(declaration) && llvm::cast<VarDecl>(declaration)->hasInit());
  });
  if (doesWork) {
    step(node->getBeginLoc(), node);
  } else {
    moveTo(node->getBeginLoc());
  }
  if (llvm::none_of(declarators, isAutomatic)) {
    std::vector<Edit> edits;
    for (const Decl* declaration : declarators) lengthEdits(*declaration, edits);
    out_.put("{}", source_.splice(whole, std::move(edits)));
    for (const Decl* declaration : declarators) {
      if (const Local* local = locals_.find(declaration)) {
        enterScope(local->index);
        recordLengths(*local);
      }
    }
    return;
  }

  const Span shared{whole.begin, declaratorStart(*declarators.front(), source_)};
  std::string specifiers = source_.text(shared);
  std::string repeated = specifiers;
  for (const Decl* declaration : node->decls()) {  // a struct or enum is defined once, and named after that
    const auto* tag = dyn_cast<TagDecl>(declaration);
    if (tag == nullptr || !tag->isThisDeclarationADefinition() || declarators.size() == 1) continue;
    const Span braces = source_.spanOf(tag->getBraceRange());
    const std::string name = tag->getName().empty() ? " " + out_.newName() + " " : "";
    specifiers = source_.splice(shared, {{{braces.begin, braces.begin}, name}});
    repeated = source_.splice(shared, {{braces, name}});
    break;
  }
  unsigned begin = shared.end;
  for (const Decl* declaration : declarators) {
    const unsigned end = source_.find(begin, declaration == declarators.back() ? tok::semi : tok::comma).span.begin;
    if (const auto* variable = dyn_cast<VarDecl>(declaration)) {
      declareVariable(*variable, {begin, end}, specifiers);
    } else {
      out_.put("{} {};", specifiers, source_.text(Span{begin, end}));
    }
    begin = end + 1;
    specifiers = repeated;
  }
}

void FunctionRewriter::declareVariable(const VarDecl& variable, Span declarator, std::string_view specifiers) {
  const Local& local = *locals_.find(&variable);
  const Expr* initializer = variable.getInit();
  out_.checkIfDue();
  if (!local.isInSlots()) out_.catchUp();  // it may overflow the stack
  if (variable.hasAttr<CleanupAttr>()) out_.guardCleanup();
  // In an initialiser's calls the variable is in scope, and its slot still has the last owner's value.
  const bool isSeenEarly =
      initializer != nullptr &&
      (disturbanceOf(initializer).mayEndChunk || mentions(initializer, &variable) || isa<InitListExpr>(initializer));
  std::vector<Edit> edits;
  lengthEdits(variable, edits);
  if (isSeenEarly && !edits.empty())
    throw Unsupported("a variable has side effects in both its type and its initialiser");
  if (isSeenEarly) forget({&local});
  enterScope(local.index);
  initializing_.push_back(&local);
  const llvm::SaveAndRestore hiding(hidesResults_, hidesResults_ || unit_.secrets().isSecret(&variable));
  Value initial{.type = variable.getType()};
  if (variable.isConstexpr()) {
    initial.text = variable.getNameAsString();  // its initialiser must stay a constant
  } else if (initializer != nullptr && !types_.wordsOf(variable.getType()).empty() && !isa<InitListExpr>(initializer)) {
    const std::string text = enclosed([&] { return (initial = value(initializer)).text; });
    initial.text = variable.getNameAsString();
    edits.push_back({source_.spanOf(initializer->getSourceRange()), text});
  } else if (initializer != nullptr) {
    initializerEdits(initializer, edits);
  }
  initializing_.pop_back();
  out_.put("{} {};", specifiers, source_.splice(declarator, std::move(edits)));
  // Should the compiler see another type than Clang does, the function goes without hooks, and shows no wrong value.
  if (const auto size = types_.sizeOf(variable.getType()); size && unit_.options().compiler == Compiler::Gcc) {
    out_.put("_Static_assert(sizeof {}=={},\"Clang sees another type\");", variable.getNameAsString(), *size);
  }

  const bool isEmpty = local.isInSlots() && initializer == nullptr;
  if (isEmpty) forget({&local});
  const bool isRecorded = isEmpty || initialize(local, initial, isSeenEarly);
  recordLengths(local);
  if (!isRecorded && initializer != nullptr) captureStore(placeOf(local));
}

void FunctionRewriter::lengthEdits(const Decl& declaration, std::vector<Edit>& edits) {
  for (TypeLoc type = writtenType(declaration)->getTypeLoc(); !type.isNull(); type = type.getNextTypeLoc()) {
    if (const auto copied = type.getAs<TypeOfExprTypeLoc>()) {
      const Expr* operand = copied.getUnderlyingExpr();
      if (operand->getType()->isVariablyModifiedType() && operand->HasSideEffects(ast_))
        throw Unsupported("the operand of a typeof has side effects");
    }
    const auto array = type.getAs<VariableArrayTypeLoc>();
    const Expr* length = array ? array.getTypePtr()->getSizeExpr() : nullptr;
    if (length == nullptr) continue;
    // Compilers evaluate the lengths in different orders, so only one can have hooks.
    if (!length->HasSideEffects(ast_) && !disturbanceOf(length).mayEndChunk) continue;
    if (!edits.empty()) throw Unsupported("two lengths of an array have side effects");
    edits.push_back({source_.spanOf(length->getSourceRange()), enclosed([&] { return value(length).text; })});
  }
}

// Both compilers evaluate the elements in the order of the fields, and only those that no later one overrides.
void FunctionRewriter::initializerEdits(const Expr* initializer, std::vector<Edit>& edits) {
  if (const auto* list = dyn_cast<InitListExpr>(initializer)) {
    const Expr* previous = nullptr;
    for (const Expr* element : list->inits()) {
      if (element != nullptr && element != previous) initializerEdits(previous = element, edits);
    }
    return;
  }
  if (isa<ImplicitValueInitExpr, NoInitExpr>(initializer) || initializer->getType()->isArrayType()) return;
  if (isa<DesignatedInitUpdateExpr>(initializer)) throw Unsupported("an initialiser overrides part of a struct value");
  if (initializer->isConstantInitializer(unit_.ast(), false) && !disturbanceOf(initializer).mayEndChunk) return;
  const Span span = source_.spanOf(initializer->getSourceRange());
  if (llvm::any_of(llvm::reverse(edits), [&](const Edit& edit) { return edit.span.begin == span.begin; })) return;
  const Emitter::Mark mark = out_.mark();
  edits.push_back({span, enclosed([&] {
                     out_.checkIfDue();
                     return value(initializer).text;
                   })});
  out_.release(mark);
}

}  // namespace reel::instrumenter
