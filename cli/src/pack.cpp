#include "commands.h"
#include "reel/format/dump_reader.h"
#include "reel/format/dump_writer.h"

namespace reel::cli {

namespace fs = std::filesystem;

Result<int> runPack(const Query& query, const std::string& output) {
  const auto dump = format::DumpReader::open(query.dump);
  if (!dump) return failure(dump);
  if (const auto added = (*dump)->addSymbols(query.symbols); !added) return failure(added);
  // The file that it replaces may be the dump itself.
  const fs::path path = output.empty() ? query.dump : output;
  const fs::path draft = path.string() + ".part";
  const auto packed = format::DumpWriter::create(draft, UINT64_MAX);
  if (!packed) return failure(packed);
  for (const format::StoredEntry& stored : (*dump)->entries()) {
    if (!std::holds_alternative<format::ChunkEntry>(stored.entry.content) || (*dump)->isIntact(stored))
      (*packed)->append(stored.entry);
  }
  std::error_code error;
  const auto written = (*packed)->status();
  if (written) fs::rename(draft, path, error);
  if (written && !error) return kDone;
  const std::string cause =
      written ? fmt::format("cannot write {}: {}", path.string(), error.message()) : written.error().message;
  fs::remove(draft, error);
  return badInput("{}", cause);
}

}  // namespace reel::cli
