// The hooks of C++ for reads, writes and initialised objects.
#include <algorithm>
#include <utility>

#include "runtime/short_records.h"
#include "runtime/thread.h"

using namespace reel;
using namespace reel::runtime;
using format::Tag;

namespace {

[[gnu::noinline]] int addSlowly(unsigned tag, const volatile void* address, unsigned long bits, unsigned size,
                                bool isOperand) {
  if (OpenCalls& calls = Writer::of(&streamWithRoom()).calls; tag == format::kLoadTag && !calls.isIdle())
    calls.beforeRead(address, size, isOperand);
  if (__reel_has_secrets != 0) {
    OpenCalls& calls = currentWriter().calls;
    const bool isSecret = __reel_hides(address, size) != 0;
    if (isSecret && tag == format::kLoadTag) {
      calls.hasReadSecret = true;
      calls.raise(format::kHandlesSecrets);
      return 0;
    }
    // A single byte may be one of a text that is being copied.
    const bool mayBeCopy = (calls.flags() & format::kHandlesSecrets) != 0 && (size == 1 || calls.hasReadSecret);
    if (isSecret || (tag == format::kStoreTag && mayBeCopy)) return __reel_writes(address, size), 0;
  }
  addAccess(streamWithRoom(), tag, address, bits, size);
  return 0;
}

template <class Word>
[[gnu::always_inline]] inline int addWrite(const volatile void* address) {
  Word word = 0;
  std::memcpy(&word, const_cast<const void*>(address), sizeof word);
  __reel_stream& stream = *__reel_current;
  if (__builtin_expect(stream.cursor > stream.limit || __reel_has_secrets != 0, 0))
    return addSlowly(format::kStoreTag, address, word, sizeof word, false);
  addAccess(stream, format::kStoreTag, address, word, sizeof word);
  return 0;
}

}  // namespace

int __reel_read(const volatile void* address, unsigned long bits, unsigned size, bool isOperand) noexcept {
  __reel_stream& stream = *__reel_current;
  if (__builtin_expect(stream.cursor > slotOf(stream).calmLimit || __reel_has_secrets != 0, 0))
    return addSlowly(format::kLoadTag, address, bits, size, isOperand);
  addAccess(stream, format::kLoadTag, address, bits, size);
  return 0;
}

int __reel_wrote(const volatile void* address, unsigned long size) noexcept {
  if (size == sizeof(std::uint64_t)) [[likely]]
    return addWrite<std::uint64_t>(address);
  switch (size) {
    case sizeof(std::uint8_t): return addWrite<std::uint8_t>(address);
    case sizeof(std::uint16_t): return addWrite<std::uint16_t>(address);
    case sizeof(std::uint32_t): return addWrite<std::uint32_t>(address);
    default: __reel_writes(address, static_cast<long>(size)); return 0;
  }
}

// A class may have neighbours in its padding, so in the heap only the bytes that changed count as written.
int __reel_made(const volatile void* object, unsigned long size) noexcept {
  if (object == nullptr) return 0;
  Writer& writer = currentWriter();
  const bool isOnStack = isOnLiveStack(object, size);
  if (isOnStack)
    writer.calls.deepestBirth = std::min(writer.calls.deepestBirth, reinterpret_cast<std::uintptr_t>(object));
  addBytes(isOnStack ? Tag::Born : Tag::Recaptured, object, size);
  return 0;
}

int __reel_made_array(const volatile void* first, unsigned long elementSize) noexcept {
  return __reel_made(first, elementSize * currentWriter().calls.takeCount());
}

int __reel_made_static(const volatile void* object, unsigned long size) noexcept {
  __reel_allocates(object, static_cast<long>(size));
  __reel_writes(object, static_cast<long>(size));
  __reel_order();
  return 0;
}

int __reel_made_string(const volatile void* string) noexcept {
  if (std::exchange(currentWriter().calls.hasUnseenString, false)) recordString(string);
  return 0;
}
