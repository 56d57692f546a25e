// The summaries of a large dump are kept in a file beside it. That file is only ever a shortcut: when it is missing,
// out of date or damaged, they are made again.
#pragma once

#include <filesystem>
#include <optional>
#include <span>

#include "index/chunk_summary.h"

namespace reel::replay {

class IndexFile {
 public:
  IndexFile(const std::filesystem::path& dump, std::size_t process, std::size_t chunkCount);

  [[nodiscard]] std::optional<std::vector<ChunkSummary>> load() const;
  /// Does nothing if the dump is small, or its folder is not ours to write in.
  void save(std::span<const ChunkSummary> summaries) const;

 private:
  std::filesystem::path path_;
  std::size_t chunkCount_;
  std::string key_;  // names the very file, process and version that the summaries are for
};

}  // namespace reel::replay
