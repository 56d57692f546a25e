// The input is a byte that chooses a chunk of the dumps in the folder "dumps", and then unpacked records to take the
// place of that chunk's own. The true ones are written to the folder "records", as seeds.
#include <algorithm>
#include <set>

#include "dump_framing.h"
#include "fuzz_support.h"
#include "reel/format/dump_reader.h"

namespace reel::fuzz {
namespace {

namespace fs = std::filesystem;

struct Place {
  std::shared_ptr<const format::DumpReader> dump;
  const format::StoredEntry* chunk = nullptr;
};

std::vector<Place> places;

void addPlaces(const fs::path& path) {
  const std::shared_ptr<const format::DumpReader> dump = format::DumpReader::open(path).value();
  for (const format::StoredEntry& stored : dump->entries()) {
    const auto* chunk = std::get_if<format::ChunkEntry>(&stored.entry.content);
    std::string records;
    if (chunk == nullptr || !format::unpack(chunk->records, records)) continue;
    writeFile(fmt::format("records/{}", places.size()), static_cast<char>(places.size()) + records);
    places.push_back({dump, &stored});
  }
}

std::string dumpWith(const Place& place, std::string_view records) {
  const format::FileHeader header;
  std::string dump(reinterpret_cast<const char*>(&header), sizeof header);
  std::string packed;
  std::string frame;
  for (const format::StoredEntry& stored : place.dump->entries()) {
    format::Entry entry = stored.entry;
    if (&stored == place.chunk) std::get<format::ChunkEntry>(entry.content).records = format::pack(records, packed);
    dump += format::encodeFrame(entry, entry.number, frame);
  }
  return dump;
}

}  // namespace
}  // namespace reel::fuzz

int LLVMFuzzerInitialize(int* /*argumentCount*/, char*** /*arguments*/) {
  using namespace reel::fuzz;
  for (const fs::path& path : std::set<fs::path>(fs::directory_iterator("dumps"), {})) addPlaces(path);
  return 0;
}

/// A first chunk starts with the program's data, which would take most changes. So they go to a tail of any length.
std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t mostBytes, unsigned seed) {
  const std::size_t kept = size - std::min(size, std::size_t{64} << seed % 10);
  return kept + LLVMFuzzerMutate(data + kept, size - kept, mostBytes - kept);
}

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace reel::fuzz;
  if (size == 0 || data[0] >= places.size()) return -1;
  examine(dumpWith(places[data[0]], {reinterpret_cast<const char*>(data) + 1, size - 1}));
  return 0;
}
