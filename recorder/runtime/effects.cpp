// The verbs in which the effects of unrecorded functions are described.
#include <getopt.h>
#include <netdb.h>
#include <sys/shm.h>
#include <sys/single_threaded.h>
#include <sys/uio.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "runtime/connection.h"
#include "runtime/layout.h"
#include "runtime/secrets.h"
#include "runtime/short_records.h"

using namespace reel;
using format::Tag;
using runtime::currentWriter;
using Pointer = const volatile void*;

namespace {

template <class T>
const T* as(Pointer pointer) {
  return static_cast<const T*>(const_cast<const void*>(pointer));
}

void addRange(Tag tag, Pointer pointer, long size) {
  const format::RangeRecord record{tag, reinterpret_cast<std::uintptr_t>(pointer), static_cast<std::uint64_t>(size)};
  const bool isShort = record.size <= UINT8_MAX && record.address >> 8 * format::kShortAddressBytes == 0;
  isShort ? currentWriter().add(runtime::shortRangeWord(tag, pointer, size)) : currentWriter().add(record);
}

void addSized(Tag tag, Pointer pointer, long size) {
  if (pointer != nullptr && size > 0) addRange(tag, pointer, size);
}

void addBytes(Tag tag, Pointer pointer, long size) {
  if (pointer != nullptr && size > 0) runtime::addBytes(tag, pointer, size);
}

/// Another thread may get a block as soon as it is freed, so allocation orders threads as a lock does. It is too
/// common to read the clock, and a new block needs no stamp if this stream's last one is after all frees.
void orderAllocation(bool isFreeing) {
  if (__libc_single_threaded != 0) return;
  runtime::Writer& writer = currentWriter();
  writer.calls.recordTouched();
  if (isFreeing || !writer.hasLastStamp()) writer.stamp(false);
}

std::uint64_t addressOf(Pointer pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

/// The record that says so may be dropped, and the memory stays another's to write.
void handOverForGood(Tag tag, Pointer pointer, long size) {
  if (pointer == nullptr || size <= 0) return;
  addRange(tag, pointer, size);
  runtime::addExtent(runtime::connection.memory->layout.shared, addressOf(pointer), size);
}

/// realloc() has freed the block by now, and what another thread has marked in it since must stay secret.
void addFreed(Pointer pointer, bool isStillOurs) {
  if (pointer == nullptr) return;
  currentWriter().calls.beforeFree();
  addRange(Tag::Freed, pointer, 0);
  const std::uint64_t size = runtime::restOfBlock(addressOf(pointer));
  runtime::disown(addressOf(pointer), size);
  if (__reel_has_secrets != 0 && (isStillOurs || __libc_single_threaded != 0))
    runtime::leaveResidue(addressOf(pointer), size);
  orderAllocation(true);
}

void resize(Pointer pointer, long size) {
  if (pointer == nullptr || size <= 0) return;
  addRange(Tag::Resized, pointer, size);
  runtime::disown(addressOf(pointer), runtime::restOfBlock(addressOf(pointer)));
  runtime::ownBlock(addressOf(pointer), size);
}

long stringBytes(Pointer string) { return static_cast<long>(__reel_length(string)) + 1; }

}  // namespace

unsigned long __reel_length(Pointer string) { return string != nullptr ? std::strlen(as<char>(string)) : 0; }

void __reel_returned() {
  currentWriter().addReturned();
  currentWriter().addErrno(errno);
}

void __reel_writes(Pointer pointer, long size) { addBytes(Tag::Wrote, pointer, size); }
void __reel_writes_string(Pointer pointer) { addBytes(Tag::Wrote, pointer, stringBytes(pointer)); }
void __reel_may_write(Pointer pointer, long size) {
  if (pointer != nullptr && size > 0) currentWriter().addBytes(Tag::Recaptured, as<void>(pointer), size, true);
}
void __reel_changes(Pointer pointer, long size) { addSized(Tag::Changed, pointer, size); }
void __reel_provides(Pointer pointer, long size) { addBytes(Tag::Provided, pointer, size); }
void __reel_provides_string(Pointer pointer) { addBytes(Tag::Provided, pointer, stringBytes(pointer)); }
void __reel_shares(Pointer pointer, long size) { handOverForGood(Tag::Shared, pointer, size); }
void __reel_lends(Pointer pointer, long size) { addSized(Tag::Lent, pointer, size); }
void __reel_lends_for_good(Pointer pointer, long size) { handOverForGood(Tag::Lent, pointer, size); }

void __reel_awaits(Pointer pointer, long size) {
  runtime::slotOf(*currentWriter().stream()).awaited = {addressOf(pointer), addressOf(pointer) + size};
}

// A line may hold null bytes. Only one that ends in a newline is known to end at the first.
void __reel_writes_line(Pointer pointer, long capacity) {
  const long bytes = stringBytes(pointer);
  __reel_writes(pointer, bytes);
  if (bytes < 2 || as<char>(pointer)[bytes - 2] != '\n') __reel_may_write(as<char>(pointer) + bytes, capacity - bytes);
}

void __reel_fills(Pointer pointer, long size, int byte) {
  struct [[gnu::packed]] {
    format::RangeRecord range;
    unsigned char byte;
  } const record{{Tag::Filled, reinterpret_cast<std::uintptr_t>(pointer), static_cast<std::uint64_t>(size)},
                 static_cast<unsigned char>(byte)};
  if (pointer == nullptr || size <= 0) return;
  __reel_hides(pointer, size) != 0 ? __reel_writes(pointer, size) : currentWriter().add(record);
}

void __reel_provides_addresses(Pointer list) {
  for (const auto* entry = as<addrinfo>(list); entry != nullptr; entry = entry->ai_next) {
    __reel_provides(entry, sizeof *entry);
    __reel_provides(entry->ai_addr, entry->ai_addrlen);
    __reel_provides_string(entry->ai_canonname);
  }
}

void __reel_sets_option_flags(Pointer options) {
  for (const auto* next = as<option>(options); next != nullptr && next->name != nullptr; ++next)
    __reel_may_write(next->flag, sizeof *next->flag);
}

void __reel_may_write_rest(long size, const unsigned long* arguments, long count) {
  constexpr unsigned long kLowestPointer = 0x400000;  // anything below is a number
  for (long i = 0; i < count; ++i) {
    if (arguments[i] >= kLowestPointer) __reel_may_write(reinterpret_cast<Pointer>(arguments[i]), size);
  }
}

void __reel_scatters(Pointer vectors, long count, long size) {
  for (const auto* next = as<iovec>(vectors); count > 0 && size > 0; --count, ++next) {
    const long piece = std::min(size, static_cast<long>(next->iov_len));
    __reel_writes(next->iov_base, piece);
    size -= piece;
  }
}

void __reel_allocates(Pointer pointer, long size) {
  orderAllocation(false);
  if (pointer == nullptr) return;
  addRange(Tag::Allocated, pointer, size);
  if (!runtime::isOnOwnStack(as<void>(pointer)) && currentWriter().isShared())
    runtime::ownBlock(addressOf(pointer), size);
}

void __reel_allocates_string(Pointer pointer) {
  __reel_allocates(pointer, stringBytes(pointer));
  __reel_writes_string(pointer);
}

void __reel_frees(Pointer pointer) { addFreed(pointer, true); }

void __reel_unmaps(Pointer pointer, long size) {
  addSized(Tag::Freed, pointer, size);
  runtime::disown(addressOf(pointer), std::max(size, 0L));
}

void __reel_reallocates(Pointer pointer, long size, Pointer old) {
  if (pointer == old) return resize(pointer, size);
  if (old != nullptr) __reel_spreads(pointer, old, size);
  if (pointer != nullptr || size == 0) addFreed(old, false);
  __reel_allocates(pointer, size);
  if (old == nullptr) return;
  __reel_writes(pointer, size);
  addSized(Tag::Inherited, pointer, size);
}

// getline() may have moved or grown its block, and overwrites what was in it.
void __reel_reads_into_block(Pointer pointer, long size, Pointer old) {
  if (pointer == old) return resize(pointer, size);
  addFreed(old, false);
  __reel_allocates(pointer, size);
}

void __reel_shares_segment(Pointer pointer, int id) {
  const runtime::KeepErrno guard;
  shmid_ds segment{};
  if (shmctl(id, IPC_STAT, &segment) == 0) __reel_shares(pointer, static_cast<long>(segment.shm_segsz));
}

void __reel_keeps(Pointer pointer) { addSized(Tag::Escaped, pointer, 1); }

void __reel_reclaims(Pointer pointer, long size) {
  addSized(Tag::Reclaimed, pointer, size);
  __reel_writes(pointer, size);
}

void __reel_names_thread(unsigned long thread, Pointer name) { runtime::postThreadName(thread, as<char>(name)); }
