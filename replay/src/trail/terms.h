#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "decode/program.h"

namespace reel::replay {

using format::TermKind;

/// One of a function's terms.
class Term {
 public:
  Term(const Function& function, std::uint32_t index) : function_(&function), index_(index) {}
  static Term entryOf(const Function& function) { return {function, 0}; }
  /// The site counts within the function.
  static std::optional<Term> ofSite(const Function& function, std::uint32_t site) {
    const std::uint32_t index = function.table->sites[site].term;
    return index != 0 ? std::optional(Term(function, index)) : std::nullopt;
  }

  [[nodiscard]] TermKind kind() const { return own().kind; }
  [[nodiscard]] std::uint32_t value() const { return own().value; }
  [[nodiscard]] std::string_view text() const {
    const std::string& texts = function_->module->table->texts;
    return value() != 0 && value() < texts.size() ? texts.c_str() + value() : "";
  }
  /// Null unless it is a Variable.
  [[nodiscard]] const format::Variable* variable() const {
    return kind() == TermKind::Variable ? &function_->table->variables[value()] : nullptr;
  }
  /// Of a Variable or an Object.
  [[nodiscard]] std::string name() const { return std::string(variable() != nullptr ? variable()->name : text()); }
  [[nodiscard]] std::vector<Term> parts() const {
    std::vector<Term> parts;
    for (std::uint32_t i = index_ + 1; i < end(); i = parts.back().end()) parts.emplace_back(*function_, i);
    return parts;
  }
  /// All in its tree, itself first.
  [[nodiscard]] std::vector<Term> all() const {
    std::vector<Term> terms;
    for (std::uint32_t i = index_; i < end(); ++i) terms.emplace_back(*function_, i);
    return terms;
  }
  [[nodiscard]] bool assigns() const {
    return (kind() == TermKind::Assignment || kind() == TermKind::Update) && parts().size() == 2;
  }
  [[nodiscard]] bool endsBefore(Term other) const { return end() <= other.index_; }
  friend bool operator==(Term, Term) = default;

 private:
  [[nodiscard]] const format::Term& own() const { return function_->table->terms[index_]; }
  [[nodiscard]] std::uint32_t end() const { return index_ + own().size; }

  const Function* function_;
  std::uint32_t index_;
};

}  // namespace reel::replay
