#include "support.h"

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "reel/format/dump_writer.h"
#include "reel/replay/navigation.h"

namespace reel::test {

namespace fs = std::filesystem;

namespace {

template <class T>
T orThrow(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message);
  return std::move(*result);
}

}  // namespace

fs::path projectFile(const std::string& path) { return fs::path(REEL_ROOT) / path; }

Workshop::Workshop() {
  std::string pattern = fs::temp_directory_path() / "reel-test-XXXXXX";
  folder_ = mkdtemp(pattern.data());
}

Workshop::~Workshop() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

void Workshop::write(const std::string& name, std::string_view bytes) const {
  std::ofstream(folder_ / name, std::ios::binary) << bytes;
}

std::string Workshop::read(const std::string& name) const {
  return (std::ostringstream() << std::ifstream(folder_ / name, std::ios::binary).rdbuf()).str();
}

std::string Workshop::shell(const std::string& command) const {
  const int status = std::system(
      fmt::format("cd '{}' && PATH='{}':$PATH && ({}) > output.txt 2>&1", folder_.string(), REEL_BIN, command).c_str());
  if (status != 0) throw std::runtime_error(command + " failed: " + read("output.txt"));
  return read("output.txt");
}

std::unique_ptr<replay::Recording> Workshop::record(std::string_view source) const {
  write("main.c", source);
  shell("reel-cc -O2 -w -pthread main.c -o program && { reel record -o run.reel -- ./program; test -e run.reel; }");
  return open("run.reel");
}

std::unique_ptr<replay::Recording> Workshop::open(const std::string& dump) const {
  return orThrow(replay::Recording::open(folder_ / dump));
}

void Workshop::copyDump(const std::string& from, const std::string& to,
                        const std::function<bool(format::ChunkEntry&)>& edit) const {
  const auto reader = orThrow(format::DumpReader::open(folder_ / from));
  const auto writer = orThrow(format::DumpWriter::create(folder_ / to));
  for (const format::StoredEntry& stored : reader->entries()) {
    format::Entry entry = stored.entry;
    auto* chunk = std::get_if<format::ChunkEntry>(&entry.content);
    if (chunk == nullptr || edit(*chunk)) writer->append(entry);
  }
}

replay::Moment momentOf(const replay::Recording& recording, std::string_view where) {
  return orThrow(replay::resolveMoment(recording, where));
}

std::string shown(const replay::Recording& recording, replay::Moment moment, std::string_view expression) {
  const replay::State state = orThrow(replay::State::at(recording, moment));
  const auto value = state.evaluate(expression);
  return value ? state.show(*value).text : "error: " + value.error().message;
}

}  // namespace reel::test
