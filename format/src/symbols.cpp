#include "reel/format/symbols.h"

#include <algorithm>

namespace reel::format {

namespace fs = std::filesystem;

namespace {

/// Those whose names are likely come first, since the others are opened only to be sure.
Result<std::vector<fs::path>> candidatesFor(const ImageEntry& image, std::span<const fs::path> places) {
  std::vector<fs::path> files;
  for (const fs::path& place : places) {
    std::error_code error;
    if (!fs::is_directory(place, error)) {
      if (error) return badInput("cannot read {}: {}", place.string(), error.message());
      files.push_back(place);
    }
    for (fs::recursive_directory_iterator next(place, fs::directory_options::skip_permission_denied, error);
         next != end(next); next.increment(error))
      files.push_back(next->path());
  }
  const std::string name = fs::path(image.path).filename();
  const std::string idTail = image.buildId.substr(std::min<std::size_t>(2, image.buildId.size())) + ".debug";
  files.emplace_back(image.path + ".debug");
  files.push_back(fs::path("/usr/lib/debug/.build-id") / image.buildId.substr(0, 2) / idTail);
  std::ranges::stable_partition(files, [&](const fs::path& file) {
    return file.filename().string().starts_with(name) || file.filename() == idTail;
  });
  return files;
}

}  // namespace

Result<ElfFile> findSymbols(const ImageEntry& image, std::span<const fs::path> places) {
  const std::string name = fs::path(image.path).filename();
  if (image.buildId.empty()) return badInput("{:?} was stripped, and linked without a build id", name);
  const auto candidates = candidatesFor(image, places);
  if (!candidates) return failure(candidates);
  std::string mismatch;
  for (const fs::path& path : *candidates) {
    std::error_code ignored;
    auto file = fs::is_regular_file(path, ignored) ? ElfFile::open(path) : badInput("it is no file");
    if (!file || file->tableSection.empty()) continue;
    if (file->buildId == image.buildId) return file;
    if (mismatch.empty() && (path.filename().string().starts_with(name) || std::ranges::count(places, path) != 0))
      mismatch = fmt::format("{:?} is from another build, {}", path.string(), file->buildId);
  }
  return badInput("{:?} was stripped, and has the build id {:?}; {}", name, image.buildId,
                  !mismatch.empty() ? mismatch
                  : places.empty()  ? "give the folder of its debug file with --symbols"
                                    : "no file under --symbols has its tables");
}

void takeSymbols(ElfFile& file, ImageEntry& image) {
  for (ImageEntry::Symbol& symbol : file.symbols) {
    symbol.address += image.bias;
    image.symbols.push_back(std::move(symbol));
  }
}

}  // namespace reel::format
