// The commands that are programs of their own.
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "commands.h"

namespace reel::cli {
namespace {

/// Those that need Qt or LLVM are programs of their own, beside this one.
Result<int> become(std::string_view name, std::string_view what, std::vector<std::string> words) {
  const std::string program = std::filesystem::read_symlink("/proc/self/exe").parent_path() / name;
  words.insert(words.begin(), program);
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  execv(program.c_str(), pointers.data());
  return badInput("cannot run the {}, {}: {}", what, program, std::generic_category().message(errno));
}

}  // namespace

Result<int> runWrap(std::vector<std::string> command) {
  return become("reel-wrap", "compiler wrapper", std::move(command));
}

Result<int> runView(const Query& query, const ViewOptions& options) {
  std::vector<std::string> words{"--at=" + query.at, "--screenshot=" + options.screenshot, "--rules=" + options.rules,
                                 "--good=" + options.goodDump};
  if (query.pid) words.push_back(fmt::format("--pid={}", *query.pid));
  for (const auto& place : query.symbols) words.push_back("--symbols=" + place.string());
  if (!query.dump.empty()) words.insert(words.end(), {"--", query.dump});
  return become("reel-view", "viewer", std::move(words));
}

}  // namespace reel::cli
