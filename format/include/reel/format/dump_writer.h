#pragma once

#include <filesystem>
#include <memory>
#include <mutex>

#include "reel/format/dump_entries.h"

namespace reel::format {

/// Appends entries to a dump, from any thread. What has been appended opens even if nothing follows.
class DumpWriter {
 public:
  /// Only the owner may read the file: it holds the program's data. A file that is already there stays until the
  /// first entry is appended.
  [[nodiscard]] static Result<std::unique_ptr<DumpWriter>> create(const std::filesystem::path& path);
  DumpWriter(const DumpWriter&) = delete;
  DumpWriter& operator=(const DumpWriter&) = delete;
  ~DumpWriter();

  /// After a failed write, nothing more is written, and status() says why.
  void append(const Entry& entry);
  [[nodiscard]] Result<void> status() const;

 private:
  DumpWriter(std::filesystem::path path, std::string draft, int descriptor);
  void write(std::string_view bytes);

  std::filesystem::path path_;
  std::string draft_;  // the file's name until the first entry
  int descriptor_;
  mutable std::mutex mutex_;
  int error_ = 0;
};

}  // namespace reel::format
