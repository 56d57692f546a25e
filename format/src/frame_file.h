#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "reel/format/dump_entries.h"

namespace reel::format {

/// Gives frames their places in a dump. Once the file is as large as it may be, new frames take the places of the
/// oldest chunks. After each write the file is a row of whole frames, so it opens whenever its writer dies.
class FrameFile {
 public:
  /// Writes the file's header. Without a limit the descriptor need not be able to seek.
  FrameFile(int descriptor, std::optional<std::uint64_t> mostBytes);
  FrameFile(const FrameFile&) = delete;
  FrameFile& operator=(const FrameFile&) = delete;
  ~FrameFile();

  void add(const Entry& entry, std::string_view frame);
  /// Records that the process has left out chunks up to this stamp.
  void noteDropped(std::uint32_t process, std::uint64_t lastStamp);

  [[nodiscard]] bool hasDropped() const { return hasDropped_; }
  /// The errno of the first failure, after which nothing is written; or 0.
  [[nodiscard]] int error() const { return error_; }

 private:
  struct Place {
    enum class Kind : std::uint8_t { Filler, Sample, Chunk, Dropped, Other };
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
    std::uint64_t endStamp = 0;
    std::uint32_t process = 0;
    Kind kind = Kind::Filler;
  };
  struct Loss {
    DroppedEntry dropped;
    std::optional<std::uint64_t> offset;  // of its entry
  };

  void put(Place place, std::string_view frame);
  [[nodiscard]] bool fits(std::uint64_t size) const;
  bool makeRoom(std::uint64_t size);
  void skipTo(std::uint64_t offset);
  void writeLoss(std::uint32_t process);
  [[nodiscard]] std::string_view frameOfLoss(std::uint32_t process);
  void write(std::optional<std::uint64_t> offset, std::string_view bytes);

  int descriptor_;
  std::optional<std::uint64_t> mostBytes_;
  std::deque<Place> places_;     // from the next to be met
  std::uint64_t head_;           // where the next frame goes
  std::uint64_t room_ = 0;       // from there to the next place
  std::uint64_t keptBytes_ = 0;  // of the frames that are no chunks
  bool hasWrapped_ = false;
  bool hasDropped_ = false;
  std::map<std::uint32_t, Loss> losses_;  // by process
  std::string buffer_;
  int error_ = 0;
};

}  // namespace reel::format
