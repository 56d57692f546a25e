#include "reel/instrumenter/configuration.h"

#include <fnmatch.h>
#include <llvm/Support/MemoryBuffer.h>

#include "effects/effect_table.h"

namespace reel::instrumenter {

namespace fs = std::filesystem;

namespace {

/// Relative paths start at `folder`, which is empty for the names of functions.
Result<void> addRules(Selection& selection, const toml::table& section, const fs::path& file, const fs::path& folder) {
  for (const auto& [key, list] : section) {
    if (key != "include" && key != "skip")
      return mistake(file, key.source(), fmt::format("'{}' is neither include nor skip", key.str()));
    if (!list.is_array()) return mistake(file, list.source(), fmt::format("{} must be a list of strings", key.str()));
    for (const toml::node& item : *list.as_array()) {
      const auto pattern = item.value_exact<std::string>();
      if (!pattern || pattern->empty())
        return mistake(file, item.source(), "a pattern must be a string, and not empty");
      if (folder.empty()) {
        selection.add(*pattern, key == "include");
        continue;
      }
      std::error_code ignored;
      const fs::path path = fs::weakly_canonical(folder / *pattern, ignored);
      for (const fs::path& form : {path, path / "*"}) selection.add(form, key == "include");
    }
  }
  return {};
}

}  // namespace

std::optional<bool> Selection::includes(const std::string& name) const {
  const Rule* best = nullptr;
  for (const Rule& rule : rules_) {
    const bool matches = rule.pattern == name || fnmatch(rule.pattern.c_str(), name.c_str(), 0) == 0;
    if (matches && (best == nullptr || rule.pattern.size() > best->pattern.size())) best = &rule;
  }
  return best != nullptr ? std::optional(best->includes) : std::nullopt;
}

std::optional<bool> Configuration::includesFile(const std::string& path) const {
  std::error_code ignored;
  return paths.isEmpty() ? std::nullopt : paths.includes(fs::weakly_canonical(fs::absolute(path, ignored), ignored));
}

Result<void> Configuration::load(const fs::path& file) {
  const auto text = llvm::MemoryBuffer::getFile(file.string());
  if (!text) return badInput("{}: error: cannot read it: {}", file.string(), text.getError().message());
  toml::table root;
  try {
    root = toml::parse(std::string_view((*text)->getBuffer()));
  } catch (const toml::parse_error& error) {
    return mistake(file, error.source(), error.description());
  }
  for (const auto& [name, content] : root) {
    const toml::table* section = content.as_table();
    if (section == nullptr || (name != "effects" && name != "paths" && name != "functions"))
      return mistake(
          file, name.source(),
          fmt::format("'{}' is not a known table; there are [paths], [functions] and [effects]", name.str()));
    const Result<void> added = name == "effects" ? addEffects(effects, *section, file, false)
                               : name == "paths" ? addRules(paths, *section, file, fs::absolute(file).parent_path())
                                                 : addRules(functions, *section, file, {});
    if (!added) return added;
  }
  return {};
}

}  // namespace reel::instrumenter
