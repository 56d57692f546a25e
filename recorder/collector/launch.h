#pragma once

#include <csignal>
#include <string>
#include <vector>

#include "reel/format/result.h"

namespace reel::recorder {

/// Starts the program with our standard streams, this signal mask, and the session in its environment.
[[nodiscard]] Result<pid_t> launch(std::vector<std::string> command, const std::string& session, const sigset_t& mask);

}  // namespace reel::recorder
