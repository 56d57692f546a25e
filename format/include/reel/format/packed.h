#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "reel/format/result.h"

namespace reel::format {

/// One LZ4 block, in memory that somebody else owns.
struct Packed {
  std::uint32_t size = 0;  // once unpacked
  std::string_view lz4;
};

/// The result points into `buffer`, which only ever grows, so that it can be used again.
Packed pack(std::string_view bytes, std::string& buffer);

/// The same for the records of a chunk, which it packs faster.
Packed packRecords(std::string_view bytes, std::string& buffer);

/// Fills the first `packed.size` bytes of `buffer`, and puts `padding` zeroes after them.
[[nodiscard]] Result<void> unpack(Packed packed, std::string& buffer, std::size_t padding = 0);

}  // namespace reel::format
