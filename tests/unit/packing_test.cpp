#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <random>

#include "reel/format/packed.h"

namespace reel::format {
namespace {

std::string unpacked(Packed packed) {
  std::string bytes;
  return unpack(packed, bytes) ? bytes : "damaged";
}

/// Each piece is noise, or a copy of what came before at some distance.
TEST(Packing, LibLz4UnpacksWhatOurEncoderPacks) {
  EXPECT_TRUE(rc::check([](const std::vector<std::pair<std::uint16_t, std::uint32_t>>& pieces) {
    std::mt19937 random(pieces.size());
    std::string bytes;
    for (const auto& [length, distance] : pieces) {
      const std::size_t back = distance % 4 == 0 ? 0 : distance % (distance % 4 == 1 ? 80'000 : 40);
      for (unsigned i = length >> length % 13; i > 0; --i)
        bytes += back == 0 || back > bytes.size() ? static_cast<char>(random()) : bytes[bytes.size() - back];
    }
    std::string buffer;
    RC_ASSERT(unpacked(packRecords(bytes, buffer)) == bytes);
  }));
}

TEST(Packing, EachShortLengthEndsAsTheFormatDemands) {
  std::string buffer;
  for (std::string bytes; bytes.size() < 700; bytes += 'a') EXPECT_EQ(unpacked(packRecords(bytes, buffer)), bytes);
}

}  // namespace
}  // namespace reel::format
