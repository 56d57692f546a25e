// A stripped program's tables and symbols stay with its developer, in a file with the same build id.
#pragma once

#include <filesystem>
#include <span>

#include "reel/format/elf_file.h"

namespace reel::format {

/// Each place is such a file, or a folder with one anywhere below it. `PATH.debug` and /usr/lib/debug are tried last.
/// The error names the image, and any file of its name that is from another build.
[[nodiscard]] Result<ElfFile> findSymbols(const ImageEntry& image, std::span<const std::filesystem::path> places);

/// Gives the image the file's symbols, at the addresses that they had in the process.
void takeSymbols(ElfFile& file, ImageEntry& image);

}  // namespace reel::format
