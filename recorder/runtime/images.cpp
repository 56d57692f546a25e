#include "runtime/images.h"

#include <link.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <span>

#include "runtime/connection.h"
#include "runtime/layout.h"
#include "runtime/thread.h"

namespace reel::runtime {
namespace {

using recorder::kPageBytes;

struct Image {
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;
};

/// Only constructors add to these, and the dynamic linker runs one at a time.
constinit std::array<Image, 4096> images;
constinit std::size_t imageCount = 0;
constinit const void* latestHeaders = nullptr;
constinit unsigned long long latestLoadCount = 0;

std::span<const ElfW(Phdr)> segmentsOf(const dl_phdr_info& info) { return {info.dlpi_phdr, info.dlpi_phnum}; }

Image extentOf(const dl_phdr_info& info) {
  Image image{UINTPTR_MAX, 0};
  for (const auto& segment : segmentsOf(info)) {
    if (segment.p_type != PT_LOAD) continue;
    image = {std::min(image.begin, info.dlpi_addr + segment.p_vaddr),
             std::max(image.end, info.dlpi_addr + segment.p_vaddr + segment.p_memsz)};
  }
  return image;
}

/// Its headers are null if no image holds the address.
dl_phdr_info imageAt(std::uintptr_t address) {
  dl_phdr_info found{.dlpi_addr = address};
  const auto visit = [](dl_phdr_info* info, std::size_t /*size*/, void* data) {
    auto& result = *static_cast<dl_phdr_info*>(data);
    const Image image = extentOf(*info);
    if (result.dlpi_addr < image.begin || result.dlpi_addr >= image.end) return 0;
    result = *info;
    return 1;
  };
  dl_iterate_phdr(visit, &found);
  return found;
}

/// Pages that nothing has touched are zero, and a look at them would take memory and time.
void recordZeroInitialised(std::uintptr_t begin, std::uintptr_t end) {
  __reel_fills(reinterpret_cast<void*>(begin), static_cast<long>(end - begin), 0);
  std::array<unsigned char, 1024> isResident{};
  for (std::uintptr_t page = begin; page < end; page += kPageBytes) {
    const std::size_t index = (page - begin) / kPageBytes % isResident.size();
    auto* bytes = reinterpret_cast<unsigned char*>(page);
    if (index == 0 && mincore(bytes, std::min(end - page, isResident.size() * kPageBytes), isResident.data()) != 0)
      isResident.fill(1);
    if ((isResident[index] & 1) != 0) __reel_writes(bytes, static_cast<long>(std::min(end - page, kPageBytes)));
  }
}

}  // namespace

void noteImageAt(const void* address) {
  const dl_phdr_info info = imageAt(reinterpret_cast<std::uintptr_t>(address));
  if (info.dlpi_phdr == nullptr || (info.dlpi_phdr == latestHeaders && info.dlpi_adds == latestLoadCount)) return;
  latestHeaders = info.dlpi_phdr;
  latestLoadCount = info.dlpi_adds;
  const Image image = extentOf(info);
  if (imageCount < images.size()) images[imageCount++] = image;

  auto& path = connection.memory->imagePath;
  std::strncpy(path.data(), info.dlpi_name, path.size() - 1);
  postAndWait({.kind = recorder::Note::Kind::Image, .value = info.dlpi_addr});
  currentWriter().add(format::RangeRecord{format::Tag::Loaded, image.begin, image.end - image.begin});
  for (const auto& segment : segmentsOf(info)) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) == 0) continue;
    const std::uintptr_t begin = info.dlpi_addr + segment.p_vaddr;
    const std::uintptr_t end = begin + segment.p_memsz;
    const std::uintptr_t fileEnd = std::min(end, (begin + segment.p_filesz + kPageBytes - 1) / kPageBytes * kPageBytes);
    currentWriter().addBytes(format::Tag::Provided, reinterpret_cast<void*>(begin), fileEnd - begin);
    recordZeroInitialised(fileEnd, end);
    addExtent(connection.memory->layout.globals, begin, end - begin);
  }
}

}  // namespace reel::runtime

void __reel_unloads() {
  using namespace reel::runtime;
  const KeepErrno guard;
  for (std::size_t i = imageCount; i-- > 0;) {
    if (imageAt(images[i].begin).dlpi_phdr != nullptr) continue;
    __reel_unmaps(reinterpret_cast<void*>(images[i].begin), static_cast<long>(images[i].end - images[i].begin));
    images[i] = images[--imageCount];
  }
}
