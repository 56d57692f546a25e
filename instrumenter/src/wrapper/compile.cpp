#include "wrapper/compile.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <future>
#include <ranges>

#include "wrapper/own_copies.h"

namespace reel::instrumenter {

namespace fs = std::filesystem;
using Role = CommandLine::Role;

namespace {

std::optional<fs::path> configurationFor(const std::string& source) {
  if (const char* named = std::getenv("REEL_CONFIG")) return named;
  std::error_code ignored;
  for (fs::path folder = fs::absolute(source, ignored).lexically_normal(); folder.has_relative_path();) {
    folder = folder.parent_path();
    if (fs::exists(folder / "reel.toml", ignored)) return folder / "reel.toml";
  }
  return std::nullopt;
}

struct Place {
  llvm::StringRef file;
  unsigned line = 0;
};

struct CompileError {
  llvm::StringRef message;
  std::vector<Place> places;  // its own, and then those that its template was used from
};

Place placeIn(llvm::StringRef text) {
  Place place{text};
  for (unsigned number = 0; !place.file.rsplit(':').second.getAsInteger(10, number);
       place.file = place.file.rsplit(':').first)
    place.line = number;
  return place;
}

/// gcc says where a template was used before the error, and Clang after it.
std::vector<CompileError> errorsIn(llvm::StringRef diagnostics) {
  std::vector<CompileError> errors;
  std::vector<Place> uses;
  for (const llvm::StringRef text : llvm::split(diagnostics, '\n')) {
    const auto [place, message] = text.split(text.contains(": error: ") ? ": error: " : ": Error: ");
    if (!message.empty()) {
      uses.insert(uses.begin(), placeIn(place));
      errors.push_back({message, std::exchange(uses, {})});
    } else if (text.contains(":   ") && text.contains("required")) {
      uses.push_back(placeIn(text.split(":   ").first));
    } else if (text.contains(": note: in instantiation") && !errors.empty()) {
      errors.back().places.push_back(placeIn(text.split(": note: ").first));
    }
  }
  return errors;
}

class Compilation {
 public:
  Compilation(const RealCompiler& compiler, const Toolchain& toolchain, const CommandLine& line,
              const std::string& source, const std::string& output)
      : compiler_(compiler), toolchain_(toolchain), line_(line), source_(source), output_(output) {}

  int run() {
    if (source_ == "-") {
      input_ = compiler_.scratchFile("stdin.c");
      if (!writeFile(input_, readFile("-"))) return 1;
    }
    const char* audit = std::getenv("REEL_AUDIT");
    options_ = {.name = source_,
                .compiler = toolchain_.compiler,
                .parseFlags = toolchain_.dialect + line_.parseFlags(),
                .isCxx = toolchain_.language == "c++",
                .audit = audit != nullptr && audit == std::string_view("1"),
                .usesOpenMp = toolchain_.usesOpenMp,
                .optimises = toolchain_.optimises,
                .lightensTwins = toolchain_.lightensTwins};
    if (const auto file = configurationFor(source_)) {
      configuration_ = file->string();
      if (const auto loaded = options_.configuration.load(*file); !loaded) return fail(loaded.error().message);
    }
    auto diagnosis = std::async(std::launch::async, [this] { return diagnose(); });
    const std::string text = source_ == toolchain_.source
                                 ? toolchain_.text
                                 : preprocess(compiler_, line_.words({Role::Common, Role::Preprocessor}),
                                              toolchain_.language, source_, input_);
    auto rewritten = text.empty() ? badInput("the compiler could not preprocess it") : rewrite(text, options_);
    if (const int status = diagnosis.get(); status != 0) return status;

    // Where the compiler refuses a function's hooks, that function goes without.
    while (rewritten) {
      if (!rewritten->mistake.empty()) return fail(rewritten->mistake);
      const std::string diagnostics = compile(rewritten->text);
      if (diagnostics.empty()) {
        for (const std::string& warning : rewritten->warnings) fmt::print(stderr, "{}\n", warning);
        const bool hasCopies = options_.isCxx && stage() == "-c" && fs::is_regular_file(output_);
        return !hasCopies || writeFile(output_, withOwnCopies(readFile(output_), options_.configuration.dropsText()))
                   ? 0
                   : fail("reel-cc: error: cannot write " + output_);
      }
      const std::vector<CompileError> errors = errorsIn(diagnostics);
      for (const CompileError& error : errors) {
        if (error.places.front().file == configuration_)
          return fail(fmt::format("{}:{}: error: {}", configuration_, error.places.front().line, error.message.str()));
      }
      const std::string cause =
          errors.empty() ? diagnostics.substr(0, diagnostics.find('\n')) : errors.front().message.str();
      rewritten = refuse(rewritten->hooked, errors, cause) ? rewrite(text, options_)
                                                           : badInput("the compiler refuses it with hooks: {}", cause);
    }
    const int status =
        compiler_.run(line_.words({Role::Common, Role::Preprocessor}) + quiet() +
                          Words{kDefinesHooks, stage(), "-x", toolchain_.language, source_, "-o", output_},
                      {input_});
    if (status == 0)
      fmt::print(stderr, "{}: warning: Reel does not record this file: {}\n", source_, rewritten.error().message);
    return status;
  }

