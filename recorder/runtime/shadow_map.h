#pragma once

#include <sys/mman.h>

#include <atomic>

#include "runtime/guards.h"
#include "shared/shadow.h"

namespace reel::runtime {

/// Null if there is no address space left.
inline void* mapZeroes(std::size_t size) {
  const KeepErrno guard;
  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return pages != MAP_FAILED ? pages : nullptr;
}

/// One byte for each 2^Shift bytes of the program's memory, laid out as shared/shadow.h says.
template <unsigned Shift>
class ShadowMap {
 public:
  /// Returns the address of the table, or 0.
  std::uint64_t start() {
    if (regions_ == nullptr) regions_ = static_cast<Region*>(mapZeroes(recorder::kRegionCount * sizeof(Region)));
    return reinterpret_cast<std::uintptr_t>(regions_);
  }
  [[nodiscard]] bool hasStarted() const { return regions_ != nullptr; }

  /// Null where all of the region is 0.
  [[nodiscard]] unsigned char* find(std::uint64_t address) const {
    unsigned char* region = hasRegionFor(address) ? regions_[address >> recorder::kRegionBits].load() : nullptr;
    return region != nullptr ? region + (address % recorder::kRegionBytes >> Shift) : nullptr;
  }

  /// Null if there is no room for it.
  unsigned char* make(std::uint64_t address) {
    if (unsigned char* found = find(address); found != nullptr || !hasRegionFor(address)) return found;
    auto* fresh = static_cast<unsigned char*>(mapZeroes(recorder::kRegionBytes >> Shift));
    if (unsigned char* none = nullptr;
        fresh != nullptr && !regions_[address >> recorder::kRegionBits].compare_exchange_strong(none, fresh))
      munmap(fresh, recorder::kRegionBytes >> Shift);
    return find(address);
  }

 private:
  using Region = std::atomic<unsigned char*>;
  [[nodiscard]] bool hasRegionFor(std::uint64_t address) const {
    return regions_ != nullptr && address >> recorder::kRegionBits < recorder::kRegionCount;
  }

  Region* regions_ = nullptr;
};

}  // namespace reel::runtime
