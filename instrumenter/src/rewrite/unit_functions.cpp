// What the unit decides and keeps about each function, in C and C++ alike.
#include <clang/AST/Attr.h>
#include <clang/Basic/SourceManager.h>

#include "rewrite/facts.h"
#include "rewrite/unit.h"

namespace reel::instrumenter {

using namespace clang;

namespace {

bool opensOwnScope(const Stmt* node) {
  const auto* name = dyn_cast_or_null<DeclRefExpr>(node);
  if (name != nullptr)
    return name->getDecl()->getIdentifier() != nullptr && name->getDecl()->getName() == "__reel_open_own_scope";
  return node != nullptr && llvm::any_of(node->children(), opensOwnScope);
}

}  // namespace

std::optional<std::string> Unit::refusalFor(const FunctionDecl& function, SourceRange range) const {
  if (const auto named = options_.refused.find(source_.offsetOf(range.getEnd())); named != options_.refused.end())
    return named->second;
  const SourceManager& sources = ast_.getSourceManager();
  for (const ParseError& error : errors_) {
    if (error.location.isValid() &&
        sources.isPointWithin(sources.getFileLoc(error.location), range.getBegin(), range.getEnd()))
      return "Clang cannot parse it: " + error.message;
  }
  if (function.isInvalidDecl()) return "Clang cannot parse it";
  if (function.hasAttr<NakedAttr>() || function.hasAttr<AnyX86InterruptAttr>()) return "it has no ordinary frame";
  if (resolvers_.contains(function.getNameAsString())) return "it runs while the program is still being linked";
  if (options_.usesOpenMp && source_.hasPragma(source_.spanOf(range), "omp")) return "it uses OpenMP";
  if (!source_.isProjectCode(range.getBegin())) return std::nullopt;
  const bool isPureInHeader = llvm::any_of(function.redecls(), [this](const FunctionDecl* declaration) {
    return !source_.isProjectCode(declaration->getLocation()) &&
           (declaration->hasAttr<ConstAttr>() || declaration->hasAttr<PureAttr>());
  });
  if (isPureInHeader || (function.getBuiltinID() != 0 && function.isExternallyVisible()))
    return "it replaces a library function that compilers call, or leave out, at will";
  return std::nullopt;
}

Choice Unit::choiceFor(const FunctionDecl& function) const {
  const Configuration& configuration = options_.configuration;
  if (configuration.functions.isEmpty() && configuration.paths.isEmpty()) return Choice::Include;
  const SourceLocation location =
      function.getBody() != nullptr ? function.getBody()->getBeginLoc() : function.getLocation();
  const PresumedLoc place = ast_.getSourceManager().getPresumedLoc(location);
  auto choice = configuration.functions.choiceFor(qualifiedNameOf(function));
  if (!choice && place.isValid()) choice = configuration.choiceForFile(place.getFilename());
  const bool isLeft = choice.value_or(Choice::Include) != Choice::Include &&
                      !(source_.isProjectCode(location) && mustBePinned(function));
  return isLeft ? *choice : Choice::Include;
}

bool Unit::mustBePinned(const FunctionDecl& function) const {
  return secrets_.areHandledBy(function) || (opensScopes_ && opensOwnScope(function.getBody()));
}

HookedFunction Unit::extentOf(SourceRange range) const {
  const PresumedLoc first = ast_.getSourceManager().getPresumedLoc(range.getBegin());
  return {source_.offsetOf(range.getEnd()), first.getFilename(), first.getLine(),
          ast_.getSourceManager().getPresumedLoc(range.getEnd()).getLine()};
}

std::string Unit::addUnrewritten(const std::string& function, SourceLocation location, const std::string& reason) {
  const Position position = positionOf(location);
  table_.unrewritten.push_back({function, position.file, position.line, reason});
  return fmt::format("{}:{}: warning: Reel does not record '{}': {}", table_.files[position.file].path, position.line,
                     function, reason);
}

void Unit::removePurity(const FunctionDecl& function) {
  for (const Attr* attribute : function.attrs()) {
    if (isa<ConstAttr, PureAttr>(attribute) && !attribute->isImplicit() &&
        (options_.isCxx || !attribute->isInherited()))
      source_.blank(source_.spanOf(attribute->getRange()));
  }
}

void Unit::addMarker(const std::string& marker, const FunctionDecl& function) {
  if (!function.isMain()) markers_[marker] = function.getVisibility() == HiddenVisibility;
}

}  // namespace reel::instrumenter
