#include "collector/snapshot.h"

#include <bitset>
#include <fstream>
#include <map>
#include <thread>

#include "collector/cut.h"
#include "shared/shadow.h"

namespace reel::recorder {

using format::SnapshotEntry;
using Kind = SnapshotEntry::Part::Kind;

namespace {

/// What is taken at a pointer to an object of unknown size.
constexpr std::uint64_t kUsualObjectBytes = 1024;
constexpr std::uint64_t kLargestObjectBytes = std::uint64_t{16} << 20;
/// A large object is taken in turns with the others, so that it does not use up the limit.
constexpr std::uint64_t kTurnBytes = std::uint64_t{64} * 1024;
constexpr std::uint64_t kEntryBytes = std::uint64_t{1} << 20;
constexpr long kBusyNs = 20 * kMillisecondNs;

bool holds(Extent extent, std::uint64_t address) { return address >= extent.begin && address < extent.end; }

/// Reading any other could disturb a device.
std::vector<Extent> privateMappingsOf(pid_t pid) {
  std::vector<Extent> mappings;
  std::ifstream file(fmt::format("/proc/{}/maps", pid));
  Extent extent{};
  char dash = 0;
  for (std::string access, rest;
       file >> std::hex >> extent.begin >> dash >> extent.end >> access && std::getline(file, rest);) {
    if (!access.starts_with("rw") || !access.ends_with('p') || rest.find(" /dev/") != std::string::npos) continue;
    if (!mappings.empty() && mappings.back().end == extent.begin) {
      mappings.back().end = extent.end;
    } else {
      mappings.push_back(extent);
    }
  }
  return mappings;
}

/// A write comes before its record. So each thread must rest, or be seen to move on twice.
bool waitForRecords(std::vector<const StreamSlot*> streams) {
  constexpr int kMostLooks = 100;
  std::map<const StreamSlot*, std::pair<const unsigned char*, int>> moves;
  for (int looks = 0; looks < kMostLooks; ++looks) {
    std::erase_if(streams, [&](const StreamSlot* slot) {
      auto& [cursor, count] = moves[slot];
      const unsigned char* now = peek(slot->stream.cursor);
      return isResting(*slot) || (count += std::exchange(cursor, now) != now ? 1 : 0) > 2;
    });
    if (streams.empty()) return true;
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  return false;
}

class Tracer {
 public:
  Tracer(const SharedMemory& memory, const Descriptor& file, pid_t pid)
      : layout_(memory.layout), isDark_(memory.darkSince != 0), remote_(file), mappings_(privateMappingsOf(pid)) {
    leftOut_.push_back(layout_.environment);
    for (const StreamSlot& slot : streamsOf(memory)) {
      if (isResting(slot) && peek(slot.stream.cursor) != nullptr) leftOut_.push_back(slot.awaited);
    }
  }

  void addRoots(const SharedMemory& memory) {
    for (const StreamSlot& slot : streamsOf(memory)) {
      if (peek(slot.stream.cursor) == nullptr) continue;
      for (const RemoteMemory::Frame& frame : remote_.framesOf(slot)) addFrame(slot, frame);
      if (!hasSecrets())
        pending_.push_back({slot.threadPointer - kPageBytes, slot.threadPointer});  // its own variables
    }
    for (const Extent& globals : layout_.globals.all()) pending_.push_back(globals);
  }

  void trace(std::uint64_t mostBytes, std::uint64_t deadlineNs) {
    for (unsigned turns = 1; !pending_.empty() && taken_.size() * kPageBytes < mostBytes; ++turns) {
      constexpr unsigned kTurnsPerLook = 16;
      if (turns % kTurnsPerLook == 0 && clockNs() > deadlineNs) break;
      const Extent next = pending_.front();
      pending_.pop_front();
      const std::uint64_t end = std::min(next.end, next.begin + kTurnBytes);
      if (end < next.end) pending_.push_back({end, next.end});
      for (std::uint64_t word = next.begin - next.begin % kWordBytes; word < end; word += kWordBytes) {
        auto& words = wordsAt(word);
        if (words[word % kPageBytes / kWordBytes]) continue;
        words.set(word % kPageBytes / kWordBytes);
        follow(remote_.at<std::uint64_t>(word));
      }
    }
  }

  Snapshot finish(const SnapshotEntry& head) {
    Snapshot snapshot{{head}};
    snapshot.entries.front().frames = std::move(frames_);
    std::string bytes;
    const auto close = [&] {
      snapshot.entries.back().bytes = format::pack(std::exchange(bytes, {}), snapshot.buffers.emplace_back());
    };
    for (const auto& [page, words] : taken_) {
      if (bytes.size() >= kEntryBytes) {
        close();
        snapshot.entries.push_back(head);
      }
      addPage(page * kPageBytes, words, snapshot.entries.back().parts, bytes);
    }
    close();
    return snapshot;
  }

 private:
  using Words = std::bitset<kPageBytes / kWordBytes>;

  [[nodiscard]] bool hasSecrets() const { return layout_.secretMap != 0; }

  [[nodiscard]] bool isGlobal(std::uint64_t address) const {
    return std::ranges::any_of(layout_.globals.all(), [&](Extent extent) { return holds(extent, address); });
  }

  Words& wordsAt(std::uint64_t address) {
    if (latest_ == nullptr || latest_->first != address / kPageBytes)
      latest_ = &*taken_.try_emplace(address / kPageBytes).first;
    return latest_->second;
  }

  /// The page's part of a map; empty if that is all 0.
  std::string_view shadowOf(std::uint64_t table, std::uint64_t page, unsigned shift) {
    const auto region = table != 0 && page >> kRegionBits < kRegionCount
                            ? remote_.at<std::uint64_t>(table + (page >> kRegionBits) * sizeof(void*))
                            : 0;
    return region != 0 ? remote_.bytesAt(region + (page % kRegionBytes >> shift)) : "";
  }

  /// Code without hooks frees blocks unnoticed, and a library may have their memory then.
  bool isOwned(std::uint64_t address) {
    const std::string_view bits =
        isDark_ ? "" : shadowOf(layout_.blockMap, address - address % (8 * kWordBytes), kBlockMapShift);
    return !bits.empty() && (bits.front() >> (address / kWordBytes % 8) & 1) != 0;
  }

  void addFrame(const StreamSlot& stream, const RemoteMemory::Frame& frame) {
    std::vector<std::uint64_t> slots(slotCountOf(frame.head));
    for (std::size_t i = 0; i < slots.size(); ++i)
      slots[i] = remote_.at<std::uint64_t>(frame.address + sizeof frame.head + i * sizeof slots[i]);
    for (std::size_t i = 0; i < slots.size(); ++i) {
      // A local that lives in memory has its address and its size in two slots.
      const std::uint64_t size = i + 1 < slots.size() ? slots[i + 1] : 0;
      const std::uint64_t distance = std::max(slots[i], frame.address) - std::min(slots[i], frame.address);
      if (size <= kLargestObjectBytes && distance <= size + kTurnBytes) pending_.push_back({slots[i], slots[i] + size});
      follow(slots[i]);
    }
    // A frame that no keyframe has counted is in the last chunk.
    if (frame.head.depth != 0)
      frames_.push_back({stream.id, frame.head.depth, frame.head.function >> 8, siteOf(frame.head), std::move(slots)});
  }

  // Where there are secrets, a library's buffers and the rest of the stack may have copies that nothing has marked.
  void follow(std::uint64_t pointer) {
    const auto mapping = std::ranges::upper_bound(mappings_, pointer, {}, &Extent::end);
    if (mapping == mappings_.end() || pointer < mapping->begin) return;
    Extent object{pointer - pointer % kWordBytes, pointer - pointer % kWordBytes};
    const auto isNewlyOwned = [&](std::uint64_t word) { return isOwned(word) && claimed_.claim(word); };
    if (isOwned(pointer)) {
      while (isNewlyOwned(object.end)) object.end += kWordBytes;
      while (isNewlyOwned(object.begin - kWordBytes)) object.begin -= kWordBytes;
    } else if (!hasSecrets() && claimed_.claim(pointer)) {
      // glibc has a block's size in the word before it.
      const std::uint64_t size = pointer % (2 * kWordBytes) == 0 && pointer > mapping->begin
                                     ? remote_.at<std::uint64_t>(pointer - kWordBytes) & ~(kWordBytes - 1)
                                     : 0;
      object.end =
          std::min(mapping->end, pointer + std::max(size <= kLargestObjectBytes ? size : 0, kUsualObjectBytes));
    }
    if (object.begin != object.end) pending_.push_back(object);
  }

  void addPage(std::uint64_t page, const Words& words, std::vector<SnapshotEntry::Part>& parts, std::string& bytes) {
    const std::string_view content = remote_.bytesAt(page);
    const std::string_view secrecy = layout_.secretMap != UINT64_MAX ? shadowOf(layout_.secretMap, page, 0) : "";
    const auto touches = [&](Extent extent) { return extent.begin < page + kPageBytes && page < extent.end; };
    const bool isWhole = !hasSecrets() && std::ranges::none_of(leftOut_, touches);
    for (std::uint64_t i = 0, size = isWhole ? kWordBytes : 1; i < content.size(); i += size) {
      const auto hasByte = [&](Extent extent) { return holds(extent, page + i); };
      if (!words[i / kWordBytes] || (!isWhole && std::ranges::any_of(leftOut_, hasByte))) continue;
      const auto mark = secrecy.empty() ? Secrecy::Open : static_cast<Secrecy>(secrecy[i]);
      // An unset byte may be what a library or a spilled register has left of a secret.
      if (hasSecrets() && mark == Secrecy::Open && content[i] != 0 && !isGlobal(page + i)) continue;
      const Kind kind = mark > Secrecy::Recorded || layout_.secretMap == UINT64_MAX ? Kind::Hidden
                        : isOwned(page + i)                                         ? Kind::Owned
                                                                                    : Kind::Other;
      if (parts.empty() || parts.back().kind != kind || parts.back().address + parts.back().size != page + i)
        parts.push_back({page + i, 0, kind});
      parts.back().size += size;
      if (kind != Kind::Hidden) bytes += content.substr(i, size);
    }
  }

  /// The words that a pointer has led to.
  class Claims {
   public:
    bool claim(std::uint64_t word) {
      auto bit = pages_[word / kPageBytes][word % kPageBytes / kWordBytes];
      return !bit && (bit = true);
    }

   private:
    std::unordered_map<std::uint64_t, Words> pages_;
  };

  decltype(SharedMemory::layout) layout_;
  bool isDark_;
  RemoteMemory remote_;
  std::vector<Extent> mappings_;
  std::vector<Extent> leftOut_;
  std::deque<Extent> pending_;
  std::map<std::uint64_t, Words> taken_;  // by page
  std::pair<const std::uint64_t, Words>* latest_ = nullptr;
  Claims claimed_;
  std::vector<SnapshotEntry::Frame> frames_;
};

}  // namespace

Snapshot takeSnapshot(SharedMemory& memory, const Descriptor& file, const SnapshotOptions& options) {
  std::vector<const StreamSlot*> others;
  for (const StreamSlot& slot : streamsOf(memory)) {
    if (slot.thread != options.thread) others.push_back(&slot);
  }
  const bool isQuiet = std::ranges::all_of(others, [](const StreamSlot* slot) { return isResting(*slot); });
  SnapshotEntry head{.stamp = options.isRunning ? ++memory.stamps : UINT64_MAX};
  Tracer tracer(memory, file, options.pid);
  tracer.addRoots(memory);
  tracer.trace(options.mostBytes, clockNs() + (!options.isRunning ? 10 * kSecondNs
                                               : isQuiet          ? kSecondNs / 2
                                                                  : kBusyNs));
  Snapshot snapshot = tracer.finish(head);
  const bool isSettled = options.isRunning ? waitForRecords(others) : isQuiet;
  for (SnapshotEntry& entry : snapshot.entries) entry.isSettled = isSettled;
  return snapshot;
}

}  // namespace reel::recorder
