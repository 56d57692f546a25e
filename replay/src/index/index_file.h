// The summaries of a large dump are kept in a file beside it. That file is only ever a shortcut: when it is missing,
// out of date or damaged, they are made again.
#pragma once

#include <deque>
#include <filesystem>
#include <optional>
#include <span>
#include <utility>

#include "index/chunk_summary.h"
#include "reel/format/mapped_file.h"
#include "reel/replay/certainty.h"

namespace reel::replay {

/// Unrecorded code could reach these bytes from one tick to another.
struct Escape {
  Range range;
  Tick from = 0;
  Tick to = 0;
};

class IndexFile {
 public:
  struct Contents {
    std::vector<ChunkSummary> summaries;
    std::deque<Footprint> merged;
  };

  /// One that keeps nothing.
  IndexFile() = default;
  IndexFile(const std::filesystem::path& dump, std::size_t process, std::size_t chunkCount);

  /// Whether there is one for this very dump, though it may be damaged.
  [[nodiscard]] bool exists() const;
  /// They point into the file, which stays mapped as long as this object lives.
  [[nodiscard]] std::optional<Contents> load();
  /// Does nothing if the dump is small, or its folder is not ours to write in.
  void save(std::span<const ChunkSummary> summaries, const std::deque<Footprint>& merged) const;

  /// They are found only when a query needs them, and are then added to the file. Comes after load().
  [[nodiscard]] std::optional<std::vector<Escape>> loadEscapes() const;
  void saveEscapes(const std::vector<Escape>& escapes) const;

 private:
  std::filesystem::path path_;
  std::size_t chunkCount_ = 0;
  std::string key_;  // names the very file, process and version that the summaries are for
  format::MappedFile file_;
  std::string_view rest_;  // after the summaries
};

}  // namespace reel::replay
