#pragma once

#include <clang/Basic/SourceLocation.h>
#include <clang/Basic/TokenKinds.h>

#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace clang {
class LangOptions;
class SourceManager;
}  // namespace clang

namespace reel::instrumenter {

/// Bytes of the preprocessed text.
struct Span {
  unsigned begin = 0;
  unsigned end = 0;
};

struct Edit {
  Span span;
  std::string text;
};

struct Token {
  Span span;
  clang::tok::TokenKind kind = clang::tok::unknown;
};

/// The preprocessed translation unit. Pieces that it hands out have no line markers and no line breaks, so they can
/// be moved and repeated; marker() says where they came from.
class SourceText {
 public:
  /// `text` is what the real compiler printed. Clang parsed it with patches of the same length.
  /// `isIncluded` tells the system headers that count as project code.
  SourceText(std::string text, const clang::SourceManager& sources, const clang::LangOptions& language,
             const std::function<bool(const std::string&)>& isIncluded);

  [[nodiscard]] unsigned offsetOf(clang::SourceLocation location) const;
  [[nodiscard]] clang::SourceLocation locationAt(unsigned offset) const;
  [[nodiscard]] Span spanOf(clang::SourceRange range) const;
  [[nodiscard]] std::string text(Span span) const;
  [[nodiscard]] std::string text(clang::SourceRange range) const { return text(spanOf(range)); }
  /// The text of `span`, with edits that lie inside it and do not overlap.
  [[nodiscard]] std::string splice(Span span, std::vector<Edit> edits) const;
  /// The whole unit, markers and all, with edits.
  [[nodiscard]] std::string edited(std::vector<Edit> edits) const;

  [[nodiscard]] std::span<const Token> tokensIn(Span span) const;
  [[nodiscard]] std::string_view spelling(const Token& token) const;
  [[nodiscard]] std::string_view spellingAt(clang::SourceLocation location) const;
  /// The first token of this kind at or after `offset`, outside all brackets that open after it.
  [[nodiscard]] Token find(unsigned offset, clang::tok::TokenKind kind) const;
  /// Where the declaration that has a token at `offset` starts, with any attributes in front.
  [[nodiscard]] unsigned declarationStart(unsigned offset) const;
  /// Just past the statement that starts with the first token at or after `offset`.
  [[nodiscard]] unsigned statementEnd(unsigned offset) const;
  /// What must stay of a span that is removed, so that no line moves: its line breaks and directives.
  [[nodiscard]] std::string lineBreaksIn(Span span) const;

  /// The pragmas of a span, each on a line of its own. Hints for loops are left out: they cannot precede a hook.
  [[nodiscard]] std::string pragmasIn(Span span) const;
  [[nodiscard]] bool hasPragma(Span span, std::string_view firstWord) const;

  /// A line that makes what follows it count as text of that location's line.
  [[nodiscard]] std::string marker(clang::SourceLocation location) const;
  [[nodiscard]] std::string markerAt(unsigned offset) const;
  /// Whether the location is in one of the user's files. A system macro expanded there is too.
  [[nodiscard]] bool isProjectCode(clang::SourceLocation location) const;
  [[nodiscard]] const std::set<std::string, std::less<>>& projectFiles() const { return projectFiles_; }

  /// Overwrites a span with spaces, in all text from now on.
  void blank(Span span);
  /// The same for the pragmas that must stand right before a loop.
  void blankLoopHints(Span span);
  /// Replaces single tokens in text() and splice(), by their offset.
  void setSubstitutions(std::map<unsigned, Edit> substitutions) { substitutions_ = std::move(substitutions); }

 private:
  void noteDirective(Span span, std::set<std::string>& systemFiles);

  const clang::SourceManager& sources_;
  std::string original_;
  std::string flat_;
  std::vector<Token> tokens_;
  std::vector<Span> pragmas_;
  std::set<std::string, std::less<>> projectFiles_;
  std::map<unsigned, Edit> substitutions_;
};

}  // namespace reel::instrumenter
