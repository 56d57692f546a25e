// Executables and shared libraries with hooks.
#pragma once

namespace reel::runtime {

/// If `address` lies in an image that is new, has the collector read its file, and records its writable memory.
void noteImageAt(const void* address);

}  // namespace reel::runtime
