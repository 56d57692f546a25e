#include "reel/format/table_section.h"

#include <cstring>

#include "reel/format/checksum.h"

namespace reel::format {
namespace {

struct PieceHeader {
  std::uint64_t hash = 0;
  std::uint32_t size = 0;
  std::uint32_t packedSize = 0;
};

}  // namespace

SectionPiece toSectionPiece(const ModuleTable& table) {
  const std::string message = encodeModuleTable(table);
  std::string buffer;
  const Packed packed = pack(message, buffer);
  const PieceHeader header{checksumOf(message), packed.size, static_cast<std::uint32_t>(packed.lz4.size())};
  return {header.hash, std::string(reinterpret_cast<const char*>(&header), sizeof header).append(packed.lz4)};
}

Result<std::vector<TableEntry>> tablesInSection(std::string_view section) {
  std::vector<TableEntry> tables;
  while (!section.empty()) {
    PieceHeader header;
    if (section.size() < sizeof header) return badInput("section {} ends inside a header", kTableSection);
    std::memcpy(&header, section.data(), sizeof header);
    section.remove_prefix(sizeof header);
    if (section.size() < header.packedSize) return badInput("section {} ends inside a table", kTableSection);
    tables.push_back({header.hash, {header.size, section.substr(0, header.packedSize)}});
    section.remove_prefix(header.packedSize);
  }
  return tables;
}

}  // namespace reel::format
