// An LZ4 encoder for records. A loop writes nearly the same bytes in each round, so after a few that differ, the match
// before mostly goes on. Trying that first, and then only long matches, packs about as small as liblz4 does, and both
// packing and unpacking are faster.
#include <emmintrin.h>
#include <lz4.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "reel/format/packed.h"

namespace reel::format {
namespace {

constexpr std::size_t kStride = 32;
constexpr std::size_t kShortestMatch = 4;  // of the format, as are the next two
constexpr std::size_t kLastLiterals = 5;
constexpr std::size_t kInToken = 15;
constexpr unsigned kHashBits = 13;
constexpr std::size_t kPatience = 12;  // tries after which a search takes longer strides

std::uint64_t wordAt(const char* bytes) {
  std::uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

/// Bit i says whether byte i is the same as `distance` before it.
std::uint32_t repeats(const char* bytes, std::size_t distance) {
  // NOLINTBEGIN(portability-simd-intrinsics): every x86-64 has these
  const auto half = [distance](const char* at) -> std::uint32_t {
    return _mm_movemask_epi8(_mm_cmpeq_epi8(_mm_loadu_si128(reinterpret_cast<const __m128i*>(at)),
                                            _mm_loadu_si128(reinterpret_cast<const __m128i*>(at - distance))));
  };
  // NOLINTEND(portability-simd-intrinsics)
  return half(bytes) | half(bytes + kStride / 2) << kStride / 2;
}

/// The rest of a length that is too long for its token.
char* putLength(char* out, std::size_t length) {
  for (length -= kInToken; length >= UINT8_MAX; length -= UINT8_MAX) *out++ = static_cast<char>(UINT8_MAX);
  *out = static_cast<char>(length);
  return out + 1;
}

/// The bytes may change meanwhile, since a program can scribble on them. Then the block is wrong, and nothing else.
class Encoder {
 public:
  Encoder(std::string_view bytes, char* out)
      : start_(bytes.data()), end_(start_ + bytes.size()), literals_(start_), out_(out) {}

  /// Returns the end of the block.
  char* run() {
    const char* const limit = end_ - std::min<std::size_t>(end_ - start_, 2 * kStride);
    for (const char* next = start_ + 1; next < limit && (goesOn(next) || search(next, limit));) {
      const char* end = next + kShortestMatch;
      for (std::size_t same = kStride; same == kStride && end < limit + kStride - kLastLiterals; end += same)
        same = std::countr_one(repeats(end, distance_));
      putSequence(next, end - next - kShortestMatch);
      places_[hashAt(next + 1)] = next + 1 - start_;
      literals_ = next = end;
    }
    const std::size_t count = end_ - literals_;
    *out_++ = static_cast<char>(std::min(count, kInToken) << 4);
    return std::copy(literals_, end_, count >= kInToken ? putLength(out_, count) : out_);
  }

 private:
  static std::size_t hashAt(const char* bytes) { return wordAt(bytes) * 0xCF1BBCDCB7A56463ULL >> (64 - kHashBits); }

  /// Whether a word repeats at the last distance, after at most a word that does not.
  bool goesOn(const char*& next) const {
    std::uint32_t runs = repeats(next, distance_);
    for (const int shift : {1, 2, 4}) runs &= runs >> shift;
    runs &= (2U << sizeof(std::uint64_t)) - 1;
    if (runs != 0) next += std::countr_zero(runs);
    return runs != 0;
  }

  /// The longer it finds nothing, the more it skips.
  bool search(const char*& next, const char* limit) {
    for (std::size_t tries = kPatience; next < limit; next += tries++ / kPatience) {
      const auto place = static_cast<std::uint16_t>(next - start_);
      const auto distance = static_cast<std::uint16_t>(place - std::exchange(places_[hashAt(next)], place));
      if (wordAt(next - distance) != wordAt(next) || distance == 0) continue;
      while (next > literals_ && next - distance > start_ && next[-1] == next[-1 - distance]) --next;
      distance_ = distance;
      return true;
    }
    return false;
  }

  void putSequence(const char* match, std::size_t length) {
    const std::size_t count = match - literals_;
    char* out = out_;
    *out++ = static_cast<char>(std::min(count, kInToken) << 4 | std::min(length, kInToken));
    if (count >= kInToken) [[unlikely]] {
      out = putLength(out, count);
      std::memcpy(out, literals_, count);
    } else {
      std::memcpy(out, literals_, kInToken + 1);
    }
    out += count;
    std::memcpy(out, &distance_, sizeof distance_);
    out += sizeof distance_;
    *out = static_cast<char>(length - kInToken);
    out_ = length >= kInToken + UINT8_MAX ? putLength(out, length) : out + (length >= kInToken ? 1 : 0);
  }

  const char* start_;
  const char* end_;
  const char* literals_;  // the first byte that the block lacks
  char* out_;
  std::uint16_t distance_ = 1;
  std::array<std::uint16_t, 1U << kHashBits> places_{};  // the low bits of where each hash was last seen
};

}  // namespace

Packed packRecords(std::string_view bytes, std::string& buffer) {
  const std::size_t bound = LZ4_compressBound(static_cast<int>(bytes.size())) + kStride;
  if (buffer.size() < bound) buffer.resize(bound);
  return {static_cast<std::uint32_t>(bytes.size()), {buffer.data(), Encoder(bytes, buffer.data()).run()}};
}

}  // namespace reel::format
