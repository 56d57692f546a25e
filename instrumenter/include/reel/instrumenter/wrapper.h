#pragma once

#include <string>
#include <vector>

namespace reel::instrumenter {

/// Does what `compiler` would do with these arguments, with hooks in each C and C++ source and the runtime in each
/// link. Returns the exit status. `isCxxDriver`: it is one such as g++, whatever its name. `compiler` may be ccache,
/// with the real one as its first argument.
int runWrapped(std::string compiler, std::vector<std::string> arguments, bool isCxxDriver = false);

}  // namespace reel::instrumenter
