#pragma once

#include <bitset>
#include <optional>
#include <unordered_map>

#include "decode/program.h"
#include "range_set.h"

namespace reel::replay {

/// Follows what in the bad run is known to differ, so that a new difference can be told from the effects of an old one
/// or of the time.
class Taint {
 public:
  explicit Taint(const Program& program) : program_(program), steps_(program.siteCount()) {}

  void beginThread() { frames_.clear(); }
  void enter(std::uint32_t depth) {
    Frame& frame = frameAt(depth);
    frame.site = kNoStep;
    frame.isTainted = false;
    frame.slots.clear();
  }
  void step(std::uint32_t depth, std::uint32_t site) {
    Frame& frame = frameAt(depth);
    frame.site = site;
    frame.isTainted = false;
  }
  void set(std::uint32_t depth, std::uint32_t slot, std::uint64_t value, bool isTainted) {
    std::vector<Slot>& slots = frameAt(depth).slots;
    if (slot >= slots.size()) slots.resize(slot + 1);
    slots[slot] = {value, isTainted};
  }
  void spoilSlot(std::uint32_t depth, std::uint32_t slot);
  /// The rest of the frame's step.
  void spoilStep(std::uint32_t depth) { frameAt(depth).isTainted = true; }
  void spoil(Range bytes);

  /// A library copies without a record of what it reads, so a difference is also known again by its two values.
  void spoil(std::uint64_t good, std::uint64_t bad) { pairs_[hashOf(good, bad)] = {good, bad}; }
  [[nodiscard]] bool has(std::uint64_t good, std::uint64_t bad) const {
    return pairs_[hashOf(good, bad)] == std::pair(good, bad);
  }

  [[nodiscard]] bool has(Range bytes) const;
  /// Whether the frame's step takes anything that differs. Before its first step, that is its caller's.
  [[nodiscard]] bool explains(std::uint32_t depth);

 private:
  static constexpr std::uint32_t kNoStep = UINT32_MAX;
  static constexpr std::uint64_t kPageBytes = 4096;
  struct Slot {
    std::uint64_t value = 0;
    bool isTainted = false;
  };
  struct Frame {
    std::uint32_t site = kNoStep;
    bool isTainted = false;
    std::vector<Slot> slots;
  };
  struct Inputs {
    bool varies = false;  // from run to run: it asks the time, or computes with an address
    std::vector<std::uint32_t> slots;
    /// What a library may read unseen: the slot with an address, and a size.
    std::vector<std::pair<std::uint32_t, std::uint64_t>> objects;
  };

  static std::uint16_t hashOf(std::uint64_t good, std::uint64_t bad) {
    constexpr std::uint64_t kMixer = 0x9E3779B97F4A7C15;
    return (good * kMixer + bad) * kMixer >> 48;
  }
  Frame& frameAt(std::uint32_t depth) {
    if (depth >= frames_.size()) [[unlikely]]
      frames_.resize(depth + 1);
    return frames_[depth];
  }
  [[nodiscard]] Inputs inputsOf(std::uint32_t site) const;

  const Program& program_;
  std::vector<std::optional<Inputs>> steps_;
  std::vector<Frame> frames_;
  std::vector<std::pair<std::uint64_t, std::uint64_t>> pairs_{UINT16_MAX + 1};
  std::unordered_map<std::uint64_t, std::bitset<kPageBytes>> pages_;
};

}  // namespace reel::replay
