// Where the values of a step come from, as its source says. Replay follows these terms back to answer `reel why`.
#pragma once

#include <cstdint>

namespace reel::format {

enum class TermKind : std::uint32_t {
  // The roots.
  Entry,      // parts: `this`, each parameter in order, then the assignments of a constructor's initialisers
  Step,       // parts: what it runs
  Result,     // the same, for a return
  Condition,  // the same, for the test of a branch or a loop; value: the line at the loop's other end, or 0
  Catch,
  // Values.
  Computed,    // from its parts; without any, a constant
  Sequence,    // its last part, after the others have run
  Variable,    // value: its index in the function
  Object,      // value: an expression for it, or no text; parts: the indices and keys in that
  Address,     // parts: the object, then the pointers and indices that lead to it
  Element,     // of the range that is its part
  Assignment,  // parts: the target, and its value
  Update,      // the same, where the target's old value counts too
  Choice,      // value: an expression for its first part, or no text; the second counts if that holds, else the third
  Aggregate,   // parts: Members
  Member,      // value: its offset in bytes; its part is its value
  Call,        // value: the function's name, or no text; parts: `this`, then the arguments
  Library,     // the same, for a function of the library
  Unknown,
};

/// A function's terms are trees, each with its root first. The first is its Entry.
struct Term {
  TermKind kind = TermKind::Computed;
  std::uint32_t value = 0;  // a text is an offset into the module's, and 0 for none
  std::uint32_t size = 1;   // the terms in its tree
};

inline constexpr unsigned kDeepestTerm = 64;

}  // namespace reel::format
