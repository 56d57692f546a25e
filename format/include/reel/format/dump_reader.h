#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "reel/format/mapped_file.h"
#include "reel/format/symbols.h"

namespace reel::format {

struct StoredEntry {
  Entry entry;
  std::uint64_t offset = 0;  // of its frame in the file
};

struct Damage {
  std::uint64_t offset = 0;
  std::string cause;
};

/// A dump, mapped into memory. Entries point into the mapping, and live as long as the reader.
class DumpReader {
 public:
  /// Reads all that is whole, and lists the rest as damage. Touches only the head of each chunk.
  [[nodiscard]] static Result<std::unique_ptr<DumpReader>> open(const std::filesystem::path& path);
  DumpReader(const DumpReader&) = delete;
  DumpReader& operator=(const DumpReader&) = delete;
  ~DumpReader() = default;

  /// Adds the tables and symbols of stripped images, which findSymbols() looks for in these places.
  [[nodiscard]] Result<void> addSymbols(std::span<const std::filesystem::path> places);

  /// In the order in which they were written.
  [[nodiscard]] const std::vector<StoredEntry>& entries() const { return entries_; }
  [[nodiscard]] const std::vector<Damage>& damage() const { return damage_; }
  [[nodiscard]] std::uint64_t size() const { return file_.size(); }

  /// Compares an entry with its checksum. open() has done so for all but chunks, whose users must.
  [[nodiscard]] bool isIntact(const StoredEntry& stored) const;

 private:
  explicit DumpReader(MappedFile file) : mapping_(std::move(file)), file_(mapping_.bytes()) {}
  /// Keeps only so much of the file in memory.
  void noteRead(std::uint64_t bytes) const;
  void scan();
  /// Returns where the next frame starts.
  [[nodiscard]] Result<std::uint64_t> readFrame(std::uint64_t offset);

  MappedFile mapping_;
  std::string_view file_;
  mutable std::atomic<std::uint64_t> bytesRead_ = 0;
  std::vector<StoredEntry> entries_;
  std::vector<Damage> damage_;
  std::vector<ElfFile> symbolFiles_;
};

}  // namespace reel::format
