#include "rewrite/cxx/frame.h"

#include <clang/AST/ASTLambda.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/StmtCXX.h>
#include <llvm/ADT/Sequence.h>

#include "rewrite/facts.h"
#include "rewrite/unsupported.h"

namespace reel::instrumenter::cxx {

using namespace clang;
using format::kNoSlot;
using format::Storage;
using llvm::all_of;
using llvm::any_of;

namespace {

const VarDecl* asVariable(const ValueDecl* declaration) { return dyn_cast_or_null<VarDecl>(declaration); }

bool isInitialised(const ValueDecl* declaration) {
  const VarDecl* variable = asVariable(declaration);
  return variable == nullptr || isa<ParmVarDecl>(variable) || variable->isExceptionVariable() ||
         (variable->hasInit() && !leavesUninitialised(*variable->getInit()));
}

/// The compiler makes promises and awaiters where no hook sees them.
bool isPartOfCoroutine(const FunctionDecl& function) {
  return function.getIdentifier() != nullptr &&
         (function.getName().starts_with("await_") || function.getName() == "get_return_object");
}

}  // namespace

Frame::Frame(Context context, const Body& body, const Survey& survey, format::Function& function)
    : context_(context),
      body_(body),
      survey_(survey),
      function_(function),
      isCoroutine_(isa<CoroutineBodyStmt>(body.first().getBody())) {
  addParameters();
  function_.parameterCount = variables_.size();
  if (isLambdaCallOperator(&body.first())) addCaptures();
}

Frame::Scope Frame::add(unsigned offset, const std::string& name, Role role, Scope outer) {
  const auto [entry, isNew] = indices_.try_emplace({offset, name}, variables_.size());
  if (isNew) {
    variables_.push_back({.role = role, .text = name.substr(0, name.find('#'))});
    function_.variables.push_back({.name = name, .outer = outer});
  }
  return entry->second;
}

void Frame::addParameters() {
  const SourceText& source = context_.unit.source();
  const auto* method = dyn_cast<CXXMethodDecl>(&body_.first());
  if (method != nullptr && method->isImplicitObjectMemberFunction() && !method->getParent()->isLambda()) {
    outermost_ = add(0, "this", Role::This, outermost_);
    for (const FunctionDecl* instance : body_.instances)
      variables_[outermost_].types.push_back(cast<CXXMethodDecl>(instance)->getThisType());
  }
  // By their offset, and by their place in a pack.
  std::map<std::pair<unsigned, unsigned>, std::vector<const ParmVarDecl*>> parameters;
  for (const FunctionDecl* instance : body_.instances) {
    std::map<unsigned, unsigned> counts;
    for (const ParmVarDecl* parameter : instance->parameters()) {
      const unsigned offset = parameter->getName().empty() ? 0 : source.offsetOf(parameter->getLocation());
      if (offset != 0) parameters[{offset, counts[offset]++}].push_back(parameter);
    }
  }
  for (const auto& [key, instances] : parameters) {
    const std::string name = instances.front()->getNameAsString();
    const bool isPack = source.tokensIn({0, key.first}).back().kind == tok::ellipsis;
    outermost_ = add(key.first, isPack ? fmt::format("{}#{}", name, key.second) : name,
                     isPack ? Role::Element : Role::Parameter, outermost_);
    if (isPack) ++variables_[outermost_ - key.second].elements;
    for (const ParmVarDecl* parameter : instances) {
      variables_[outermost_].instances.push_back(parameter);
      variables_[outermost_].types.push_back(parameter->getType().getNonReferenceType());
    }
  }
}

// To name what one instance does not capture would make it capture that.
void Frame::addCaptures() {
  llvm::MapVector<llvm::StringRef, Variable> captures;
  for (const FunctionDecl* instance : body_.instances) {
    const CXXRecordDecl& closure = *cast<CXXMethodDecl>(instance)->getParent();
    for (const auto& [capture, field] : llvm::zip(closure.captures(), closure.fields())) {
      const ValueDecl* captured = capture.capturesVariable() ? capture.getCapturedVar() : nullptr;
      if (captured == nullptr ? capture.getCaptureKind() != LCK_This
                              : captured->getName().empty() || captured->getType()->isVariablyModifiedType())
        continue;
      const SourceText& source = context_.unit.source();
      if (captured != nullptr &&
          source.tokensIn({0, source.offsetOf(captured->getLocation())}).back().kind == tok::ellipsis)
        continue;
      Variable& variable = captures[captured != nullptr ? captured->getName() : "this"];
      variable.types.push_back(field->getType().getNonReferenceType());
      variable.role = captured != nullptr ? Role::Capture : Role::This;
    }
  }
  for (const auto& [name, variable] : captures) {
    const bool isHidden =
        any_of(variables_, [&, name = name](const Variable& parameter) { return parameter.text == name; });
    if (variable.types.size() != body_.instances.size() || isHidden) continue;
    outermost_ = add(0, name.str(), variable.role, outermost_);
    variables_[outermost_].types = variable.types;
  }
}

Frame::Scope Frame::declare(const VarDecl& variable, Scope outer) {
  const SourceText& source = context_.unit.source();
  const auto addInstance = [&](const ValueDecl& declaration, Role role) {
    outer = add(source.offsetOf(declaration.getLocation()), declaration.getNameAsString(), role, outer);
    variables_[outer].instances.push_back(&declaration);
    variables_[outer].types.push_back(declaration.getType().getNonReferenceType());
    variables_[outer].isCopy = !variable.getType()->isReferenceType();
  };
  if (const auto* whole = dyn_cast<DecompositionDecl>(&variable)) {
    for (const BindingDecl* binding : whole->bindings()) {
      if (binding->getBinding() != nullptr) addInstance(*binding, Role::Binding);
    }
  } else if (!variable.getName().empty() && !variable.hasExternalStorage() && !variable.isInvalidDecl()) {
    addInstance(variable, Role::Local);
  }
  return outer;
}

Storage Frame::storageOf(const Variable& variable) const {
  if (variable.role == Role::This) return Storage::Slot;
  if (variable.role != Role::Local && variable.role != Role::Parameter) return Storage::Reference;
  const VarDecl& first = *asVariable(variable.instances.front());
  const unsigned offset = context_.unit.source().offsetOf(first.getLocation());
  const bool livesLonger = !first.hasLocalStorage() || first.isExceptionVariable() || isCoroutine_ ||
                           survey_.returned.contains(offset) ||
                           any_of(variable.instances, [&](const ValueDecl* instance) {
                             return instance->getType()->isReferenceType() ||
                                    (variable.role == Role::Parameter && instance->getType()->isRecordType());
                           });
  if (livesLonger) return Storage::Reference;
  const bool fits = all_of(variable.types, [this](QualType type) {
    return context_.unit.types().shapeOf(type) && !type.isVolatileQualified();
  });
  if (first.hasAttr<AsmLabelAttr>()) throw Unsupported("it keeps a variable in a named register");
  return fits && !survey_.inMemory.contains(offset) && !survey_.callsSetjmp && !first.hasAttr<CleanupAttr>() &&
                 !context_.unit.secrets().isSecret(&first)
             ? Storage::Slot
             : Storage::Object;
}

void Frame::assignSlots() {
  TypeTable& types = context_.unit.types();
  const ASTContext& ast = context_.unit.ast();
  std::uint32_t next = format::kResultSlot + 1;
  for (const auto& [variable, entry] : llvm::zip(variables_, function_.variables)) {
    const QualType first = variable.types.front();
    const bool isVariableLength = any_of(variable.types, [](QualType type) { return type->isVariablyModifiedType(); });
    const bool differs = variable.role == Role::Element || !all_of(variable.types, [&](QualType type) {
                           return ast.hasSameUnqualifiedType(type, first);
                         });
    entry.type = differs && isVariableLength
                     ? format::kVoidType
                     : types.indexOf(first->getContainedDeducedType() != nullptr ? first.getCanonicalType() : first);
    entry.storage = storageOf(variable);
    entry.place = std::exchange(next, next + (entry.storage == Storage::Object ? 2 : 1));
    if (first->isVariableArrayType() && entry.storage == Storage::Object &&
        !ast.getAsArrayType(first)->getElementType()->isVariablyModifiedType())
      entry.lengthSlots = {static_cast<format::Slot>(entry.place + 1)};
    if (!differs || isVariableLength) continue;
    entry.typeSlot = static_cast<format::Slot>(next++);
    for (const QualType type : variable.types) types.addMangledName(type);
  }
  if (next >> format::kSlotCountBits != 0) throw Unsupported("it has over 2,000 variables");
  function_.frameSlots = next;
}

bool Frame::ownsNoObject() const {
  return all_of(llvm::zip(variables_, function_.variables), [](const auto& both) {
    const auto& [variable, entry] = both;
    return entry.storage == Storage::Slot || variable.role == Role::Capture ||
           all_of(variable.instances, [](const ValueDecl* instance) {
             const VarDecl* declaration = asVariable(instance);
             return declaration != nullptr &&
                    (!declaration->hasLocalStorage() || (declaration->getType()->isReferenceType() &&
                                                         !isa_and_nonnull<ExprWithCleanups>(declaration->getInit())));
           });
  });
}

Frame::Scope Frame::indexOf(const ValueDecl& variable) const {
  if (variable.getIdentifier() == nullptr || variable.getLocation().isInvalid()) return format::kNoVariable;
  const auto found =
      indices_.find({context_.unit.source().offsetOf(variable.getLocation()), variable.getNameAsString()});
  return found != indices_.end() ? found->second : format::kNoVariable;
}

format::Slot Frame::valueSlotOf(const ValueDecl* variable) const {
  const Scope index = indexOf(*variable);
  const bool isInSlot = index != format::kNoVariable && function_.variables[index].storage == Storage::Slot;
  return isInSlot ? static_cast<format::Slot>(function_.variables[index].place) : kNoSlot;
}

/// Whether its object has just been initialised, with no record of that.
bool Frame::isNew(const Variable& variable) const {
  if (variable.role == Role::Binding) return variable.isCopy;
  if (variable.role == Role::This) return isa<CXXConstructorDecl>(body_.first()) || isPartOfCoroutine(body_.first());
  return any_of(variable.instances, [](const ValueDecl* instance) {
    const VarDecl& declaration = *asVariable(instance);
    return declaration.isExceptionVariable() ||
           (!declaration.getType()->isReferenceType() && declaration.hasLocalStorage() && isInitialised(instance));
  });
}

// To ask for the size of a template's class makes the compiler instantiate it, which may be too early.
bool Frame::hasSize(QualType type) const {
  const auto* instance = dyn_cast_or_null<ClassTemplateSpecializationDecl>(type->getAsCXXRecordDecl());
  const auto* method = dyn_cast<CXXMethodDecl>(&body_.first());
  const bool isLater = instance != nullptr && !body_.first().isTemplateInstantiation() &&
                       instance->getPointOfInstantiation().isValid() &&
                       body_.first().getEndLoc() < instance->getPointOfInstantiation() &&
                       (method == nullptr || method->getParent()->getEndLoc() < instance->getPointOfInstantiation());
  return !isLater && (context_.unit.types().sizeOf(type) || type->isVariableArrayType());
}

Frame::Birth Frame::birthOf(Scope index, std::string_view frame) const {
  const Variable& variable = variables_[index];
  const format::Variable& entry = function_.variables[index];
  const std::string& name = variable.text;
  TypeTable& types = context_.unit.types();
  const auto isSized = [this](QualType type) { return hasSize(type); };
  const auto are = [&](llvm::StringRef kind) {
    return all_of(variable.types, [&](QualType type) { return isStd(type, kind); });
  };
  if (variable.role == Role::Element) {
    if (variable.elements == 0) return {};
    const bool isWhole = all_of(llvm::seq<Scope>(index, index + variable.elements),
                                [&](Scope i) { return all_of(variables_[i].types, isSized); });
    const bool isCopy =
        any_of(variable.instances, [](const ValueDecl* instance) { return !instance->getType()->isReferenceType(); });
    return {.rest = fmt::format("__reel::pack<{}>({},{},{}...),",
                                !isWhole ? 0
                                : isCopy ? 2
                                         : 1,
                                frame, entry.place, name)};
  }
  if (variable.role == Role::Binding && !all_of(variable.instances, [](const ValueDecl* binding) {
        return isAddressable(*cast<BindingDecl>(binding)->getBinding());
      }))
    return {};

  Birth birth{.type = entry.typeSlot == kNoSlot ? "" : fmt::format("__reel::typeOf({})", name)};
  if (entry.storage == Storage::Slot) {
    const bool leadsToObject = variable.role != Role::Local && all_of(variable.types, [&](QualType type) {
                                 return type->isPointerType() && hasSize(type->getPointeeType()) &&
                                        !type->getPointeeType()->isCharType() &&
                                        !type->getPointeeType().isVolatileQualified();
                               });
    birth.word = !all_of(variable.instances, isInitialised) ? fmt::format("{:#x}ul", format::kPoison)
                 : leadsToObject                            ? "(__reel::W)" + name
                                                            : "__reel::bits(" + name + ")";
    if (!leadsToObject) return birth;
    std::uint64_t least = UINT64_MAX;  // a base class has only a part of itself at its address
    for (const QualType type : variable.types) least = std::min(least, types.ownBytesOf(type->getPointeeType()));
    const bool isShared = any_of(variable.types, [](QualType type) {
      return type->getPointeeCXXRecordDecl() != nullptr && type->getPointeeCXXRecordDecl()->getNumVBases() != 0;
    });
    const std::string size = isShared ? std::to_string(least) : fmt::format("__reel::sizeAt({},0)", name);
    const bool isEmpty = all_of(variable.types, [](QualType type) {
      return type->getPointeeCXXRecordDecl() != nullptr && type->getPointeeCXXRecordDecl()->isEmpty();
    });
    if (isEmpty) return birth;
    if (variable.role == Role::This && isNew(variable)) {
      birth.rest = fmt::format("__reel_made(this,{}),", size);
      return birth;
    }
    const bool resetsVtable =
        isa<CXXDestructorDecl>(body_.first()) && all_of(variable.types, [](QualType type) {
          return type->getPointeeCXXRecordDecl() != nullptr && type->getPointeeCXXRecordDecl()->isDynamicClass();
        });
    birth.size = size;
    birth.rest = resetsVtable ? "__reel_wrote(this,sizeof this)," : "";
    return birth;
  }

  const std::string address = fmt::format("(__reel::P)__builtin_addressof({})", name);
  const bool isReadable =
      all_of(variable.types, isSized) &&
      (variable.isCopy || llvm::none_of(variable.types, [](QualType type) { return type.isVolatileQualified(); }));
  const bool isMade = isReadable && isNew(variable);
  std::string& text = birth.rest;
  if (entry.storage == Storage::Object) {
    text = fmt::format("__reel_declare({},{},{},{},sizeof({})),", frame, index, entry.place, address, name);
  } else {
    birth.word = "(__reel::W)" + address;
    if (isReadable && !isMade) birth.size = fmt::format("__reel::sizeAt(__builtin_addressof({}),0)", name);
  }
  if (isMade) text += fmt::format("__reel_made({},sizeof({})),", address, name);
  if (isMade && are("basic_string")) text += fmt::format("__reel_made_string({}),", address);
  if (are("initializer_list") && isReadable)
    text += fmt::format("__reel_made({0}.begin(),{0}.size()*sizeof*{0}.begin()),", name);
  return birth;
}

std::string Frame::marksOf(Scope index) const {
  const Variable& variable = variables_[index];
  const Secrets& secrets = context_.unit.secrets();
  if (!secrets.exist() || variable.role == Role::Element || variable.role == Role::Binding) return {};
  const bool isSecret =
      any_of(variable.instances, [&](const ValueDecl* instance) { return secrets.isSecret(instance); });
  const bool isPointer = !isSecret && variable.role != Role::Local &&
                         all_of(variable.types, [](QualType type) { return type->isPointerType(); });
  const auto objectOf = [&](QualType type) { return isPointer ? type->getPointeeType() : type; };
  const QualType first = objectOf(variable.types.front());
  if (!all_of(variable.types, [&](QualType type) { return hasSize(objectOf(type)); }) ||
      (!isSecret && all_of(variable.types, [&](QualType type) { return secrets.partsOf(objectOf(type)).empty(); })))
    return {};
  // Where instantiations differ, so do their parts.
  const bool differs = !all_of(
      variable.types, [&](QualType type) { return context_.unit.ast().hasSameUnqualifiedType(objectOf(type), first); });
  const std::string object = isPointer ? "*" + variable.text : variable.text;
  const bool isDeep = isSecret && !differs && all_of(variable.instances, isInitialised);
  return secrets.markText(
      fmt::format("(__reel::P){}", isPointer ? variable.text : "__builtin_addressof(" + object + ")"),
      "sizeof(" + object + ")", first, isSecret || differs, isDeep ? Secrets::kindOf(first) : format::SecretKind::Bytes,
      ",");
}

std::string Frame::hookFor(Scope index, std::string_view frame) const {
  const format::Variable& entry = function_.variables[index];
  const Birth birth = birthOf(index, frame);
  std::string text = marksOf(index);
  if (!birth.type.empty()) text += fmt::format("__reel_set({},{},{}),", frame, entry.typeSlot, birth.type);
  if (!birth.size.empty()) {
    text += fmt::format("__reel_bind({},{},(__reel::P){},{}),", frame, entry.place, birth.word, birth.size);
  } else if (!birth.word.empty()) {
    text += fmt::format("__reel_set({},{},{}),", frame, entry.place, birth.word);
  }
  return text + birth.rest;
}

std::string Frame::passedBy(Scope index) const {
  const Variable& variable = variables_[index];
  const format::Variable& entry = function_.variables[index];
  if (variable.role != Role::Parameter) return {};
  if (entry.storage == Storage::Slot) {
    const bool isPointer = any_of(variable.types, [](QualType type) { return type->isObjectPointerType(); });
    return isPointer ? fmt::format("__reel_passed(__rf,&__rF.used.slots[{}],8),", entry.place) : "";
  }
  const bool isCopy = isNew(variable) && all_of(variable.types, [this](QualType type) { return hasSize(type); });
  return isCopy ? fmt::format("__reel_passed(__rf,(__reel::P)__builtin_addressof({0}),sizeof({0})),", variable.text)
                : "";
}

Frame::Entry Frame::entry() {
  constexpr std::uint32_t kMostWords = 32;
  Entry entry;
  Scope next = 0;
  for (function_.entrySlots = 0; next <= outermost_ && function_.entrySlots < kMostWords; ++next) {
    const Birth birth = birthOf(next, "__rf");
    if (birth.word.empty()) break;
    for (const std::string& word : {birth.word, birth.type}) {
      if (!word.empty()) entry.words += fmt::format("__rF.used.slots[{}]={},", ++function_.entrySlots, word);
    }
    entry.shown.insert(0, passedBy(next));
    if (!birth.size.empty())
      entry.shown += fmt::format("__reel_given(__rf,(__reel::P)__rF.used.slots[{}],{}),",
                                 function_.variables[next].place, birth.size);
    entry.marks += marksOf(next);
    entry.rest += (birth.rest.empty() ? "" : marksOf(next)) + birth.rest;
  }
  entry.rest += hooksFor(outermost_, next - 1);
  return entry;
}

std::string Frame::hooksFor(Scope inner, Scope outer, std::string_view frame) const {
  return inner == outer ? "" : hooksFor(function_.variables[inner].outer, outer, frame) + hookFor(inner, frame);
}

std::string Frame::companionsOf(Scope inner, Scope outer) const {
  if (inner == outer) return {};
  std::string text = companionsOf(function_.variables[inner].outer, outer);
  const Variable& variable = variables_[inner];
  const VarDecl* first = asVariable(variable.instances.front());
  if (first == nullptr ||
      any_of(variable.instances, [](const ValueDecl* instance) { return instance->getType()->isReferenceType(); }))
    return text;
  if (first->isStaticLocal()) {
    return text + fmt::format(
                      "static {0} bool "
                      "__rs{1};if(__reel::live()&&!__rs{1})__rs{1}=!__reel_made_static((__reel::P)__builtin_addressof({"
                      "2}),sizeof({2}));",
                      first->getTLSKind() != VarDecl::TLS_None ? "__thread" : "", inner, variable.text);
  }
  // A destructor without hooks runs just after these.
  Hidden hidden;
  for (const QualType type : variable.types) hidden.add(context_.callees.ofDestructor(type, false));
  for (const auto& [marker, flags] : hidden.markers)
    text +=
        fmt::format("__attribute__((__cleanup__(__reel_destroys))) const char*__rd{}{}=&{};", inner, marker, marker);
  return text;
}

}  // namespace reel::instrumenter::cxx
