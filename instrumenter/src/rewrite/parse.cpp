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
    declarations += fmt::format("#define {0} {0}_reel\ntypedef {1} {0}_result;\n{0}_result {0}();\n", name.str(),
                                isVector ? fmt::format("long __attribute__((__vector_size__({})))", bits / 8) : "long");
  }
  return declarations;
}

/// gcc's atomic_flag is an atomic struct, which Clang cannot initialise with braces. The patch keeps all offsets.
std::string withPlainAtomicFlag(std::string text) {
  constexpr std::string_view kAtomic = "typedef _Atomic struct";
  if (const std::size_t at = text.find(kAtomic); at != std::string::npos)
    text.replace(at, kAtomic.size(), "typedef         struct");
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
  const std::string parsed = options.compiler == Compiler::Gcc ? withPlainAtomicFlag(text) : text;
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
                                   "-include",
                                   "/prelude.h"};
  command.insert(command.end(), options.parseFlags.begin(), options.parseFlags.end());
  command.emplace_back("/unit.c");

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
