// The entries of a dump as values. format/schema/dump.capnp explains each field.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "reel/format/packed.h"
#include "reel/format/records.h"

namespace reel::format {

struct ProcessEntry {
  std::uint32_t pid = 0;
  std::vector<std::string> command;
  std::uint64_t startNs = 0;
  std::uint64_t startOfDayNs = 0;
  std::int32_t parent = -1;
  std::uint64_t forkStamp = 0;
};

struct TableEntry {
  std::uint64_t hash = 0;
  Packed message;
};

struct ImageEntry {
  struct Constants {
    std::uint64_t address = 0;
    Packed bytes;
  };
  struct Symbol {
    enum class Kind : std::uint8_t { Function, Exported, Type };
    std::string name;
    std::uint64_t address = 0;
    Kind kind = Kind::Function;
    std::uint64_t size = 0;
  };
  std::string path;
  std::vector<Constants> constants;
  std::vector<Symbol> symbols;
  std::string buildId;
  std::uint64_t bias = 0;
  bool isStripped = false;
};

struct ModuleEntry {
  std::uint64_t hash = 0;
  std::uint32_t firstFunction = 0;
  std::uint32_t functionCount = 0;
};

struct CoverageEntry {
  struct Off {
    enum class Cause : std::uint8_t { Option, Control, Budget, Secrets };
    std::uint32_t function = 0;
    Cause cause = Cause::Option;
  };
  struct Shared {
    std::uint64_t address = 0;
    std::uint64_t size = 0;
  };
  std::uint64_t darkSince = 0;
  bool hasThreads = false;
  bool switchesOn = false;
  std::vector<Off> off;
  std::vector<Shared> shared;
};

struct SampleEntry {
  struct Thread {
    std::uint32_t tid = 0;
    std::uint64_t cpuNs = 0;
    std::uint64_t pageFaults = 0;
  };
  std::uint64_t timeNs = 0;
  std::uint64_t systemBusyNs = 0;
  std::uint64_t systemIdleNs = 0;
  std::uint64_t systemBytes = 0;
  std::uint64_t availableBytes = 0;
  std::uint64_t cpuNs = 0;
  std::uint64_t residentBytes = 0;
  std::vector<Thread> threads;

  /// 100 is one core.
  [[nodiscard]] double cpuPercentSince(const SampleEntry& before) const {
    return timeNs <= before.timeNs || cpuNs < before.cpuNs
               ? 0
               : 100 * static_cast<double>(cpuNs - before.cpuNs) / static_cast<double>(timeNs - before.timeNs);
  }
};

struct SnapshotEntry {
  struct Part {
    enum class Kind : std::uint8_t { Other, Owned, Hidden };
    std::uint64_t address = 0;
    std::uint32_t size = 0;
    Kind kind = Kind::Other;
  };
  struct Frame {
    std::uint32_t stream = 0;
    std::uint32_t depth = 0;
    std::uint32_t function = 0;
    std::uint32_t site = 0;
    std::vector<std::uint64_t> slotValues;
  };
  std::uint64_t stamp = 0;
  bool isSettled = false;
  std::vector<Part> parts;
  Packed bytes;
  std::vector<Frame> frames;
};

struct AddressEntry {
  std::uint32_t module = 0;
  std::uint32_t global = 0;
  std::uint32_t thread = 0;
  std::uint64_t address = 0;
  std::uint32_t stream = 0;
  std::uint32_t sequence = 0;
  std::string firstBytes;
};

struct ChunkEntry {
  struct Interrupt {
    std::uint32_t offset = 0;
    std::uint64_t enterStamp = 0;
    std::uint64_t leaveStamp = 0;
    std::uint64_t leaveNs = 0;
  };
  std::uint32_t stream = 0;
  std::uint32_t sequence = 0;
  std::uint32_t thread = 0;
  std::uint32_t level = 0;
  ChunkEnding ending = ChunkEnding::Open;
  std::uint32_t endSite = 0;
  std::uint32_t endDepth = 0;
  std::uint64_t startStamp = 0;
  std::uint64_t endStamp = 0;
  std::uint64_t startNs = 0;
  std::uint64_t endNs = 0;
  std::vector<Interrupt> interrupts;
  Packed records;
};

struct ThreadNameEntry {
  std::uint32_t thread = 0;
  std::uint32_t tid = 0;
  std::string name;
};

struct DroppedEntry {
  std::uint64_t lastStamp = 0;
  std::uint64_t chunks = 0;
};

struct EndEntry {
  std::uint64_t endNs = 0;
  std::int32_t exitCode = -1;
  std::uint32_t signal = 0;
  std::uint32_t thread = 0;
  std::optional<std::uint64_t> address;
  std::uint32_t lostThreads = 0;
  std::uint64_t chunks = 0;
  bool wasKilled = false;
  std::string trigger;
  std::uint64_t cutStamp = 0;
  std::uint32_t lostDumps = 0;
  std::uint64_t cpuNs = 0;
  std::uint64_t peakBytes = 0;

  /// Whether it is what the dump was made for.
  [[nodiscard]] bool isOfNote() const { return signal != 0 || wasKilled || !trigger.empty(); }
};

struct Entry {
  std::uint32_t process = 0;
  std::variant<ProcessEntry, TableEntry, ImageEntry, ModuleEntry, AddressEntry, ChunkEntry, ThreadNameEntry, EndEntry,
               DroppedEntry, CoverageEntry, SampleEntry, SnapshotEntry>
      content;
  std::uint64_t number = 0;  // the writer sets it
};

}  // namespace reel::format
