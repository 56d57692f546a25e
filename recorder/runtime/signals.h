#pragma once

namespace reel::runtime {

/// From now on every signal handler runs inside a trampoline that gives it a stream of its own, and a fatal signal
/// leaves its thread and address for the collector. The program's own view of its handlers does not change.
void watchSignals();

}  // namespace reel::runtime
