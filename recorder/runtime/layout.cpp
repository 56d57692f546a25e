#include "runtime/layout.h"

#include <sys/single_threaded.h>

#include "runtime/connection.h"
#include "runtime/shadow_map.h"

namespace reel::runtime {

using namespace recorder;

namespace {

/// A larger one is likely a reservation, which would take more map than memory.
constexpr std::uint64_t kLargestBlock = std::uint64_t{256} << 20;
constexpr std::uint64_t kWordsPerCell = 64;
constexpr std::uint64_t kCellBytes = kWordsPerCell * kWordBytes;

constinit ShadowMap<kBlockMapShift> blocks;

std::uint64_t* cellIn(unsigned char* bytes) { return reinterpret_cast<std::uint64_t*>(bytes); }

void set(std::uint64_t start, std::uint64_t size, bool isOwned) {
  const std::uint64_t end = (start + size + kWordBytes - 1) / kWordBytes;
  for (std::uint64_t word = start / kWordBytes; word < end;) {
    const std::uint64_t first = word % kWordsPerCell;
    const std::uint64_t count = std::min(end - word, kWordsPerCell - first);
    const std::uint64_t mask = UINT64_MAX >> (kWordsPerCell - count) << first;
    const std::uint64_t address = (word - first) * kWordBytes;
    word += count;
    std::uint64_t* cell = cellIn(isOwned ? blocks.make(address) : blocks.find(address));
    if (cell == nullptr || (*cell & mask) == (isOwned ? mask : 0)) continue;
    if (__libc_single_threaded != 0) {
      *cell = isOwned ? *cell | mask : *cell & ~mask;
    } else {
      isOwned ? __atomic_fetch_or(cell, mask, __ATOMIC_RELAXED) : __atomic_fetch_and(cell, ~mask, __ATOMIC_RELAXED);
    }
  }
}

}  // namespace

void trackBlocks() { connection.memory->layout.blockMap = blocks.start(); }

void ownBlock(std::uint64_t start, std::uint64_t size) {
  if (blocks.hasStarted() && size <= kLargestBlock) set(start, size, true);
}

void disown(std::uint64_t start, std::uint64_t size) {
  if (blocks.hasStarted()) set(start, std::min(size, 16 * kLargestBlock), false);
}

// glibc has a word between two blocks. Under an allocator that has none, the rest takes in the next blocks too.
std::uint64_t restOfBlock(std::uint64_t address) {
  for (std::uint64_t end = address - address % kWordBytes;;) {
    const std::uint64_t* cell = cellIn(blocks.find(end - end % kCellBytes));
    const std::uint64_t first = end % kCellBytes / kWordBytes;
    const std::uint64_t count = cell != nullptr ? std::countr_one(*cell >> first) : 0;
    end += count * kWordBytes;
    if (first + count < kWordsPerCell) return std::max(end, address) - address;
  }
}

void addExtent(ExtentList& list, std::uint64_t start, std::uint64_t size) {
  const Uninterrupted guard;
  const SharedLock lock;
  const Extent added{start, start + size};
  const auto distance = [&](const Extent& old) {
    return std::max(old.begin, added.begin) - std::min(std::min(old.end, added.end), std::max(old.begin, added.begin));
  };
  const std::span all(list.extents.data(), list.all().size());
  const auto nearest = std::ranges::min_element(all, {}, distance);
  if (nearest != all.end() && (distance(*nearest) == 0 || all.size() == list.extents.size())) {
    *nearest = {std::min(nearest->begin, added.begin), std::max(nearest->end, added.end)};
  } else {
    list.extents[all.size()] = added;
    list.count = all.size() + 1;
  }
}

}  // namespace reel::runtime
