#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string_view>
#include <vector>

#include "reel/format/descriptor.h"
#include "reel/format/dump_entries.h"

struct Elf;

namespace reel::format {

/// What a dump needs from an executable or shared library. The views live as long as the object.
class ElfFile {
 public:
  struct Constants {
    std::uint64_t address = 0;
    std::string_view bytes;
  };

  [[nodiscard]] static Result<ElfFile> open(const std::filesystem::path& path);

  std::string buildId;
  std::string_view tableSection;
  std::vector<Constants> constants;
  std::vector<ImageEntry::Symbol> symbols;

 private:
  ElfFile() = default;

  Descriptor descriptor_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_{nullptr, nullptr};
};

}  // namespace reel::format
