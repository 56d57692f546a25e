// The commands that run another program.
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>

#include "commands.h"
#include "reel/recorder/record.h"

namespace reel::cli {

Result<int> runRecord(const std::string& dump, const std::vector<std::string>& off,
                      const std::vector<std::string>& command) {
  const std::string path = dump.empty() ? std::filesystem::path(command.front()).filename().string() + ".reel" : dump;
  const auto say = [](const std::string& text) { fmt::print(stderr, "reel: {}\n", text); };
  const auto outcome = recorder::record({path, command, off, say});
  if (outcome && outcome->hasDump && dump.empty() && isatty(STDERR_FILENO) != 0) say("the dump is " + path);
  return outcome.map(&recorder::Outcome::status);
}

Result<int> runView(const Query& query, const std::string& screenshot) {
  const std::string viewer = std::filesystem::read_symlink("/proc/self/exe").parent_path() / "reel-view";
  std::vector<std::string> words{viewer, "--at=" + query.at, "--screenshot=" + screenshot};
  if (query.pid) words.push_back(fmt::format("--pid={}", *query.pid));
  words.insert(words.end(), {"--", query.dump});
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  execv(viewer.c_str(), pointers.data());
  return badInput("cannot run the viewer, {}: {}", viewer, std::generic_category().message(errno));
}

}  // namespace reel::cli
