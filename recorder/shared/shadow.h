// The runtime keeps two maps of the program's memory, which the collector reads for a snapshot. Each is a table with a
// pointer for each region, to pages that exist only once they are written.
#pragma once

#include <cstdint>

namespace reel::recorder {

inline constexpr unsigned kRegionBits = 30;
inline constexpr std::uint64_t kRegionBytes = std::uint64_t{1} << kRegionBits;
inline constexpr std::uint64_t kRegionCount = std::uint64_t{1} << (47 - kRegionBits);

/// The map of blocks has a bit for each word: whether it is in a block that code with hooks has allocated.
inline constexpr std::uint64_t kWordBytes = 8;
inline constexpr unsigned kBlockMapShift = 6;

/// The map of secrets has one of these for each byte.
enum class Secrecy : std::uint8_t {
  Open,      // so far as anything has said: a library or the compiler may have left a copy of a secret here
  Recorded,  // the program has written or read it, so a record has had it
  Secret,
  Residue,  // a secret was here, and may be until the program writes or reads it
};

}  // namespace reel::recorder
