#include "reel/instrumenter/configuration.h"

#include <fnmatch.h>
#include <llvm/Support/MemoryBuffer.h>

#include <algorithm>

#include "effects/effect_table.h"

namespace reel::instrumenter {

namespace fs = std::filesystem;

namespace {

Result<void> addPatterns(std::vector<std::string>& patterns, const toml::key& key, const toml::node& list,
                         const fs::path& file) {
  if (!list.is_array()) return mistake(file, list.source(), fmt::format("{} must be a list of strings", key.str()));
  for (const toml::node& item : *list.as_array()) {
    const auto pattern = item.value_exact<std::string>();
    if (!pattern || pattern->empty()) return mistake(file, item.source(), "a pattern must be a string, and not empty");
    patterns.push_back(*pattern);
  }
  return {};
}

/// Relative paths start at `folder`, which is empty for the names of functions.
Result<void> addRules(Selection& selection, const toml::table& section, const fs::path& file, const fs::path& folder) {
  for (const auto& [key, list] : section) {
    if (key != "include" && key != "skip" && key != "drop")
      return mistake(file, key.source(), fmt::format("'{}' is neither include nor skip nor drop", key.str()));
    const Choice choice = key == "include" ? Choice::Include : key == "skip" ? Choice::Skip : Choice::Drop;
    std::vector<std::string> patterns;
    if (const auto added = addPatterns(patterns, key, list, file); !added) return added;
    for (const std::string& pattern : patterns) {
      if (folder.empty()) {
        selection.add(pattern, choice);
        continue;
      }
      std::error_code ignored;
      const fs::path path = fs::weakly_canonical(folder / pattern, ignored);
      for (const fs::path& form : {path, path / "*"}) selection.add(form, choice);
    }
  }
  return {};
}

Result<void> addSecrets(SecretNames& names, const toml::table& section, const fs::path& file) {
  const std::map<std::string_view, std::vector<std::string>*> lists{{"variables", &names.variables},
                                                                    {"fields", &names.fields},
                                                                    {"types", &names.types},
                                                                    {"functions", &names.functions}};
  for (const auto& [key, list] : section) {
    if (!lists.contains(key.str()))
      return mistake(file, key.source(),
                     fmt::format("'{}' is none of variables, fields, types and functions", key.str()));
    if (const auto added = addPatterns(*lists.at(key.str()), key, list, file); !added) return added;
  }
  return {};
}

}  // namespace

std::optional<Choice> Selection::choiceFor(const std::string& name) const {
  const Rule* best = nullptr;
  for (const Rule& rule : rules_) {
    const bool matches = rule.pattern == name || fnmatch(rule.pattern.c_str(), name.c_str(), 0) == 0;
    if (matches && (best == nullptr || rule.pattern.size() > best->pattern.size())) best = &rule;
  }
  return best != nullptr ? std::optional(best->choice) : std::nullopt;
}

std::string Selection::dropsText() const {
  std::string text;
  for (const Rule& rule : rules_) text += fmt::format("{}{}\n", static_cast<int>(rule.choice), rule.pattern);
  return std::ranges::count(rules_, Choice::Drop, &Rule::choice) != 0 ? text : "";
}

std::optional<Choice> Configuration::choiceForFile(const std::string& path) const {
  std::error_code ignored;
  return paths.isEmpty() ? std::nullopt : paths.choiceFor(fs::weakly_canonical(fs::absolute(path, ignored), ignored));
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
    if (section == nullptr || (name != "effects" && name != "paths" && name != "functions" && name != "secrets"))
      return mistake(file, name.source(),
                     fmt::format("'{}' is not a known table; there are [paths], [functions], [secrets] and [effects]",
                                 name.str()));
    const Result<void> added = name == "effects"   ? addEffects(effects, *section, file, false)
                               : name == "secrets" ? addSecrets(secrets.emplace(), *section, file)
                               : name == "paths"   ? addRules(paths, *section, file, fs::absolute(file).parent_path())
                                                   : addRules(functions, *section, file, {});
    if (!added) return added;
  }
  return {};
}

}  // namespace reel::instrumenter
