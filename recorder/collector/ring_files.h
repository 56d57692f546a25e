// A ring is a file on tmpfs, so that it outlives a collector that is killed together with its program. One session's
// rings and its journal are in a private folder, which is locked while the collector lives.
#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "reel/format/descriptor.h"
#include "reel/format/result.h"
#include "shared/shared_memory.h"

namespace reel::recorder {

/// One process's SharedMemory. The program can scribble on it, so nothing in it is trusted to be in range.
class Mapping {
 public:
  /// With no path, it is no file.
  [[nodiscard]] static Result<std::unique_ptr<Mapping>> create(const std::filesystem::path& path,
                                                               std::uint32_t chunkCount);
  [[nodiscard]] static Result<std::unique_ptr<Mapping>> open(const std::filesystem::path& path);
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping();

  [[nodiscard]] SharedMemory& memory() const { return *memory_; }
  [[nodiscard]] std::span<const Chunk> chunks() const { return {memory_->chunks.data(), chunkCount_}; }
  /// For the program.
  Descriptor takeDescriptor() { return std::move(descriptor_); }

 private:
  Mapping(Descriptor descriptor, void* address, std::uint32_t chunkCount)
      : descriptor_(std::move(descriptor)), memory_(static_cast<SharedMemory*>(address)), chunkCount_(chunkCount) {}
  [[nodiscard]] static Result<std::unique_ptr<Mapping>> map(Descriptor descriptor, std::uint32_t chunkCount);

  Descriptor descriptor_;
  SharedMemory* memory_;
  std::uint32_t chunkCount_;
};

class RingFolder {
 public:
  /// `dumps` is where the session's dumps go, if it has a folder for them.
  [[nodiscard]] static Result<RingFolder> create(const std::filesystem::path& dumps);
  /// This user's, whose collectors have died.
  static std::vector<RingFolder> orphans();

  [[nodiscard]] std::filesystem::path journal() const { return path_ / "journal"; }
  [[nodiscard]] std::filesystem::path ringOf(std::uint32_t process) const {
    return path_ / fmt::format("{}.ring", process);
  }
  /// Whether it is in memory, and has so many bytes free.
  [[nodiscard]] bool hasRoomFor(std::uint64_t bytes) const;
  [[nodiscard]] std::filesystem::path dumps() const;
  void remove() const;

 private:
  explicit RingFolder(std::filesystem::path path);

  std::filesystem::path path_;
  Descriptor lock_;  // none unless it is ours
};

}  // namespace reel::recorder
