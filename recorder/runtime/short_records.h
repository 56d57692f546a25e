// How the hooks of C++ write their commonest records: whole words at the cursor, which then passes the bytes that
// count.
#pragma once

#include <atomic>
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
  std::atomic_signal_fence(std::memory_order_seq_cst);  // the record is whole before the cursor passes it
  stream.cursor = cursor + headBytes + tailBytes;
}

[[gnu::always_inline]] inline void addAccess(__reel_stream& stream, unsigned tag, const volatile void* address,
                                             std::uint64_t bits, unsigned size) {
  addShort(stream, (tag + size - 1) | reinterpret_cast<std::uintptr_t>(address) << 8, 1 + format::kShortAddressBytes,
           bits, size);
}

}  // namespace reel::runtime
