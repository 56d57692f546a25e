#pragma once

#include <string>
#include <vector>

namespace reel::instrumenter {

/// Does what `compiler` would do with these arguments, with hooks in each C source and the runtime in each link.
/// Returns the exit status.
int runWrapped(const std::string& compiler, const std::vector<std::string>& arguments);

}  // namespace reel::instrumenter
