#pragma once

#include <array>
#include <memory>
#include <unordered_map>
#include <vector>

#include "index/timeline.h"

namespace reel::replay {

/// What replay knows of each byte, and how sure it is. These are the only rules of certainty: `verify` gives it all
/// events in order, and a query gives it those that the index finds for a few bytes.
class ShadowMemory {
 public:
  /// What only a view of the whole recording can tell.
  class Surroundings {
   public:
    Surroundings() = default;
    Surroundings(const Surroundings&) = delete;
    Surroundings& operator=(const Surroundings&) = delete;
    virtual ~Surroundings() = default;

    /// Whether unrecorded code had been given a way to the byte, at that tick.
    virtual bool hasEscaped(std::uint64_t address, Tick tick) = 0;
    /// The bytes of `window` (at most 64) that are written in a segment that comes later, and overlaps this one.
    virtual std::uint64_t racesAhead(const Segment& segment, Range window) = 0;
  };

  /// Ignores all bytes outside `window`.
  ShadowMemory(const Program& program, const Timeline& timeline, Surroundings& surroundings, Range window)
      : program_(program), timeline_(timeline), surroundings_(surroundings), window_(window) {}

  /// Segments must come in order. Some may be left out.
  void begin(const Segment& segment);
  /// The next event of the segment.
  void apply(const Event& event) {
    if (hasRange(event.kind)) {
      if (event.address < window_.end && event.range().end > window_.begin) applyWithin(event, window_);
    }
    pass(event);
  }
  /// The same in two parts, for a user that follows only some bytes.
  void applyWithin(const Event& event, Range window);
  void pass(const Event& event) {
    if (event.kind == EventKind::Unrecorded) hazards_.raise(hazardOf(event), now_);
    ++now_;
  }
  /// Takes what another, which is at the same tick, knows of its window. That lies within a page.
  void adopt(ShadowMemory& other);

  [[nodiscard]] Tick now() const { return now_; }
  [[nodiscard]] Byte at(std::uint64_t address);

 private:
  enum class Content : std::uint8_t { Unknown, Known, Uninitialised, Undefined, Redacted };
  enum class Owner : std::uint8_t {
    Library,  // or anybody else: it may change in any unrecorded call
    Program,
    Exported,  // the program's, and escaped from the start
    Constant,
    Shared,
    OutOfScope,
    Freed,
  };
  struct Cell {
    std::uint64_t value : 8 = 0;
    Content content : 3 = Content::Unknown;
    Owner owner : 3 = Owner::Library;
    bool isWritten : 1 = false;  // at `tick`, in a segment that a later one may overlap
    bool isRacy : 1 = false;
    Tick tick : 48 = 0;
  };
  static constexpr std::uint64_t kPageBytes = 256;
  using Page = std::array<Cell, kPageBytes>;
  struct WideEvent {
    Event event;
    Tick tick = 0;
  };

  Page& pageOf(std::uint64_t address);
  void reset(Page& page, Range range) const;
  void applyToPage(const Event& event, Tick tick, Page& page, Range range);
  void observe(Cell& cell, std::uint64_t address, std::uint8_t value, bool isRead);
  void write(Cell& cell, std::uint8_t value, Content content, Tick tick);
  void passGap();
  [[nodiscard]] bool isStale(const Cell& cell, std::uint64_t address) const;
  [[nodiscard]] bool mayHaveNewOwner(const Cell& cell) const;
  /// The segment of the cell's write, unless all segments from now on come after it.
  [[nodiscard]] const Segment* openWriter(const Cell& cell);

  const Program& program_;
  const Timeline& timeline_;
  Surroundings& surroundings_;
  Range window_;
  const Segment* segment_ = nullptr;
  const Segment* lastWriter_ = nullptr;
  Tick now_ = 0;
  Hazards hazards_;
  Tick lastGap_ = 0;
  std::unordered_map<std::uint64_t, std::unique_ptr<Page>> pages_;
  std::array<std::pair<std::uint64_t, Page*>, 1024> recent_{};
  /// Events over huge ranges, for the pages that do not exist yet.
  std::vector<WideEvent> wide_;
};

}  // namespace reel::replay
