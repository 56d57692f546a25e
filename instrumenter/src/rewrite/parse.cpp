#include "rewrite/parse.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Tooling/Tooling.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/VirtualFileSystem.h>

namespace reel::instrumenter {

using namespace clang;

namespace {

constexpr llvm::StringLiteral kGccPrelude =
#include "gcc_prelude.inc"
    ;

/// gcc's intrinsics call builtins that Clang lacks, or has with other types. The headers cast each result, so a
/// stand-in that returns something of that size will do.
std::string vectorBuiltinsIn(llvm::StringRef text, bool isCxx) {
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
    declarations += fmt::format("#define {0} {0}_reel\ntypedef {1} {0}_result;\n{0}_result {0}({2});\n", name.str(),
                                isVector ? fmt::format("long __attribute__((__vector_size__({})))", bits / 8) : "long",
                                isCxx ? "..." : "");
  }
  return declarations;
}

/// Patches what no macro can cure, and keeps all offsets.
std::string withoutGccForms(std::string text) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 3> kPatches{{
      {"typedef _Atomic struct", "typedef struct"},  // atomic_flag, which Clang could not initialise with braces
      {"_Index_tuple<__integer_pack(_Num)...>", "__reel_indices<_Index_tuple,_Num>"},
      {"integer_sequence<_Tp, __integer_pack(_Num)...>", "__make_integer_seq<integer_sequence,_Tp,_Num>"},
  }};
  for (const auto& [form, patch] : kPatches) {
    if (const std::size_t at = text.find(form); at != std::string::npos)
      text.replace(at, form.size(), fmt::format("{:{}}", patch, form.size()));
  }
  return text;
}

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
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance& /*compiler*/, llvm::StringRef /*file*/) override {
    return std::make_unique<Consumer>(use_);
  }

 private:
  std::function<void(ASTContext&)> use_;
};

}  // namespace

bool parse(const std::string& text, const RewriteOptions& options, Use use) {
  const auto files = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  const std::string parsed = options.compiler == Compiler::Gcc ? withoutGccForms(text) : text;
  files->addFile("/unit.c", 0, llvm::MemoryBuffer::getMemBuffer(parsed));
  const std::string prelude =
      options.compiler == Compiler::Gcc ? kGccPrelude.str() + vectorBuiltinsIn(text, options.isCxx) : "";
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
