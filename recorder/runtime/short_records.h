// How the hooks of C++ write their commonest records: whole words at the cursor, which then passes the bytes that
// count.
#pragma once

#include <cstdint>
#include <cstring>

#include "reel/format/records.h"
#include "runtime/thread.h"

namespace reel::runtime {

/// The calling thread's stream, with room for kSlackBytes.
[[gnu::always_inline]] inline __reel_stream& streamWithRoom() {
  if (__reel_current->cursor > __reel_current->limit) [[unlikely]]
    writerWithRoom();
  return *__reel_current;
}

/// `tail` follows the first `headBytes` of `head`.
[[gnu::always_inline]] inline void addShort(__reel_stream& stream, std::uint64_t head, unsigned headBytes,
                                            std::uint64_t tail = 0, unsigned tailBytes = 0) {
  unsigned char* cursor = stream.cursor;
  std::memcpy(cursor, &head, sizeof head);
  if (!__builtin_constant_p(tailBytes) || tailBytes != 0) std::memcpy(cursor + headBytes, &tail, sizeof tail);
  publish(stream, cursor + headBytes + tailBytes);
}

[[gnu::always_inline]] inline void addAccess(__reel_stream& stream, unsigned tag, const volatile void* address,
                                             std::uint64_t bits, unsigned size) {
  addShort(stream, (tag + size - 1) | reinterpret_cast<std::uintptr_t>(address) << 8, 1 + format::kShortAddressBytes,
           bits, size);
}

/// Copies whole words, which may overlap, and reads nothing outside the bytes.
[[gnu::always_inline]] inline void copyShort(unsigned char* to, const unsigned char* from, std::size_t size) {
  const auto copy = [&]<class Word>(Word word, std::size_t offset) {
    std::memcpy(&word, from + offset, sizeof word);
    asm("" : "+r"(word));  // a wider load would wait for the program's own stores
    std::memcpy(to + offset, &word, sizeof word);
  };
  if (size >= sizeof(std::uint64_t)) {
    for (std::size_t offset = 0; offset + sizeof(std::uint64_t) < size; offset += sizeof(std::uint64_t))
      copy(std::uint64_t{}, offset);
    copy(std::uint64_t{}, size - sizeof(std::uint64_t));
  } else if (size >= sizeof(std::uint32_t)) {
    copy(std::uint32_t{}, 0);
    copy(std::uint32_t{}, size - sizeof(std::uint32_t));
  } else if (size != 0) {
    for (const std::size_t offset : {std::size_t{0}, size / 2, size - 1}) copy(std::uint8_t{}, offset);
  }
}

/// A record with the bytes of a range that is mapped. The stream need not have room.
[[gnu::always_inline]] inline void addBytes(format::Tag tag, const volatile void* start, std::size_t size) {
  constexpr std::size_t kLongestCopy = 64;
  __reel_stream& stream = *__reel_current;
  const auto* bytes = static_cast<const unsigned char*>(const_cast<const void*>(start));
  if (size > kLongestCopy || __reel_has_secrets != 0 || stream.limit == nullptr ||
      stream.limit - stream.cursor < static_cast<std::ptrdiff_t>(2 * kLongestCopy)) [[unlikely]]
    return currentWriter().addBytes(tag, bytes, size);
  if (size == 0) return;
  copyShort(stream.cursor + sizeof(std::uint64_t), bytes, size);
  addShort(stream, shortRangeWord(tag, start, size), sizeof(std::uint64_t) + size);
}

}  // namespace reel::runtime
