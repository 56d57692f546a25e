// What kind of code a call leads to, and so which hooks it needs.
#pragma once

#include <clang/AST/ExprCXX.h>
#include <clang/AST/Mangle.h>

#include <memory>
#include <set>
#include <string>

#include "reel/format/records.h"
#include "rewrite/facts.h"
#include "rewrite/unit.h"

namespace reel::instrumenter::cxx {

constexpr unsigned flagsFor(format::Reach reach) { return static_cast<unsigned>(reach); }

struct Callee {
  enum class Kind : std::uint8_t {
    Library,    // has hooks for its stores, or writes nothing
    Project,    // defined here, with a frame
    Implicit,   // made by the compiler, so it has no text to put hooks in
    Math,       // may write errno
    Described,  // by the table of effects
    Compiled,   // a part of libstdc++ without hooks, which writes only what it is given
    External,   // unrecorded code, unless its marker is linked; that of a dropped function never is
    Unknown,    // a virtual or indirect call
  };
  Kind kind = Kind::Library;
  const clang::FunctionDecl* function = nullptr;
  const Effects* effects = nullptr;
  unsigned flags = 0;  // format::CallFlags, if it turns out to be unrecorded code
  std::string marker;  // of an external function; empty if it never has hooks
  unsigned name = 0;   // that an unknown callee must have
};

/// What code does without a hook of its own to show it.
struct Hidden {
  unsigned flags = 0;
  std::map<std::string, unsigned> markers;  // with the flags that hold unless it is linked

  void add(const Hidden& other);
  void add(unsigned more, const std::string& marker = {});
  [[nodiscard]] bool isEmpty() const { return flags == 0 && markers.empty(); }
  /// Expressions that tell the runtime, each with a comma after it.
  [[nodiscard]] std::string text() const;
};

class Callees {
 public:
  explicit Callees(Unit& unit);

  const Callee& of(const clang::FunctionDecl& function);
  /// Of a CallExpr, CXXConstructExpr or AtomicExpr.
  Callee of(const clang::Expr& call);

  // hidden.cpp
  /// What a call needs its caller to say, apart from the call itself: a constructor's initialisers and a destructor's
  /// members run outside its frame. `inLibrary`: the caller records none of its locals.
  Hidden roundCall(const clang::FunctionDecl& function, bool inLibrary);
  Hidden ofDestructor(clang::QualType type, bool inLibrary);
  /// `hooked` has the calls, stores and temporaries that got hooks; null in code that has no text.
  Hidden hiddenIn(const clang::Stmt* node, bool inLibrary, const llvm::DenseSet<const clang::Expr*>* hooked);

  // dropped.cpp
  /// Whether reel.toml leaves the function, which has a body, without any hook.
  bool isDropped(const clang::FunctionDecl& function);
  /// Whether it writes only its own locals, and so needs no hook anyway.
  bool writesNothing(const clang::FunctionDecl& function);

  void noteAddressTaken(const clang::FunctionDecl& function) { addressTaken_.insert(function.getCanonicalDecl()); }
  /// Of the virtual and indirect calls that can lead to the function; 0 if there are none.
  [[nodiscard]] unsigned nameOf(const clang::FunctionDecl& function) const;
  std::string markerOf(const clang::FunctionDecl& function);
  [[nodiscard]] const std::set<std::string>& markersUsed() const { return markersUsed_; }

 private:
  Callee classify(const clang::FunctionDecl& function);
  Callee classifyBuiltin(const clang::FunctionDecl& function);
  bool writesNothing(const clang::Stmt* node);
  std::string symbolOf(const clang::FunctionDecl& function);
  Hidden ofCall(const clang::Expr& call, bool inLibrary, bool hasHook);

  Unit& unit_;
  std::unique_ptr<clang::MangleContext> mangler_;
  std::map<const clang::FunctionDecl*, Callee> callees_;
  std::map<std::pair<const clang::FunctionDecl*, bool>, Hidden> round_;
  llvm::DenseSet<const clang::Decl*> addressTaken_;
  llvm::DenseMap<const clang::Decl*, bool> writesNothing_;
  std::set<std::string> markersUsed_;
  bool dropsAny_;
};

/// Whether the type is this class of the standard library, or an instance of this template.
bool isStd(clang::QualType type, llvm::StringRef name);

/// Whether the node is a built-in assignment, increment or decrement, or an assignment that the compiler wrote.
bool isStore(const clang::Expr& node);

}  // namespace reel::instrumenter::cxx
