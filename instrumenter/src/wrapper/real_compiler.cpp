#include "wrapper/real_compiler.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/raw_ostream.h>

#include <atomic>
#include <fstream>

namespace reel::instrumenter {

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::string readFile(const std::string& path) {
  const auto buffer = llvm::MemoryBuffer::getFileOrSTDIN(path);
  return buffer ? (*buffer)->getBuffer().str() : "";
}

bool writeFile(const std::string& path, std::string_view bytes) {
  return static_cast<bool>((std::ofstream(path, std::ios::binary) << bytes).flush());
}

bool isCache(const std::filesystem::path& program) {
  return program.filename() == "ccache" || program.filename() == "sccache";
}

Result<std::unique_ptr<RealCompiler>> RealCompiler::find(const std::string& command, const std::string& cache) {
  llvm::SmallVector<llvm::StringRef> parts{command};
  if (!llvm::sys::fs::can_execute(command)) llvm::SplitString(parts.pop_back_val(), parts);
  if (!cache.empty()) parts.insert(parts.begin(), cache);
  const auto path = llvm::sys::findProgramByName(parts.empty() ? "cc" : parts.front());
  if (!path || !llvm::sys::fs::can_execute(*path)) return badInput("cannot find the compiler '{}'", command);
  Words words{*path};
  for (std::size_t i = 1; i < parts.size(); ++i) words.push_back(parts[i].str());

  llvm::SmallString<128> scratch;
  if (const std::error_code error = llvm::sys::fs::createUniqueDirectory("reel", scratch)) {
    return badInput("cannot make a temporary folder: {}", error.message());
  }
  return std::unique_ptr<RealCompiler>(new RealCompiler(std::move(words), scratch.str().str()));
}

RealCompiler::~RealCompiler() {
  std::error_code ignored;
  std::filesystem::remove_all(scratch_, ignored);
}

int RealCompiler::run(const Words& arguments, const Streams& streams) const {
  Words words = command_ + arguments;
  if (!llvm::sys::commandLineFitsWithinSystemLimits(words.front(),
                                                    std::vector<llvm::StringRef>(words.begin(), words.end()))) {
    static std::atomic<int> files;
    const std::string file = scratchFile(fmt::format("{}.rsp", files++));
    std::string text;
    llvm::raw_string_ostream stream(text);
    for (const std::string& argument : arguments) {
      llvm::sys::printArg(stream, argument, true);
      stream << '\n';
    }
    if (writeFile(file, text)) words = command_ + Words{"@" + file};
  }
  const auto redirect = [](const std::string& path) {
    if (path.empty()) return std::optional<llvm::StringRef>();
    return std::optional<llvm::StringRef>(path);
  };
  for (const std::string& path : {streams.output, streams.errors}) {
    if (path.starts_with(scratch_.string())) std::filesystem::remove(path);  // a redirection does not empty it
  }
  const int status =
      llvm::sys::ExecuteAndWait(words.front(), std::vector<llvm::StringRef>(words.begin(), words.end()), std::nullopt,
                                {redirect(streams.input), redirect(streams.output), redirect(streams.errors)});
  return status < 0 ? 1 : status;
}

}  // namespace reel::instrumenter
