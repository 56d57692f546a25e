#pragma once

#include <fnmatch.h>

#include <string>

namespace reel::format {

/// A shell pattern for a function's name, with or without its scopes. One with a `.` or `/` in it is for the end of
/// its file's path.
inline bool matchesFunction(const std::string& pattern, const std::string& name, const std::string& file) {
  const bool namesFile = pattern.find_first_of("./") != std::string::npos;
  const char* text = (namesFile ? file : name).c_str();
  return fnmatch(pattern.c_str(), text, 0) == 0 ||
         fnmatch(((namesFile ? "*/" : "*::") + pattern).c_str(), text, 0) == 0;
}

}  // namespace reel::format
