// A process's memory, through the descriptor of /proc/self/mem that it has handed over.
#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "reel/format/descriptor.h"
#include "shared/frames.h"
#include "shared/shared_memory.h"

namespace reel::recorder {

/// It reads each page once, so its answers agree with one another while the process runs on.
class RemoteMemory {
 public:
  struct Frame {
    std::uint64_t address = 0;
    __reel_frame head{};
  };

  explicit RemoteMemory(const Descriptor& file) : file_(file.get()) {}

  /// Up to the end of its page; empty if that cannot be read.
  std::string_view bytesAt(std::uint64_t address);
  /// Zeroes where it cannot be read.
  template <class T>
  T at(std::uint64_t address) {
    T value{};
    for (std::size_t done = 0, size = 1; done < sizeof value && size != 0; done += size)
      size = bytesAt(address + done).copy(reinterpret_cast<char*>(&value) + done, sizeof value - done);
    return value;
  }

  /// The innermost first, as far as they are whole.
  std::vector<Frame> framesOf(const StreamSlot& slot);

 private:
  int file_;
  std::unordered_map<std::uint64_t, std::string> pages_;
};

}  // namespace reel::recorder
