#include "rewrite/source_text.h"

#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>
#include <fmt/format.h>

#include <algorithm>

#include "rewrite/quoting.h"
#include "rewrite/unsupported.h"

namespace reel::instrumenter {

namespace tok = clang::tok;

namespace {

template <class TextOf>
std::string applyEdits(Span span, std::vector<Edit> edits, TextOf textOf) {
  std::ranges::stable_sort(edits, {}, [](const Edit& edit) { return std::pair(edit.span.begin, edit.span.end); });
  std::string result;
  unsigned next = span.begin;
  for (const Edit& edit : edits) {
    if (edit.span.begin < next || edit.span.end > span.end) throw Unsupported("parts of it overlap in the source");
    result += textOf(Span{next, edit.span.begin});
    result += edit.text;
    next = edit.span.end;
  }
  return result += textOf(Span{next, span.end});
}

llvm::StringRef pragmaBody(llvm::StringRef line) { return line.substr(line.find("pragma") + 6).ltrim(); }

bool isLoopHint(llvm::StringRef pragma) {
  const auto hints = {"unroll", "nounroll", "clang loop", "GCC unroll", "GCC ivdep", "GCC novector", "omp"};
  return std::ranges::any_of(hints, [&](const char* hint) { return pragmaBody(pragma).starts_with(hint); });
}

}  // namespace

SourceText::SourceText(std::string text, const clang::SourceManager& sources, const clang::LangOptions& language,
                       const std::function<bool(const std::string&)>& isIncluded)
    : sources_(sources), original_(std::move(text)), flat_(original_.size(), ' ') {
  const clang::FileID file = sources.getMainFileID();
  clang::Lexer lexer(sources.getLocForStartOfFile(file), language, original_.data(), original_.data(),
                     original_.data() + original_.size());
  unsigned directiveEnd = 0;
  std::set<std::string> systemFiles;
  for (clang::Token token; lexer.LexFromRawLexer(token), token.isNot(tok::eof);) {
    const unsigned begin = sources.getFileOffset(token.getLocation());
    if (begin < directiveEnd) continue;
    if (token.is(tok::hash) && token.isAtStartOfLine()) {
      directiveEnd = std::min(original_.find('\n', begin), original_.size());
      noteDirective({begin, directiveEnd}, systemFiles);
    } else {
      tokens_.push_back({{begin, begin + token.getLength()}, token.getKind()});
      std::copy_n(&original_[begin], token.getLength(), &flat_[begin]);
    }
  }
  std::ranges::copy_if(systemFiles, std::inserter(projectFiles_, projectFiles_.end()), isIncluded);
}

void SourceText::noteDirective(Span span, std::set<std::string>& systemFiles) {
  const llvm::StringRef line = llvm::StringRef(original_).slice(span.begin + 1, span.end).ltrim();
  if (line.starts_with("pragma")) {
    pragmas_.push_back(span);
  } else if (line.contains('"')) {
    const auto after = locationAt(std::min<unsigned>(span.end + 1, flat_.size()));
    const char* file = sources_.getPresumedLoc(after).getFilename();
    if (line.rsplit('"').second.contains('3')) {  // flag 3 marks system code
      systemFiles.emplace(file);
    } else {
      projectFiles_.emplace(file);
    }
  }
}

unsigned SourceText::offsetOf(clang::SourceLocation location) const {
  const auto [file, offset] = sources_.getDecomposedLoc(sources_.getFileLoc(location));
  if (file != sources_.getMainFileID()) throw Unsupported("part of it has no place in the source");
  return offset;
}

clang::SourceLocation SourceText::locationAt(unsigned offset) const {
  return sources_.getComposedLoc(sources_.getMainFileID(), offset);
}

Span SourceText::spanOf(clang::SourceRange range) const {
  clang::SourceLocation last = range.getEnd();
  while (last.isMacroID()) {  // from the prelude that only the parse sees
    last = sources_.isMacroArgExpansion(last) ? sources_.getImmediateSpellingLoc(last)
                                              : sources_.getImmediateExpansionRange(last).getEnd();
  }
  const unsigned lastOffset = offsetOf(last);
  const Span token = tokensIn({lastOffset, UINT32_MAX}).front().span;
  return {offsetOf(range.getBegin()), token.begin == lastOffset ? token.end : lastOffset + 1};  // or the end of a >>
}

std::string SourceText::text(Span span) const {
  std::vector<Edit> edits;
  for (auto next = substitutions_.lower_bound(span.begin); next != substitutions_.end() && next->first < span.end;
       ++next) {
    edits.push_back(next->second);
  }
  return applyEdits(span, std::move(edits),
                    [this](Span piece) { return flat_.substr(piece.begin, piece.end - piece.begin); });
}

std::string SourceText::splice(Span span, std::vector<Edit> edits) const {
  return applyEdits(span, std::move(edits), [this](Span piece) { return text(piece); });
}

std::string SourceText::edited(std::vector<Edit> edits) const {
  return applyEdits({0, static_cast<unsigned>(original_.size())}, std::move(edits), [this](Span piece) {
    return std::string_view(original_).substr(piece.begin, piece.end - piece.begin);
  });
}

std::span<const Token> SourceText::tokensIn(Span span) const {
  const auto from = [this](unsigned offset) {
    return std::ranges::lower_bound(tokens_, offset, {}, [](const Token& token) { return token.span.begin; });
  };
  return {from(span.begin), from(std::max(span.begin, span.end))};
}

std::string_view SourceText::spelling(const Token& token) const {
  return std::string_view(original_).substr(token.span.begin, token.span.end - token.span.begin);
}

std::string_view SourceText::spellingAt(clang::SourceLocation location) const {
  return spelling(tokensIn({offsetOf(location), UINT32_MAX}).front());
}

Token SourceText::find(unsigned offset, tok::TokenKind kind) const {
  int depth = 0;
  for (const Token& token : tokensIn({offset, UINT32_MAX})) {
    if (depth == 0 && token.kind == kind) return token;
    if (token.kind == tok::l_paren || token.kind == tok::l_square || token.kind == tok::l_brace) ++depth;
    if (token.kind == tok::r_paren || token.kind == tok::r_square || token.kind == tok::r_brace) --depth;
    if (depth < 0) break;
  }
  throw Unsupported(fmt::format("a '{}' is missing where the parse has one", tok::getPunctuatorSpelling(kind)));
}

unsigned SourceText::declarationStart(unsigned offset) const {
  const auto before = tokensIn({0, offset});
  int depth = 0;
  for (auto token = before.rbegin(); token != before.rend(); ++token) {
    depth += token->kind == tok::r_paren ? 1 : token->kind == tok::l_paren ? -1 : 0;
    if (depth < 0 || token->kind == tok::semi || token->kind == tok::l_brace || token->kind == tok::r_brace ||
        token->kind == tok::colon)
      break;
    offset = token->span.begin;
  }
  return offset;
}

unsigned SourceText::statementEnd(unsigned offset) const {
  const auto wordAt = [this](unsigned from) { return spelling(tokensIn({from, UINT32_MAX}).front()); };
  const auto past = [this](unsigned from, tok::TokenKind open, tok::TokenKind close) {
    return find(find(from, open).span.end, close).span.end;
  };
  const auto tokens = tokensIn({offset, UINT32_MAX});
  const std::string_view word = spelling(tokens.front());
  const unsigned next = tokens.front().span.end;
  if (word == "{") return past(offset, tok::l_brace, tok::r_brace);
  if (word == "}") return offset;  // after a label at the end of a block
  if (word == "[" && wordAt(next) == "[") return statementEnd(past(offset, tok::l_square, tok::r_square));
  if (word == "for" || word == "while" || word == "switch") return statementEnd(past(next, tok::l_paren, tok::r_paren));
  if (word == "case" || (tokens.front().kind == tok::raw_identifier && wordAt(next) == ":"))
    return statementEnd(find(next, tok::colon).span.end);
  if (word == "if") {
    const bool isConsteval = wordAt(next) != "(" && wordAt(next) != "constexpr";
    const unsigned end =
        isConsteval ? past(next, tok::l_brace, tok::r_brace) : statementEnd(past(next, tok::l_paren, tok::r_paren));
    return wordAt(end) == "else" ? statementEnd(tokensIn({end, UINT32_MAX}).front().span.end) : end;
  }
  if (word != "try") return find(word == "do" ? statementEnd(next) : offset, tok::semi).span.end;
  unsigned end = statementEnd(next);
  while (wordAt(end) == "catch") end = past(end, tok::l_brace, tok::r_brace);
  return end;
}

std::string SourceText::lineBreaksIn(Span span) const {
  std::string text = original_.substr(span.begin, span.end - span.begin);
  for (const Token& token : tokensIn(span))
    std::fill(&text[token.span.begin - span.begin], &text[token.span.end - span.begin], ' ');
  return text;
}

void SourceText::blankLoopHints(Span span) {
  for (auto next = std::ranges::lower_bound(pragmas_, span.begin, {}, &Span::begin);
       next != pragmas_.end() && next->begin < span.end; ++next) {
    if (isLoopHint(llvm::StringRef(original_).slice(next->begin, next->end)))
      std::fill(&original_[next->begin], &original_[next->end], ' ');
  }
}

std::string SourceText::pragmasIn(Span span) const {
  std::string lines;
  for (auto next = std::ranges::lower_bound(pragmas_, span.begin, {}, &Span::begin);
       next != pragmas_.end() && next->begin < span.end; ++next) {
    const llvm::StringRef line = llvm::StringRef(original_).slice(next->begin, next->end);
    if (!isLoopHint(line)) lines += fmt::format("\n{}\n", std::string_view(line));
  }
  return lines;
}

bool SourceText::hasPragma(Span span, std::string_view firstWord) const {
  return std::ranges::any_of(pragmas_, [&](Span pragma) {
    return pragma.begin >= span.begin && pragma.begin < span.end &&
           pragmaBody(llvm::StringRef(original_).slice(pragma.begin, pragma.end)).starts_with(firstWord);
  });
}

std::string SourceText::marker(clang::SourceLocation location) const {
  const clang::PresumedLoc place = sources_.getPresumedLoc(location);
  return lineMarker(place.getFilename(), place.getLine());
}

std::string SourceText::markerAt(unsigned offset) const { return marker(locationAt(offset)); }

bool SourceText::isProjectCode(clang::SourceLocation location) const {
  const clang::SourceLocation inFile = sources_.getFileLoc(location);
  return inFile.isValid() && sources_.getFileID(inFile) == sources_.getMainFileID() &&
         projectFiles_.contains(sources_.getPresumedLoc(inFile).getFilename());
}

void SourceText::blank(Span span) {
  for (const Token& token : tokensIn(span)) {
    for (std::string* text : {&original_, &flat_}) std::fill(&(*text)[token.span.begin], &(*text)[token.span.end], ' ');
  }
}

}  // namespace reel::instrumenter
