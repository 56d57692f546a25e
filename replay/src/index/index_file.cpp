#include "index/index_file.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "reel/format/checksum.h"

namespace reel::replay {
namespace {

/// Changes with every change to what a summary holds, or to the events that it is made from.
constexpr int kVersion = 7;

/// Fewer are indexed before anybody notices.
constexpr std::size_t kFewestChunks = 200;

std::string identityOf(const std::filesystem::path& file) {
  struct stat status{};
  stat(file.c_str(), &status);
  return fmt::format("{} {} {}.{};", status.st_ino, status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

/// The one list of the fields of each, for writing and for reading.
template <class Item, class Visit>
void forEachField(Item& item, Visit& visit) {
  if constexpr (requires { item.footprint; }) {
    std::apply(
        [&](auto&... field) { (visit(field), ...); },
        std::tie(item.damage, item.eventCount, item.stepCount, item.shallowestDepth, item.shallowestFrame,
                 item.missingAtEnd, item.notices, item.letsEscape, item.counts.stored, item.pieces, item.blockSizes));
    forEachField(item.footprint, visit);
  } else {
    for (const auto part : kFootprintParts) visit((item.*part).stored);
  }
}

/// The one list of a piece's fields. Those that grow are kept as their difference from the piece before.
template <class Item, class Visit>
void forEachNumber(Item& piece, const Piece& before, Visit visit) {
  visit(piece.start.event, before.start.event);
  visit(piece.start.step, before.start.step);
  visit(piece.start.order, before.start.order);
  visit(piece.start.stamp, before.start.stamp);
  visit(piece.start.timeNs, before.start.timeNs);
  visit(piece.start.kind, Cut::Kind{});
  visit(piece.endCut, before.endCut);
  visit(piece.running, 0);
  for (auto& end : piece.hazardEnds) visit(end, 0);
}

struct Writer {
  std::string bytes;

  void operator()(std::uint64_t number) { putNumber(bytes, number); }
  void operator()(std::string_view text) { (*this)(text.size()), bytes += text; }
  void operator()(const Stored& stored) { (*this)(stored.bytes()); }
  void operator()(const std::vector<Piece>& pieces) {
    (*this)(pieces.size());
    for (Piece before; const Piece& piece : pieces) {
      forEachNumber(piece, std::exchange(before, piece), [&](auto field, auto base) {
        (*this)(static_cast<std::uint64_t>(field) - static_cast<std::uint64_t>(base));
      });
    }
  }
};

struct Reader {
  const char* next;

  std::string_view text() {
    const std::uint64_t size = takeNumber(next);
    return {std::exchange(next, next + size), size};
  }
  template <std::integral Number>
  void operator()(Number& number) {
    number = static_cast<Number>(takeNumber(next));
  }
  void operator()(std::string& field) { field = text(); }
  void operator()(Stored& stored) { stored = Stored::inFile(text()); }
  void operator()(std::vector<Piece>& pieces) {
    pieces.resize(takeNumber(next));
    for (Piece before; Piece& piece : pieces) {
      forEachNumber(piece, before, [&]<class Field>(Field& field, auto base) {
        field = static_cast<Field>(takeNumber(next) + static_cast<std::uint64_t>(base));
      });
      before = piece;
    }
  }
};

struct PartHeader {
  std::uint64_t checksum = 0;
  std::uint64_t size = 0;
};

void writePart(std::ostream& file, std::string_view bytes) {
  const PartHeader header{format::checksumOf(bytes), bytes.size()};
  file.write(reinterpret_cast<const char*>(&header), sizeof header) << bytes;
}

/// Nothing if it is missing or damaged.
std::optional<std::string_view> takePart(std::string_view& rest) {
  PartHeader header;
  if (rest.copy(reinterpret_cast<char*>(&header), sizeof header) != sizeof header) return std::nullopt;
  const std::string_view bytes = rest.substr(sizeof header, header.size);
  rest.remove_prefix(sizeof header + bytes.size());
  return format::checksumOf(bytes) == header.checksum ? std::optional(bytes) : std::nullopt;
}

}  // namespace

IndexFile::IndexFile(const std::filesystem::path& dump, std::size_t process, std::size_t chunkCount)
    : path_(dump.string() + ".index"),
      chunkCount_(chunkCount),
      key_(fmt::format("Reel index of {} process {}, version {}.{}\n", identityOf(dump), process, format::kEncoding,
                       kVersion)) {}

bool IndexFile::exists() const {
  std::string key(key_.size(), '\0');
  return std::ifstream(path_, std::ios::binary).read(key.data(), static_cast<std::streamsize>(key.size())) &&
         key == key_;
}

std::optional<IndexFile::Contents> IndexFile::load() {
  if (chunkCount_ < kFewestChunks) return std::nullopt;
  auto file = format::MappedFile::open(path_);
  if (!file || !file->bytes().starts_with(key_)) return std::nullopt;
  std::string_view rest = file->bytes().substr(key_.size());
  const auto head = takePart(rest);
  if (!head) return std::nullopt;
  Reader counts{head->begin()};
  Contents contents{std::vector<ChunkSummary>(chunkCount_), std::deque<Footprint>(takeNumber(counts.next))};
  const auto read = [&](auto& item) {
    const auto part = takePart(rest);
    Reader reader{part.value_or("").begin()};
    if (part) forEachField(item, reader);
    return part.has_value();
  };
  if (!std::ranges::all_of(contents.summaries, read) || !std::ranges::all_of(contents.merged, read))
    return std::nullopt;
  file_ = std::move(*file);
  file_.release(file_.bytes());
  rest_ = rest;
  return contents;
}

std::optional<std::vector<Escape>> IndexFile::loadEscapes() const {
  std::string_view rest = rest_;
  const auto part = takePart(rest);
  if (!part) return std::nullopt;
  std::vector<Escape> escapes;
  std::uint64_t begin = 0;
  for (const char* next = part->begin(); next != part->end();) {
    Escape& escape = escapes.emplace_back();
    begin += takeNumber(next);
    escape.range = Range::at(begin, takeNumber(next));
    escape.from = takeNumber(next);
    escape.to = escape.from + takeNumber(next);
  }
  return escapes;
}

void IndexFile::saveEscapes(const std::vector<Escape>& escapes) const {
  if (chunkCount_ < kFewestChunks || !exists()) return;
  Writer list;
  for (std::uint64_t begin = 0; const auto& [range, from, to] : escapes) {
    for (const std::uint64_t number : {range.begin - std::exchange(begin, range.begin), range.size(), from, to - from})
      list(number);
  }
  std::ofstream file(path_, std::ios::binary | std::ios::app);
  writePart(file, list.bytes);
}

void IndexFile::save(std::span<const ChunkSummary> summaries, const std::deque<Footprint>& merged) const {
  if (chunkCount_ < kFewestChunks) return;
  std::string draft = path_.string() + ".XXXXXX";
  const int descriptor = mkstemp(draft.data());  // as private as the dump
  if (descriptor < 0) return;
  close(descriptor);
  std::ofstream file(draft, std::ios::binary);
  file << key_;
  Writer writer;
  writer(merged.size());
  writePart(file, writer.bytes);
  const auto write = [&](const auto& item) {
    writer.bytes.clear();
    forEachField(item, writer);
    writePart(file, writer.bytes);
  };
  std::ranges::for_each(summaries, write);
  std::ranges::for_each(merged, write);
  if (!file.flush() || std::rename(draft.c_str(), path_.c_str()) != 0) unlink(draft.c_str());
}

}  // namespace reel::replay
