#pragma once

#include <optional>
#include <span>
#include <vector>

#include "index/index.h"

namespace reel::replay {

/// Which objects unrecorded code could reach, and from when. An object escapes when a pointer to it goes to such code,
/// or is found in or stored into memory that has escaped, and it stays so for the rest of its life.
class Escapes {
 public:
  Escapes(const Program& program, Index& index) : program_(program), index_(index) {}

  /// The first call replays the whole recording in order, unless nothing escapes or the index file has the answers.
  bool hasEscaped(std::uint64_t address, Tick tick);

 private:
  /// All objects that had one range.
  struct Extent {
    std::span<const Escape> escapes;
    std::uint64_t furthestEnd = 0;  // of this and all that begin before it
  };
  void find();

  const Program& program_;
  Index& index_;
  std::optional<std::vector<Escape>> escapes_;
  std::vector<Extent> extents_;
};

}  // namespace reel::replay
