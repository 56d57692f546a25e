// All that a dump needs beside chunks: processes, tables, images, modules, addresses and names.
#pragma once

#include <functional>
#include <mutex>
#include <set>

#include "reel/format/dump_reader.h"
#include "reel/format/dump_writer.h"

namespace reel::recorder {

/// A dump with no chunks, from which each of a ring's dumps begins. Without a ring it is the dump itself.
class Journal {
 public:
  [[nodiscard]] static Result<std::unique_ptr<Journal>> create(const std::filesystem::path& path,
                                                               std::optional<std::uint64_t> mostBytes = {});

  void append(const format::Entry& entry);
  /// For chunks. It lasts until the next prune().
  [[nodiscard]] format::DumpWriter& writer() const { return *writer_; }
  [[nodiscard]] Result<std::unique_ptr<format::DumpReader>> read() const;

  /// Whether it has doubled since it was last pruned, as it does while threads or processes come and go.
  [[nodiscard]] bool hasGrown() const { return entries_ > 2 * entriesKept_ + kFewEntries; }
  /// `thread` is 0 for an entry about a whole process.
  void prune(const std::function<bool(std::uint32_t process, std::uint32_t thread)>& isNeeded);

 private:
  static constexpr std::uint64_t kFewEntries = 8192;
  Journal(std::filesystem::path path, std::unique_ptr<format::DumpWriter> writer)
      : path_(std::move(path)), writer_(std::move(writer)) {}

  std::filesystem::path path_;
  mutable std::mutex mutex_;
  std::unique_ptr<format::DumpWriter> writer_;
  std::atomic<std::uint64_t> entries_ = 0;
  std::uint64_t entriesKept_ = 0;
};

/// Copies the journal's entries about a process, and the tables that it needs and `tablesCopied` lacks. A dump of one
/// process `standsAlone`: it gets what its ancestors had loaded, and none of their chunks.
void copyJournal(const format::DumpReader& journal, std::uint32_t process, bool standsAlone,
                 std::set<std::uint64_t>& tablesCopied, format::DumpWriter& dump);

}  // namespace reel::recorder
