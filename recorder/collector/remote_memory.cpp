#include "collector/remote_memory.h"

namespace reel::recorder {

std::string_view RemoteMemory::bytesAt(std::uint64_t address) {
  const auto [page, isNew] = pages_.try_emplace(address / kPageBytes, kPageBytes, '\0');
  if (isNew &&
      pread(file_, page->second.data(), kPageBytes, static_cast<off_t>(page->first * kPageBytes)) != kPageBytes)
    page->second = {};
  return page->second.empty() ? "" : std::string_view(page->second).substr(address % kPageBytes);
}

std::vector<RemoteMemory::Frame> RemoteMemory::framesOf(const StreamSlot& slot) {
  constexpr std::size_t kMostFrames = 200'000;
  std::vector<Frame> frames;
  for (const void* link = peek(slot.stream.top); frames.size() < kMostFrames; link = frames.back().head.parent) {
    const std::uint64_t address = reinterpret_cast<std::uintptr_t>(link) & ~std::uint64_t{1};
    const auto head = at<__reel_frame>(address);
    if (!isWhole(head, reinterpret_cast<void*>(address))) break;
    frames.push_back({address, head});
  }
  return frames;
}

}  // namespace reel::recorder
