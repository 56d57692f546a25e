// Where the dumps of crashes and triggers go.
#pragma once

#include <functional>
#include <mutex>

#include "reel/format/dump_writer.h"
#include "reel/recorder/record.h"

namespace reel::recorder {

class DumpFolder {
 public:
  /// Past either limit, the oldest of its dumps are deleted. Other files are neither counted nor touched. With no limit
  /// on their number, all are kept.
  DumpFolder(std::filesystem::path path, std::optional<std::uint64_t> mostBytes, unsigned mostDumps)
      : path_(std::move(path)), mostBytes_(mostBytes), mostDumps_(mostDumps) {}

  /// Makes it, if need be, and says whether we can write there.
  [[nodiscard]] Result<void> prepare() const;

  /// A file has its name only once `fill` is done. Where the disk fills up first, it keeps what fitted, and the error
  /// names it.
  [[nodiscard]] Result<std::filesystem::path> add(const std::string& program, std::uint32_t pid,
                                                  const std::function<void(format::DumpWriter&)>& fill);

 private:
  struct Kept {
    std::filesystem::file_time_type time;
    std::filesystem::path path;
    std::uint64_t size = 0;
  };
  /// The oldest first.
  [[nodiscard]] std::vector<Kept> dumps() const;
  void rotate(std::uint64_t mostBytes, std::size_t mostDumps) const;

  std::filesystem::path path_;
  std::optional<std::uint64_t> mostBytes_;
  unsigned mostDumps_;
  std::mutex mutex_;
};

}  // namespace reel::recorder
