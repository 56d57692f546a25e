#pragma once

#include <string>
#include <vector>

namespace reel::instrumenter {

/// Does what `compiler` would do with these arguments, with hooks in each C and C++ source and the runtime in each
/// link. Returns the exit status. `isCxxDriver`: it is one such as g++, whatever its name.
int runWrapped(const std::string& compiler, const std::vector<std::string>& arguments, bool isCxxDriver = false);

}  // namespace reel::instrumenter
