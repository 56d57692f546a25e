#include "rewrite/source_files.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>

namespace reel::instrumenter {
namespace {

constexpr unsigned kLastClaimedLine = 10'000'000;

std::optional<std::string> textOf(const std::string& path) {
  if (!llvm::sys::fs::is_regular_file(path)) return std::nullopt;
  const auto buffer = llvm::MemoryBuffer::getFile(path);
  return buffer ? std::optional((*buffer)->getBuffer().str()) : std::nullopt;
}

}  // namespace

format::SourceFile SourceFiles::load(const std::string& name) {
  if (auto text = textOf(name)) {
    llvm::SmallString<256> path(name);
    if (!llvm::sys::fs::make_absolute(path)) llvm::sys::path::remove_dots(path, true);
    return {path.str().str(), std::move(*text)};
  }
  if (!claimed_) findClaimedLines();
  return {name, llvm::join((*claimed_)[name], "\n")};
}

void SourceFiles::findClaimedLines() {
  claimed_.emplace();
  for (const std::string& name : names_) {
    const std::string text = textOf(name).value_or("");
    std::vector<std::string>* lines = nullptr;
    unsigned number = 0;
    for (const llvm::StringRef line : llvm::split(text, '\n')) {
      llvm::StringRef rest = line.ltrim();
      const bool isDirective = rest.consume_front("#");
      rest = rest.ltrim();
      rest.consume_front("line");
      rest = rest.ltrim();
      if (isDirective && !rest.consumeInteger(10, number)) {
        if (rest.contains('"')) lines = &(*claimed_)[rest.split('"').second.rsplit('"').first.str()];
      } else if (lines != nullptr && number >= 1 && number <= kLastClaimedLine) {
        lines->resize(std::max<std::size_t>(lines->size(), number));
        (*lines)[number++ - 1] = line;
      }
    }
  }
}

}  // namespace reel::instrumenter
