#include "reel/format/dump_reader.h"

#include <algorithm>
#include <cstring>

#include "dump_framing.h"
#include "reel/format/table_section.h"

namespace reel::format {
namespace {

template <class Header>
Header headerAt(std::string_view file, std::uint64_t offset) {
  Header header;
  std::memcpy(&header, file.data() + offset, sizeof header);
  return header;
}

}  // namespace

Result<std::unique_ptr<DumpReader>> DumpReader::open(const std::filesystem::path& path) {
  auto file = MappedFile::open(path);
  if (!file) return failure(file);
  if (file->bytes().size() < sizeof(FileHeader))
    return badInput("{} is not a Reel dump: it has only {} bytes", path.string(), file->bytes().size());
  std::unique_ptr<DumpReader> reader(new DumpReader(std::move(*file)));
  const auto header = headerAt<FileHeader>(reader->file_, 0);
  if (header.magic != FileHeader().magic) return badInput("{} is not a Reel dump", path.string());
  if (header.version != FileHeader().version) {
    return badInput("{} has format version {}, and this Reel reads version {}{}", path.string(), header.version,
                    FileHeader().version, header.version > FileHeader().version ? "; open it with a newer Reel" : "");
  }
  reader->scan();
  return reader;
}

Result<void> DumpReader::addSymbols(std::span<const std::filesystem::path> places) {
  std::vector<StoredEntry> added;
  for (StoredEntry& stored : entries_) {
    auto* image = std::get_if<ImageEntry>(&stored.entry.content);
    if (image == nullptr || !image->isStripped) continue;
    auto file = findSymbols(*image, places);
    const auto tables = file.and_then([](const ElfFile& found) { return tablesInSection(found.tableSection); });
    if (!tables) return failure(tables);
    for (const TableEntry& table : *tables) added.push_back({{.content = table}});
    takeSymbols(*file, *image);
    image->isStripped = false;
    symbolFiles_.push_back(std::move(*file));
  }
  entries_.insert(entries_.begin(), added.begin(), added.end());
  return {};
}

void DumpReader::scan() {
  const FrameHeader blank;
  const std::string_view magic(reinterpret_cast<const char*>(&blank.magic), sizeof blank.magic);
  bool searching = false;
  std::uint64_t last = 0;
  for (std::uint64_t offset = sizeof(FileHeader); offset < file_.size();) {
    noteRead(offset - std::exchange(last, offset));
    const auto next = readFrame(offset);
    if (!next && !searching) damage_.push_back({offset, next.error().message});
    searching = !next;
    offset = next ? *next : file_.find(magic, offset + 1);
  }
  // A search after damage may have found the old copy of an entry that was moved.
  const auto numberOf = [](const StoredEntry& stored) { return stored.entry.number; };
  if (!std::ranges::is_sorted(entries_, {}, numberOf)) std::ranges::stable_sort(entries_, {}, numberOf);
  const auto isCopy = [&](const StoredEntry& a, const StoredEntry& b) {
    return numberOf(a) == numberOf(b) && isIntact(a) && isIntact(b);
  };
  entries_.erase(std::ranges::unique(entries_, isCopy).begin(), entries_.end());
}

Result<std::uint64_t> DumpReader::readFrame(std::uint64_t offset) {
  const std::uint64_t start = offset + sizeof(FrameHeader);
  if (start > file_.size()) return badInput("the file ends inside an entry");
  const auto header = headerAt<FrameHeader>(file_, offset);
  if (header.magic != FrameHeader().magic || offset % 8 != 0) return badInput("no entry starts here");
  const std::uint64_t next = start + (header.size & ~FrameHeader::kIsFiller);
  if (next > file_.size()) return badInput("the file ends inside an entry");
  if (header.size % 8 == FrameHeader::kIsFiller && header.checksum == header.size) return next;
  auto entry = decodeEntry(file_.substr(start, header.size));
  if (!entry) return failure(entry);

  // A chunk is checked when it is decoded, unless its size leads to no frame.
  const bool leadsOn = next == file_.size() || (next + sizeof header <= file_.size() &&
                                                headerAt<FrameHeader>(file_, next).magic == header.magic);
  StoredEntry stored{std::move(*entry), offset};
  const bool checkedLater = leadsOn && std::holds_alternative<ChunkEntry>(stored.entry.content);
  if (!checkedLater && !isIntact(stored)) return badInput("an entry does not match its checksum");
  entries_.push_back(std::move(stored));
  return next;
}

void DumpReader::noteRead(std::uint64_t bytes) const {
  constexpr std::uint64_t kMostResidentBytes = std::uint64_t{128} << 20;
  if ((bytesRead_ += bytes) < kMostResidentBytes) return;
  bytesRead_ = 0;
  mapping_.release(file_);
}

bool DumpReader::isIntact(const StoredEntry& stored) const {
  const auto header = headerAt<FrameHeader>(file_, stored.offset);
  noteRead(header.size);
  return checksumOf(file_.substr(stored.offset + sizeof header, header.size)) == header.checksum;
}

}  // namespace reel::format
