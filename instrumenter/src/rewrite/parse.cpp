#include "rewrite/parse.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Tooling/Tooling.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/VirtualFileSystem.h>

#include <functional>

namespace reel::instrumenter {

using namespace clang;

namespace {

constexpr llvm::StringLiteral kGccPrelude =
#include "gcc_prelude.inc"
    ;

/// gcc's intrinsics call builtins that Clang lacks, or has with other types. The headers cast each result, so a
/// stand-in that returns something of that size will do.
std::string vectorBuiltinsIn(llvm::StringRef text) {
  constexpr llvm::StringLiteral kPrefix = "__builtin_ia32_";
  llvm::StringMap<llvm::StringRef> casts;
  for (std::size_t at = text.find(kPrefix); at != llvm::StringRef::npos; at = text.find(kPrefix, at + 1)) {
    llvm::StringRef before = text.take_front(at).rtrim(" \t\n(");
    const llvm::StringRef name =
        text.substr(at).take_while([](char letter) { return llvm::isAlnum(letter) || letter == '_'; });
    if (before.consume_back(")")) casts.try_emplace(name, before.substr(before.rfind('(') + 1).trim());
  }
  std::string declarations;
  for (const auto& [name, cast] : casts) {
    unsigned bits = 0;
    llvm::StringRef type = cast;
    const bool isVector = type.consume_front("__m") && !type.consumeInteger(10, bits);
    if (cast.starts_with("__v")) continue;  // its size is not in its name
    declarations +=
        fmt::format("#define {0} {0}_reel\ntypedef {1} {0}_result;\n{0}_result {0}(__reel_any);\n", name.str(),
                    isVector ? fmt::format("long __attribute__((__vector_size__({})))", bits / 8) : "long");
  }
  return declarations;
}

/// Patches what no macro can cure, and keeps all offsets.
std::string withoutGccForms(std::string text, bool isCxx) {
  using Patches = std::vector<std::pair<std::string_view, std::string_view>>;
  // atomic_flag, which Clang could not initialise with braces
  const Patches ofC{{"typedef _Atomic struct", "typedef struct"}};
  const Patches ofCxx{
      {"_Index_tuple<__integer_pack(_Num)...>", "__reel_indices<_Index_tuple,_Num>"},
      {"integer_sequence<_Tp, __integer_pack(_Num)...>", "__make_integer_seq<integer_sequence,_Tp,_Num>"},
      {"__decltype(0.0bf16)", "__bf16"},
      {"decltype(0.0bf16)", "__bf16"},
      {"__complex__ _Float32", "__reel_complex32"},
      {"__complex__ _Float64", "__reel_complex64"},
      {"__complex__ _Float128", "_Complex __float128"},
  };
  for (const auto& [form, patch] : isCxx ? ofCxx : ofC) {
    const std::boyer_moore_horspool_searcher search(form.begin(), form.end());
    for (auto at = text.begin(); (at = std::search(at, text.end(), search)) != text.end();)
      std::ranges::copy(fmt::format("{:{}}", patch, form.size()), at);
  }
  return text;
}

/// gcc takes an explicit object parameter in any C++, and std::bind has one. Clang's switch for it is that of all
/// C++23, so it is on only from such a `this` to the end of its declarator.
void allowExplicitObjects(CompilerInstance& compiler) {
  compiler.getPreprocessor().setTokenWatcher(
      [&language = compiler.getLangOpts(), last = tok::unknown](const clang::Token& token) mutable {
        if (last == tok::l_brace || last == tok::semi) language.CPlusPlus23 = 0;
        if (last == tok::kw_this && token.isOneOf(tok::identifier, tok::kw_auto, tok::kw_const))
          language.CPlusPlus23 = 1;
        last = token.getKind();
      });
}

/// gcc takes a definition in the old style in C23 too, which is its default. So Clang leaves C23 from what may be a
/// list of names, as far as the body or the first sign that it is none.
class OldStyleWatcher {
 public:
  explicit OldStyleWatcher(LangOptions& language) : language_(language) {}

