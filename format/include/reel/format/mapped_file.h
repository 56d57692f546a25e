#pragma once

#include <filesystem>
#include <string_view>
#include <utility>

#include "reel/format/result.h"

namespace reel::format {

class MappedFile {
 public:
  [[nodiscard]] static Result<MappedFile> open(const std::filesystem::path& path);
  MappedFile() = default;
  MappedFile(MappedFile&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}
  MappedFile& operator=(MappedFile&& other) noexcept { return std::swap(bytes_, other.bytes_), *this; }
  ~MappedFile();

  [[nodiscard]] std::string_view bytes() const { return bytes_; }
  /// This part no longer counts as the process's memory, until it is read again.
  void release(std::string_view part) const;

 private:
  std::string_view bytes_;
};

}  // namespace reel::format
