#include "reel/format/packed.h"

#include <lz4.h>

#include <algorithm>

namespace reel::format {

Packed pack(std::string_view bytes, std::string& buffer) {
  const int bound = LZ4_compressBound(static_cast<int>(bytes.size()));
  if (buffer.size() < static_cast<std::size_t>(bound)) buffer.resize(bound);
  const int packed = LZ4_compress_default(bytes.data(), buffer.data(), static_cast<int>(bytes.size()), bound);
  return {static_cast<std::uint32_t>(bytes.size()), std::string_view(buffer).substr(0, packed)};
}

Result<void> unpack(Packed packed, std::string& buffer, std::size_t padding) {
  constexpr std::uint64_t kBestRatio = 255;
  if (packed.size > LZ4_MAX_INPUT_SIZE || packed.size > packed.lz4.size() * kBestRatio) {
    return badInput("{} packed bytes cannot hold {}", packed.lz4.size(), packed.size);
  }
  if (buffer.size() < packed.size + padding) buffer.resize(packed.size + padding);
  const int size = static_cast<int>(packed.size);
  if (LZ4_decompress_safe(packed.lz4.data(), buffer.data(), static_cast<int>(packed.lz4.size()), size) != size) {
    return badInput("its LZ4 block is damaged");
  }
  std::fill_n(buffer.begin() + size, padding, '\0');
  return {};
}

}  // namespace reel::format
