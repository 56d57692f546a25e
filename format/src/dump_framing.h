// A dump is a FileHeader and then frames: a FrameHeader and one Cap'n Proto message, an Entry.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "reel/format/checksum.h"
#include "reel/format/dump_entries.h"

namespace reel::format {

struct FileHeader {
  std::array<char, 8> magic{'\x89', 'R', 'E', 'E', 'L', '\r', '\n', '\x1a'};
  std::uint32_t version = 1;
  std::uint32_t reserved = 0;
};

struct FrameHeader {
  static constexpr std::uint32_t kIsFiller = 1;  // added to the size of a frame that has no message

  std::uint32_t magic = 0xF4A3E1B7;  // lets the reader find the next frame after damage
  std::uint32_t size = 0;            // of the message; a multiple of 8
  std::uint64_t checksum = 0;        // XXH3 of the message; of a filler, its size once more
};

/// Returns the whole frame, valid until `buffer` is next used.
std::string_view encodeFrame(const Entry& entry, std::uint64_t number, std::string& buffer);

/// The entry points into `message`, which must be aligned to 8 bytes.
[[nodiscard]] Result<Entry> decodeEntry(std::string_view message);

}  // namespace reel::format
