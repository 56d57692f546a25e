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
};

struct ModuleEntry {
  std::uint64_t hash = 0;
  std::uint32_t firstFunction = 0;
  std::uint32_t functionCount = 0;
  std::vector<std::uint32_t> off;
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
};

struct Entry {
  std::uint32_t process = 0;
  std::variant<ProcessEntry, TableEntry, ImageEntry, ModuleEntry, AddressEntry, ChunkEntry, ThreadNameEntry, EndEntry,
               DroppedEntry>
      content;
  std::uint64_t number = 0;  // the writer sets it
};

}  // namespace reel::format
