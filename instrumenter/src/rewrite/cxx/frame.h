#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "rewrite/cxx/declarations.h"
#include "rewrite/cxx/hook_writer.h"

namespace reel::instrumenter::cxx {

/// The variables of one body of project code: their scopes, their slots, and the hooks that begin their lives.
class Frame {
 public:
  using Scope = std::int32_t;

  Frame(Context context, const Body& body, const Survey& survey, format::Function& function);

  /// That of the parameters and captures.
  [[nodiscard]] Scope outermost() const { return outermost_; }
  /// Adds one instance of a local, and of its bindings. Returns the scope after it.
  Scope declare(const clang::VarDecl& variable, Scope outer);
  /// Once all instances have declared their variables.
  void assignSlots();

  /// Whether no pointer can lead into the frame, and nothing in it has a destructor.
  [[nodiscard]] bool ownsNoObject() const;
  /// format::kNoVariable for one that is not its own.
  [[nodiscard]] Scope indexOf(const clang::ValueDecl& variable) const;
  [[nodiscard]] format::Slot valueSlotOf(const clang::ValueDecl* variable) const;
  /// The first parameters and captures have their words in the record of the function's entry. All its parts are
  /// expressions, each with a comma after it.
  struct Entry {
    std::string words;  // fill their slots
    std::string marks;  // tell where their secrets are
    std::string shown;  // record their objects, where the caller hid the births of those
    std::string rest;
  };
  [[nodiscard]] Entry entry();
  /// Expressions, each with a comma after it, for the variables in `inner` and not in `outer`. They need a frame.
  [[nodiscard]] std::string hooksFor(Scope inner, Scope outer, std::string_view frame = "__rf") const;
  /// Statements that must follow their declaration.
  [[nodiscard]] std::string companionsOf(Scope inner, Scope outer) const;

 private:
  enum class Role : std::uint8_t { Local, Parameter, Element, This, Capture, Binding };
  struct Variable {
    Role role = Role::Local;
    std::string text;  // that names it
    std::vector<const clang::ValueDecl*> instances;
    std::vector<clang::QualType> types;  // without references
    bool isCopy = false;                 // of a capture or binding: its object is new with it
    unsigned elements = 0;               // of the first element of a pack
  };

  void addParameters();
  void addCaptures();
  Scope add(unsigned offset, const std::string& name, Role role, Scope outer);
  [[nodiscard]] format::Storage storageOf(const Variable& variable) const;
  /// How a variable's life begins.
  struct Birth {
    std::string type;  // the word of its type's slot, if it has one
    std::string word;  // of its own slot, unless `rest` sets that
    std::string size;  // of the object that the word leads to, if that may have no record yet
    std::string rest;
  };
  [[nodiscard]] Birth birthOf(Scope index, std::string_view frame) const;
  [[nodiscard]] std::string marksOf(Scope index) const;
  /// Shows the runtime the pointers that an argument brings along.
  [[nodiscard]] std::string passedBy(Scope index) const;
  [[nodiscard]] std::string hookFor(Scope index, std::string_view frame) const;
  [[nodiscard]] bool hasSize(clang::QualType type) const;
  [[nodiscard]] bool isNew(const Variable& variable) const;

  Context context_;
  const Body& body_;
  const Survey& survey_;
  format::Function& function_;
  bool isCoroutine_;
  std::deque<Variable> variables_;
  std::map<std::pair<unsigned, std::string>, Scope> indices_;
  Scope outermost_ = format::kNoVariable;
};

}  // namespace reel::instrumenter::cxx
