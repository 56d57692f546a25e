#pragma once

#include <cstdint>
#include <string_view>

namespace reel::format {

/// XXH3, of 64 bits.
std::uint64_t checksumOf(std::string_view bytes);

}  // namespace reel::format