  void operator()(const clang::Token& token) {
    const bool mayBegin = braces_ == 0 && beforeLast_ == tok::identifier && last_ == tok::l_paren;
    if (place_ == Place::Outside && mayBegin && token.is(tok::identifier)) {
      place_ = Place::Names;
    } else if (place_ == Place::Names && last_ == tok::r_paren) {
      const bool declares = token.getIdentifierInfo() != nullptr && !token.isOneOf(tok::kw___attribute, tok::kw_asm);
      place_ = declares || token.is(tok::l_brace) ? Place::Declarations : Place::Outside;
    } else if (place_ == Place::Names
                   ? !(last_ == tok::comma ? token.is(tok::identifier) : token.isOneOf(tok::comma, tok::r_paren))
                   : last_ == tok::l_brace) {
      place_ = Place::Outside;
    }
    language_.C23 = place_ == Place::Outside ? 1 : 0;
    braces_ += token.is(tok::l_brace) ? 1 : token.is(tok::r_brace) ? -1 : 0;
    beforeLast_ = std::exchange(last_, token.getKind());
  }

 private:
  enum class Place : std::uint8_t { Outside, Names, Declarations };

  LangOptions& language_;
  Place place_ = Place::Outside;
  int braces_ = 0;
  tok::TokenKind last_ = tok::unknown;
  tok::TokenKind beforeLast_ = tok::unknown;
};

using Use = llvm::function_ref<void(ASTContext&, const std::vector<ParseError>&)>;

class ErrorList : public DiagnosticConsumer {
 public:
  void HandleDiagnostic(DiagnosticsEngine::Level level, const Diagnostic& diagnostic) override {
    if (level < DiagnosticsEngine::Error) return;
    llvm::SmallString<128> message;
    diagnostic.FormatDiagnostic(message);
    errors.push_back({diagnostic.getLocation(), message.str().str()});
  }

  std::vector<ParseError> errors;
};

class Consumer : public ASTConsumer {
 public:
  explicit Consumer(std::function<void(ASTContext&)> use) : use_(std::move(use)) {}
  void HandleTranslationUnit(ASTContext& ast) override { use_(ast); }

 private:
  std::function<void(ASTContext&)> use_;
};

class Action : public ASTFrontendAction {
 public:
  explicit Action(std::function<void(ASTContext&)> use) : use_(std::move(use)) {}
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance& compiler, llvm::StringRef /*file*/) override {
    if (compiler.getLangOpts().CPlusPlus && !compiler.getLangOpts().CPlusPlus23) allowExplicitObjects(compiler);
    if (compiler.getLangOpts().C23) compiler.getPreprocessor().setTokenWatcher(OldStyleWatcher(compiler.getLangOpts()));
    return std::make_unique<Consumer>(use_);
  }

 private:
  std::function<void(ASTContext&)> use_;
};

}  // namespace

bool parse(const std::string& text, const RewriteOptions& options, Use use) {
  const auto files = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  const std::string parsed = options.compiler == Compiler::Gcc ? withoutGccForms(text, options.isCxx) : text;
  files->addFile("/unit.c", 0, llvm::MemoryBuffer::getMemBuffer(parsed));
  const std::string prelude = options.compiler == Compiler::Gcc ? kGccPrelude.str() + vectorBuiltinsIn(text) : "";
  files->addFile("/prelude.h", 0, llvm::MemoryBuffer::getMemBuffer(prelude));
  // The real compiler has accepted the text, so what Clang only frowns upon is no error here.
  std::vector<std::string> command{"clang",
                                   "-fsyntax-only",
                                   "--target=x86_64-linux-gnu",
                                   "-w",
                                   "-undef",
                                   "-nostdinc",
                                   "-ferror-limit=0",
                                   "-fno-spell-checking",
                                   "-fno-caret-diagnostics",
                                   "-fbracket-depth=100000",
                                   "-Wno-everything",
                                   "-ftemplate-depth=10000",
                                   "-fconstexpr-depth=10000",
                                   "-fconstexpr-steps=2000000000",
                                   "-include",
                                   "/prelude.h"};
  command.insert(command.end(), options.parseFlags.begin(), options.parseFlags.end());
  command.insert(command.end(), {"-x", options.isCxx ? "c++" : "c", "/unit.c"});

  ErrorList errors;
  bool hasTree = false;
  const auto manager = llvm::makeIntrusiveRefCnt<FileManager>(FileSystemOptions(), files);
  tooling::ToolInvocation invocation(command, std::make_unique<Action>([&](ASTContext& ast) {
                                       hasTree = true;
                                       use(ast, errors.errors);
                                     }),
                                     manager.get());
  invocation.setDiagnosticConsumer(&errors);
  invocation.run();
  return hasTree;
}

}  // namespace reel::instrumenter
