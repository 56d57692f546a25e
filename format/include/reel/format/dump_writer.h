#pragma once

#include <atomic>
#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>

#include "reel/format/dump_entries.h"

namespace reel::format {

class FrameFile;

/// Appends entries to a dump, from any thread. What has been appended opens even if nothing follows.
class DumpWriter {
 public:
  /// Only the owner may read the file: it holds the program's data. A file that is already there stays until the
  /// first entry is appended. Past `mostBytes`, or else half of the free disk, the oldest chunks make room.
  [[nodiscard]] static Result<std::unique_ptr<DumpWriter>> create(const std::filesystem::path& path,
                                                                  std::optional<std::uint64_t> mostBytes = {});
  DumpWriter(const DumpWriter&) = delete;
  DumpWriter& operator=(const DumpWriter&) = delete;
  ~DumpWriter();

  /// After a failed write, nothing more is written, and status() says why.
  void append(const Entry& entry);
  /// The process's chunks up to this stamp may never be appended. It comes before those that follow them.
  void noteDropped(std::uint32_t process, std::uint64_t lastStamp);

  [[nodiscard]] Result<void> status() const;
  /// The limit, if chunks were dropped to keep it.
  [[nodiscard]] std::optional<std::uint64_t> limitReached() const;

 private:
  DumpWriter(std::filesystem::path path, std::string draft, int descriptor, std::optional<std::uint64_t> mostBytes);

  std::filesystem::path path_;
  std::string draft_;  // the file's name until the first entry
  std::optional<std::uint64_t> mostBytes_;
  std::unique_ptr<FrameFile> file_;
  std::atomic<std::uint64_t> entries_ = 0;
  mutable std::mutex mutex_;
  int error_ = 0;
};

}  // namespace reel::format
