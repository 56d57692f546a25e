// The program's side of a flight recorder's dumps.
#pragma once

namespace reel::runtime {

/// The process is about to end. Has another one hold on to its memory, so that the collector can take a snapshot
/// without anybody's waiting for it.
void keepMemory();

}  // namespace reel::runtime
