#include "collector/recover.h"

#include <fstream>

#include "collector/cut.h"
#include "collector/notes.h"

namespace reel::recorder {

namespace fs = std::filesystem;

namespace {

/// Its pid may be another's by now.
bool hasRingMapped(std::uint32_t pid, const fs::path& ring) {
  std::error_code ignored;
  const std::string name = fs::canonical(ring, ignored);
  std::ifstream maps(fmt::format("/proc/{}/maps", pid));
  for (std::string line; std::getline(maps, line);) {
    if (line.ends_with(name)) return true;
  }
  return false;
}

Result<fs::path> save(const format::DumpReader& journal, const format::Entry& start, const fs::path& ring,
                      bool isRunning, DumpFolder& folder) {
  const auto mapping = Mapping::open(ring);
  if (!mapping) return badInput("cannot read {}: {}", ring.string(), mapping.error().message);
  SharedMemory& memory = (*mapping)->memory();
  const auto& process = std::get<format::ProcessEntry>(start.content);
  const Cut cut(**mapping, start.process, isRunning);
  format::EndEntry end = cut.end(std::nullopt);
  end.wasKilled = !isRunning && end.signal == 0 && memory.hasExited == 0;
  if (isRunning) end.trigger = "reel recover";
  return folder.add(process.command.empty() ? "program" : process.command.front(), process.pid,
                    [&](format::DumpWriter& dump) {
                      std::set<std::uint64_t> tables;
                      copyJournal(journal, start.process, true, tables, dump);
                      NoteTaker(
                          memory, start.process, [&](const format::Entry& entry) { dump.append(entry); }, std::nullopt)
                          .takeAll(true);
                      dump.append({start.process, coverageOf(memory)});
                      cut.write(dump);
                      dump.append({start.process, end});
                    });
}

/// A ring goes only once its dump is whole, and its process has ended.
std::vector<Result<fs::path>> saveAll(const RingFolder& rings, DumpFolder& folder, bool savesRunning) {
  const auto journal = format::DumpReader::open(rings.journal());
  if (!journal) return {failure(journal)};
  std::vector<Result<fs::path>> dumps;
  bool isEmpty = true;
  for (const auto& [entry, offset] : (*journal)->entries()) {
    const auto* process = std::get_if<format::ProcessEntry>(&entry.content);
    const fs::path ring = rings.ringOf(entry.process);
    std::error_code ignored;
    if (process == nullptr || !fs::exists(ring, ignored)) continue;
    const bool isRunning = hasRingMapped(process->pid, ring);
    if (savesRunning || !isRunning) dumps.push_back(save(**journal, entry, ring, isRunning, folder));
    isEmpty = !isRunning && dumps.back() && fs::remove(ring, ignored) && isEmpty;
  }
  if (isEmpty) rings.remove();
  return dumps;
}

}  // namespace

void recoverInto(DumpFolder& folder, const RecordOptions& options) {
  for (const RingFolder& rings : RingFolder::orphans()) {
    if (std::error_code ignored; !fs::equivalent(rings.dumps(), options.folder, ignored)) continue;
    for (const auto& dump : saveAll(rings, folder, false))
      options.warn(dump ? "saved the ring of an earlier run as " + dump->string() : dump.error().message);
  }
}

Result<std::vector<fs::path>> recover(const fs::path& folder, const Warn& warn) {
  std::vector<fs::path> saved;
  std::optional<Error> error;
  for (const RingFolder& rings : RingFolder::orphans()) {
    DumpFolder own(!folder.empty()          ? folder
                   : !rings.dumps().empty() ? rings.dumps()
                                            : fs::current_path(),
                   std::nullopt, 0);
    for (const auto& dump : saveAll(rings, own, true)) {
      if (dump) {
        saved.push_back(*dump);
      } else if (const auto earlier = std::exchange(error, dump.error())) {
        warn(earlier->message);
      }
    }
  }
  if (error && saved.empty()) return std::unexpected(*error);
  if (error) warn(error->message);
  if (saved.empty()) return noAnswer("no ring of this user's has outlived its collector");
  return saved;
}

}  // namespace reel::recorder
