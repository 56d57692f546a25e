#include "index/index_file.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <fstream>

#include "parallel.h"
#include "reel/format/checksum.h"

namespace reel::replay {
namespace {

/// Changes with every change to what a summary holds, or to the events that it is made from.
constexpr int kVersion = 3;

/// Fewer are indexed before anybody notices.
constexpr std::size_t kFewestChunks = 200;

std::string identityOf(const std::filesystem::path& file) {
  struct stat status{};
  stat(file.c_str(), &status);
  return fmt::format("{} {} {}.{};", status.st_ino, status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

/// The one list of a summary's fields, for writing and for reading.
template <class Summary, class Visit>
void forEachField(Summary& summary, Visit visit) {
  std::apply([&](auto&... field) { (visit(field), ...); },
             std::tie(summary.damage, summary.eventCount, summary.stepCount, summary.shallowestDepth,
                      summary.missingAtEnd, summary.letsEscape, summary.hasNamedEvents, summary.footprint.read,
                      summary.footprint.seen, summary.footprint.written, summary.footprint.lifetimes, summary.counts,
                      summary.pieces, summary.blockSizes));
}

template <class T>
concept IsList = requires(T list) { list.data(); };

struct Writer {
  std::string bytes;

  template <class T>
  void operator()(const T& field) {
    if constexpr (IsList<T>) {
      (*this)(field.size());
      bytes.append(reinterpret_cast<const char*>(field.data()), field.size() * sizeof field[0]);
    } else {
      bytes.append(reinterpret_cast<const char*>(&field), sizeof field);
    }
  }
  /// Gaps and lengths repeat, and addresses do not.
  void operator()(const RangeSet& set) {
    std::vector<Range> gaps;
    for (std::uint64_t end = 0; const Range range : set.ranges())
      gaps.push_back({range.begin - std::exchange(end, range.end), range.size()});
    (*this)(gaps);
  }
};

struct Reader {
  const char* next;

  void take(void* to, std::size_t size) {
    if (size != 0) std::memcpy(to, std::exchange(next, next + size), size);
  }
  template <class T>
  void operator()(T& field) {
    if constexpr (IsList<T>) {
      std::size_t size = 0;
      (*this)(size);
      field.resize(size);
      take(field.data(), size * sizeof field[0]);
    } else {
      take(&field, sizeof field);
    }
  }
  void operator()(RangeSet& set) {
    std::vector<Range> ranges;
    (*this)(ranges);
    for (std::uint64_t end = 0; Range & range : ranges) end = (range = Range::at(end + range.begin, range.end)).end;
    set = RangeSet(std::move(ranges));
  }
};

struct PartHeader {
  std::uint64_t checksum = 0;
  std::uint32_t size = 0;
  std::uint32_t packedSize = 0;
};

struct Part {
  std::uint64_t checksum = 0;
  format::Packed packed;

  [[nodiscard]] bool unpack(std::string& bytes) const {
    return format::checksumOf(packed.lz4) == checksum && format::unpack(packed, bytes);
  }
};

std::string partOf(std::string_view bytes) {
  thread_local std::string buffer;
  const format::Packed packed = format::pack(bytes, buffer);
  Writer part;
  part(PartHeader{format::checksumOf(packed.lz4), packed.size, static_cast<std::uint32_t>(packed.lz4.size())});
  return part.bytes.append(packed.lz4);
}

std::vector<Part> partsIn(std::string_view rest) {
  std::vector<Part> parts;
  for (PartHeader header; rest.size() >= sizeof header;
       rest.remove_prefix(sizeof header + parts.back().packed.lz4.size())) {
    std::memcpy(&header, rest.data(), sizeof header);
    parts.push_back({header.checksum, {header.size, rest.substr(sizeof header, header.packedSize)}});
  }
  return parts;
}

}  // namespace

IndexFile::IndexFile(const std::filesystem::path& dump, std::size_t process, std::size_t chunkCount)
    : path_(dump.string() + ".index"),
      chunkCount_(chunkCount),
      key_(fmt::format("Reel index of {} process {}, version {}.{}\n", identityOf(dump), process, format::kEncoding,
                       kVersion)) {}

std::optional<std::vector<ChunkSummary>> IndexFile::load() {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path_, error);
  if (error || chunkCount_ < kFewestChunks) return std::nullopt;
  std::string file(size, '\0');
  std::ifstream(path_, std::ios::binary).read(file.data(), static_cast<std::streamsize>(size));
  if (!file.starts_with(key_)) return std::nullopt;

  const std::vector<Part> parts = partsIn(std::string_view(file).substr(key_.size()));
  std::vector<ChunkSummary> summaries(chunkCount_);
  const auto newReader = [&] {
    return [&, bytes = std::string()](std::size_t i) mutable {
      if (!parts[i].unpack(bytes)) return false;
      Reader reader{bytes.data()};
      forEachField(summaries[i], std::ref(reader));
      return true;
    };
  };
  if (parts.size() < chunkCount_ || !inParallel(chunkCount_, newReader)) return std::nullopt;
  if (std::string bytes; parts.size() > chunkCount_ && parts.back().unpack(bytes))
    Reader{bytes.data()}(escapes_.emplace());
  return summaries;
}

void IndexFile::saveEscapes(const std::vector<Escape>& escapes) const {
  std::fstream file(path_, std::ios::binary | std::ios::in | std::ios::out);
  std::string key(key_.size(), '\0');
  if (!file.read(key.data(), static_cast<std::streamsize>(key.size())) || key != key_) return;
  Writer list;
  list(escapes);
  file.seekp(0, std::ios::end) << partOf(list.bytes);
}

void IndexFile::save(std::span<const ChunkSummary> summaries) const {
  if (chunkCount_ < kFewestChunks) return;
  std::vector<std::string> parts(summaries.size());
  inParallel(summaries.size(), [&] {
    return [&](std::size_t i) {
      Writer fields;
      forEachField(summaries[i], std::ref(fields));
      parts[i] = partOf(fields.bytes);
      return true;
    };
  });
  std::string draft = path_.string() + ".XXXXXX";
  const int descriptor = mkstemp(draft.data());  // as private as the dump
  if (descriptor < 0) return;
  close(descriptor);
  std::ofstream file(draft, std::ios::binary);
  file << key_;
  for (const std::string& part : parts) file << part;
  if (!file.flush() || std::rename(draft.c_str(), path_.c_str()) != 0) unlink(draft.c_str());
}

}  // namespace reel::replay
