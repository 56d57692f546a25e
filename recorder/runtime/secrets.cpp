#include "runtime/secrets.h"

#include <algorithm>
#include <cstring>
#include <tuple>

#include "runtime/connection.h"
#include "runtime/layout.h"
#include "runtime/shadow_map.h"
#include "runtime/thread.h"

char __reel_has_secrets = 0;

namespace reel::runtime {

using format::SecretKind;
using format::Tag;
using recorder::Secrecy;

namespace {

constinit ShadowMap<0> secrets;
/// A secret could not be marked, so all memory counts as one.
constinit bool isAllSecret = false;

struct StackMark {
  std::uint64_t start;
  std::uint64_t size;
};

struct ThreadSecrets {
  std::array<StackMark, 16> stack{};  // one that finds no room stays secret
  std::uint64_t holder = 0;           // the latest object to have its parts marked
  std::uint64_t holderSize = 0;
  std::uint64_t deepest = UINT64_MAX;  // of the bytes of its stack that count as recorded
  bool isHiding = false;
};
[[gnu::tls_model("initial-exec")]] constinit thread_local ThreadSecrets own;

std::uint64_t addressOf(const volatile void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

bool isOpenAt(std::uint64_t address) {
  const unsigned char* byte = secrets.find(address);
  return !isAllSecret && (byte == nullptr || static_cast<Secrecy>(*byte) <= Secrecy::Recorded);
}

void change(std::uint64_t start, std::uint64_t size, Secrecy from, Secrecy to) {
  for (std::uint64_t address = start; address < start + size; ++address) {
    if (unsigned char* byte = secrets.find(address); byte == nullptr) {
      address |= recorder::kRegionBytes - 1;
    } else if (*byte == static_cast<unsigned char>(from)) {
      *byte = static_cast<unsigned char>(to);
    }
  }
}

void mark(std::uint64_t start, std::uint64_t size, Secrecy secrecy = Secrecy::Secret) {
  for (std::uint64_t address = start;
       address < start + size && address >> recorder::kRegionBits < recorder::kRegionCount; ++address) {
    unsigned char* byte = secrets.make(address);
    if (byte == nullptr) {
      isAllSecret = true;
      connection.memory->layout.secretMap = UINT64_MAX;
      return;
    }
    if (*byte != static_cast<unsigned char>(Secrecy::Secret)) *byte = static_cast<unsigned char>(secrecy);
  }
}

void markRecorded(std::uint64_t start, std::uint64_t size) {
  for (std::uint64_t address = start; address < start + size; ++address) {
    unsigned char* byte = secrets.make(address);
    auto open = static_cast<unsigned char>(Secrecy::Open);
    if (byte != nullptr && *byte == open)
      std::atomic_ref(*byte).compare_exchange_strong(open, static_cast<unsigned char>(Secrecy::Recorded));
  }
  if (start < own.deepest && isOnLiveStack(reinterpret_cast<void*>(start), size)) own.deepest = start;
}

void markUntilGone(std::uint64_t start, std::uint64_t size) {
  mark(start, size);
  if (!isOnLiveStack(reinterpret_cast<void*>(start), size)) return;
  const auto covers = [&](const StackMark& old) { return old.start <= start && start + size <= old.start + old.size; };
  auto* free = std::ranges::find(own.stack, 0, &StackMark::size);
  if (std::ranges::none_of(own.stack, covers) && free != own.stack.end()) *free = {start, size};
}

void markText(std::uint64_t start) {
  std::array<char, 256> piece{};
  std::uint64_t size = restOfBlock(start);
  for (bool isOver = size != 0; !isOver;) {
    const std::size_t wanted = piece.size() - (start + size) % piece.size();
    const std::size_t length =
        strnlen(piece.data(), readCarefully(piece.data(), reinterpret_cast<void*>(start + size), wanted));
    size += length;
    isOver = length < wanted;
  }
  markUntilGone(start, size);
}

void markWhatItLeadsTo(std::uint64_t part, std::uint64_t size, SecretKind kind) {
  std::array<std::uint64_t, 32> words{};
  const std::size_t count =
      readCarefully(words.data(), reinterpret_cast<void*>(part), std::min(size, sizeof words)) / sizeof words[0];
  const auto [text, length, capacity] = std::tuple(words[0], words[1], words[2]);
  if (kind == SecretKind::Text) return markText(size != 0 ? text : part);
  if (kind == SecretKind::String) {
    if (text - part >= size && length <= capacity && capacity < recorder::kRegionBytes) mark(text, capacity + 1);
    return;
  }
  for (const std::uint64_t word : std::span(words).first(count)) mark(word, restOfBlock(word));
}

/// Before a frame's first step, it records what its caller's statement has made.
bool isHiding() {
  const OpenCalls& calls = currentWriter().calls;
  const unsigned callers = calls.owner() != nullptr && calls.owner()->h.site == 0 ? calls.owner()->flags : 0;
  return own.isHiding || ((calls.flags() | callers) & format::kHandlesSecrets) != 0;
}

void addHidden(Tag tag, std::uint64_t start, std::uint64_t size) {
  if (tag == Tag::Read) return;
  if (tag == Tag::Born) currentWriter().add(format::RangeRecord{Tag::Reclaimed, start, size});
  currentWriter().add(format::RangeRecord{Tag::Hidden, start, size});
}

}  // namespace

void expectSecrets() {
  const std::uint64_t table = secrets.start();
  isAllSecret = isAllSecret || table == 0;
  connection.memory->layout.secretMap = isAllSecret ? UINT64_MAX : table;
  trackBlocks();
  __reel_has_secrets = 1;
}

std::uint64_t openBytesAt(std::uint64_t address, std::uint64_t size) {
  std::uint64_t count = 0;
  while (count < size && isOpenAt(address + count)) ++count;
  return count;
}

void addOpenBytes(Tag tag, const void* start, std::uint64_t size, bool careful) {
  std::uint64_t next = addressOf(start);
  const std::uint64_t end = next + size;
  if (tag != Tag::Read && isHiding() && (next != own.holder || size != own.holderSize)) {
    mark(next, size, Secrecy::Residue);  // nothing says which of these bytes are the secret
    return addHidden(tag, next, size);
  }
  if (tag == Tag::Wrote || tag == Tag::Read) change(next, size, Secrecy::Residue, Secrecy::Open);
  while (next < end) {
    const std::uint64_t open = openBytesAt(next, end - next);
    currentWriter().copyBytes(tag, reinterpret_cast<void*>(next), open, careful);
    markRecorded(next, open);
    const std::uint64_t hidden = next += open;
    while (next < end && !isOpenAt(next)) ++next;
    if (next != hidden) addHidden(tag, hidden, next - hidden);
  }
}

void leaveResidue(std::uint64_t start, std::uint64_t size) {
  change(start, size, Secrecy::Secret, Secrecy::Residue);
  change(start, size, Secrecy::Recorded, Secrecy::Open);
}

void sweepStack(const void* stackEnd) {
  if (own.deepest < addressOf(stackEnd) && isOnOwnStack(stackEnd) &&
      isOnOwnStack(reinterpret_cast<void*>(own.deepest))) {
    change(own.deepest, addressOf(stackEnd) - own.deepest, Secrecy::Recorded, Secrecy::Open);
    own.deepest = addressOf(stackEnd);
  }
  for (StackMark& old : own.stack) {
    if (old.size == 0 || !isOnOwnStack(stackEnd) || old.start + old.size > addressOf(stackEnd)) continue;
    leaveResidue(old.start, old.size);
    old = {};
  }
}

}  // namespace reel::runtime

using namespace reel;
using namespace reel::runtime;

int __reel_mark(const volatile void* object, unsigned long objectSize, unsigned long stride, unsigned long offset,
                unsigned long size, unsigned kind) {
  if (__reel_has_secrets == 0 || object == nullptr || stride == 0) return 0;
  if (static_cast<SecretKind>(kind) == SecretKind::Guess && !isHiding()) return 0;
  own.holder = addressOf(object);
  own.holderSize = objectSize;
  for (std::uint64_t part = own.holder + offset; part + size <= own.holder + objectSize; part += stride) {
    markUntilGone(part, size);
    if (static_cast<SecretKind>(kind) > SecretKind::Guess) markWhatItLeadsTo(part, size, static_cast<SecretKind>(kind));
  }
  return 0;
}

void __reel_unmark(const volatile void* object, unsigned long size) {
  if (__reel_has_secrets == 0) return;
  leaveResidue(addressOf(object), size);
  for (StackMark& old : own.stack) {
    if (old.start >= addressOf(object) && old.start + old.size <= addressOf(object) + size) old = {};
  }
}

void __reel_unset(const volatile void* object, unsigned long size) {
  if (__reel_has_secrets != 0) change(addressOf(object), size, Secrecy::Recorded, Secrecy::Open);
}

int __reel_hides(const volatile void* pointer, unsigned long size) {
  if (__reel_has_secrets == 0) return 0;
  change(addressOf(pointer), size, Secrecy::Residue, Secrecy::Open);
  if (openBytesAt(addressOf(pointer), size) != size) return 1;
  markRecorded(addressOf(pointer), size);
  return 0;
}

void __reel_spreads(const volatile void* to, const volatile void* from, long size) {
  if (__reel_has_secrets == 0 || to == nullptr || to == from) return;
  const std::uint64_t source = addressOf(from);
  const std::uint64_t count = std::max(size, 0L);
  const std::uint64_t first = openBytesAt(source, count);
  // As memmove goes, so that a mark is not copied twice.
  for (std::uint64_t turn = first; turn < count; ++turn) {
    const std::uint64_t i = to > from ? count - 1 - (turn - first) : turn;
    if (!isOpenAt(source + i)) mark(addressOf(to) + i, 1);
  }
}

void __reel_hiding(int isOn) { own.isHiding = isOn != 0; }

void __reel_marked(const volatile void* object, unsigned long size) {
  if (__reel_has_secrets != 0 && openBytesAt(addressOf(object), size) != size)
    __reel_provides(object, static_cast<long>(size));
}

void __reel_secret(const volatile void* start, unsigned long size) {
  if (connection.memory == nullptr || start == nullptr || size == 0) return;
  if (__reel_has_secrets == 0) expectSecrets();
  markUntilGone(addressOf(start), size);
  addHidden(Tag::Wrote, addressOf(start), size);
}

void* __reel_mute(void* frame) { return connection.memory != nullptr && muteThread() ? frame : nullptr; }

// What the function leaves on the stack must not show up in the unset bytes of a later variable.
void __reel_unmute(void** muted) {
  if (*muted == nullptr) return;
  if (void* end = __builtin_dwarf_cfa(); end < *muted && isOnOwnStack(end) == isOnOwnStack(*muted))
    mark(addressOf(end), addressOf(*muted) - addressOf(end), Secrecy::Residue);
  []() __attribute__((noinline)) {
    std::array<char, 8192> callees;
    explicit_bzero(callees.data(), callees.size());
  }();
  unmuteThread();
}
