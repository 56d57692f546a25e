#pragma once

#include <array>
#include <bitset>
#include <map>
#include <optional>
#include <vector>

#include "decode/events.h"
#include "index/index_file.h"

namespace reel::replay {

/// Follows all objects, and the bytes in them, through the events of a recording. Any word whose value is an address
/// inside an object counts as a pointer to it.
class EscapeTracker {
 public:
  explicit EscapeTracker(const Program& program);
  void apply(const Event& event, Tick tick);
  /// In the order of their ranges, and then of time.
  std::vector<Escape> finish();

 private:
  static constexpr std::uint64_t kWordBytes = sizeof(std::uint64_t);
  static constexpr std::uint64_t kPageBytes = 4096;
  struct Page {
    std::array<std::uint64_t, kPageBytes / kWordBytes> words{};
    std::bitset<kPageBytes / kWordBytes> isPrivate;  // inside an object that has not escaped
  };
  struct Object {
    std::uint64_t end = 0;
    std::optional<Tick> escapedAt;
    bool isTemporary = false;  // on a stack, and no record tells of its end
  };
  using Objects = std::map<std::uint64_t, Object>;

  Page& pageOf(std::uint64_t address);
  /// Only those of the range's whole words that are in a page that exists.
  template <class Visit>
  void forEachWord(Range range, Visit visit);
  Objects::iterator objectAt(std::uint64_t address);
  void begin(Range range, std::uint64_t start);
  void end(Range range);
  void beginOnStack(Range range, bool isTemporary);
  void resize(Objects::iterator object, std::uint64_t end);
  void close(const Objects::value_type& object);
  void store(const Event& event);
  void escape(std::uint64_t pointer);

  const Program& program_;
  Tick now_ = 0;
  bool hasRunLinkedCode_ = false;
  Objects objects_;
  std::map<std::uint64_t, Page> pages_;
  std::array<std::pair<std::uint64_t, Page*>, 256> recent_{};
  std::vector<Escape> escapes_;
};

}  // namespace reel::replay