 private:
  static int fail(const std::string& message) {
    fmt::print(stderr, "{}\n", message);
    return 1;
  }

  [[nodiscard]] std::string stage() const { return line_.goal() == CommandLine::Goal::Assembly ? "-S" : "-c"; }
  [[nodiscard]] Words unused() const {
    return toolchain_.compiler == Compiler::Clang ? Words{"-Qunused-arguments"} : Words{};
  }
  [[nodiscard]] Words quiet() const { return Words{"-w"} + unused(); }

  /// Hooks make a function look larger than it is while they are off. At -O2 these limits let about the same calls
  /// be inlined as in the plain build; they are within those of -O3, and the user's own come later and win.
  [[nodiscard]] Words roomToInline() const {
    const Words common = line_.words({Role::Common});
    const auto level =
        std::find_if(common.rbegin(), common.rend(), [](const std::string& word) { return word.starts_with("-O"); });
    if (toolchain_.compiler != Compiler::Gcc || level == common.rend() || *level != "-O2") return {};
    return {"--param=max-inline-insns-auto=30", "--param=max-inline-insns-single=120",
            "--param=early-inlining-insns=14"};
  }

  /// Prints the compiler's own warnings and errors, and writes the dependency file.
  [[nodiscard]] int diagnose() const {
    return compiler_.run(
        line_.words({Role::Common, Role::Preprocessor, Role::Cosmetic, Role::Dependency, Role::Output, Role::Stage}) +
            unused() + Words{"-fsyntax-only", "-x", toolchain_.language, source_},
        {input_});
  }

  /// Returns what the compiler said if it failed.
  [[nodiscard]] std::string compile(const std::string& text) const {
    const std::string file = compiler_.scratchFile("hooked.i");
    const std::string log = compiler_.scratchFile("hooked.log");
    const char* kept = std::getenv("REEL_KEEP");
    if (kept != nullptr && !writeFile(kept, text)) return "cannot write REEL_KEEP";
    if (!writeFile(file, text)) return "cannot write " + file;
    const Words own = toolchain_.compiler == Compiler::Clang ? Words{"-fbracket-depth=100000", "-ferror-limit=0",
                                                                     "-Wno-everything", "-ftemplate-backtrace-limit=0"}
                                                             : Words{"-fmax-errors=0"};
    // From standard input, so that no temporary name gets into the object; but a cache takes only files.
    const int status = compiler_.run(
        roomToInline() + line_.words({Role::Common}) + quiet() + own +
            Words{"-undef", "-fdiagnostics-color=never", stage(), "-x",
                  options_.isCxx ? "c++-cpp-output" : "cpp-output", compiler_.isCached() ? file : "-", "-o", output_},
        {.input = file, .errors = log});
    if (status == 0) return "";
    const std::string diagnostics = readFile(log) + "\n";
    if (kept != nullptr && options_.refused.empty())
      std::ignore = writeFile(kept + std::string(".refused"), text + diagnostics);
    return diagnostics;
  }

  /// Returns whether any function was added to those that stay as they were. When no error leads to one, all are.
  bool refuse(const std::vector<HookedFunction>& functions, const std::vector<CompileError>& errors,
              const std::string& cause) {
    const std::size_t before = options_.refused.size();
    const auto add = [&](const HookedFunction& function, std::string_view message) {
      options_.refused.emplace(function.id, fmt::format("the compiler refuses it with hooks: {}", message));
    };
    for (const CompileError& error : errors) {
      for (const Place& place : error.places) {
        const auto holds = [&](const HookedFunction& function) {
          return place.file == function.file && place.line >= function.firstLine && place.line <= function.lastLine;
        };
        for (const HookedFunction& function : functions | std::views::filter(holds)) add(function, error.message);
        if (std::ranges::any_of(functions, holds)) break;
      }
    }
    if (options_.refused.size() == before) {
      for (const HookedFunction& function : functions) add(function, cause);
    }
    return options_.refused.size() != before;
  }

  const RealCompiler& compiler_;
  const Toolchain& toolchain_;
  const CommandLine& line_;
  const std::string& source_;
  const std::string& output_;
  std::string input_;
  std::string configuration_;
  RewriteOptions options_;
};

}  // namespace

int compileWithHooks(const RealCompiler& compiler, const Toolchain& toolchain, const CommandLine& line,
                     const std::string& source, const std::string& output) {
  return Compilation(compiler, toolchain, line, source, output).run();
}

}  // namespace reel::instrumenter
