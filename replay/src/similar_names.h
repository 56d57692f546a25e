#pragma once

#include <fnmatch.h>

#include <span>
#include <string>
#include <string_view>

namespace reel::replay {

/// Whether `name` is the qualified name, with or without its namespaces and classes.
inline bool isNamedBy(std::string_view qualified, std::string_view name) {
  return qualified.ends_with(name) &&
         (qualified.size() == name.size() || qualified.substr(0, qualified.size() - name.size()).ends_with("::"));
}

/// The same, or whether it matches a shell pattern. An empty one matches all.
inline bool matchesName(const std::string& pattern, const std::string& qualified) {
  return pattern.empty() || isNamedBy(qualified, pattern) || fnmatch(pattern.c_str(), qualified.c_str(), 0) == 0;
}

/// "; did you mean ...?" with the few names that are most like `wanted`, or nothing if none is.
std::string suggestion(std::string_view wanted, std::span<const std::string_view> names);

}  // namespace reel::replay
