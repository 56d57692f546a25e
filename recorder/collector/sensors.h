// CPU and memory, as /proc tells them.
#pragma once

#include <sys/types.h>

#include <optional>

#include "reel/format/dump_entries.h"

namespace reel::recorder {

/// Nothing once the process has ended.
std::optional<format::SampleEntry> sample(pid_t pid);

/// What wait() would tell, for as long as the process is a zombie.
std::optional<int> waitStatusOf(pid_t pid);

std::vector<std::string> commandOf(pid_t pid);

}  // namespace reel::recorder
