// Which bytes must not enter a record.
#pragma once

#include <cstdint>

#include "reel/format/records.h"

namespace reel::runtime {

/// A unit that names secrets has been loaded.
void expectSecrets();

/// How many of the first bytes can be recorded without the program's touching them.
std::uint64_t openBytesAt(std::uint64_t address, std::uint64_t size);

/// Adds the records for a range of memory, with a Hidden one in place of each run of secret bytes.
void addOpenBytes(format::Tag tag, const void* start, std::uint64_t size, bool careful);

/// The block that was here has been freed.
void leaveResidue(std::uint64_t start, std::uint64_t size);
/// So have this thread's variables below `stackEnd`.
void sweepStack(const void* stackEnd);

}  // namespace reel::runtime
