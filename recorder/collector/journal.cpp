#include "collector/journal.h"

#include <map>

namespace reel::recorder {

using namespace format;

namespace {

std::uint32_t threadOf(const Entry& entry) {
  if (const auto* name = std::get_if<ThreadNameEntry>(&entry.content)) return name->thread;
  const auto* address = std::get_if<AddressEntry>(&entry.content);
  return address != nullptr ? address->thread : 0;
}

/// The writer makes one of these for each process on its own.
bool isDropped(const Entry& entry) { return std::holds_alternative<DroppedEntry>(entry.content); }

}  // namespace

Result<std::unique_ptr<Journal>> Journal::create(const std::filesystem::path& path,
                                                 std::optional<std::uint64_t> mostBytes) {
  return DumpWriter::create(path, mostBytes).transform([&](std::unique_ptr<DumpWriter> writer) {
    return std::unique_ptr<Journal>(new Journal(path, std::move(writer)));
  });
}

void Journal::append(const Entry& entry) {
  const std::scoped_lock lock(mutex_);
  writer_->append(entry);
  ++entries_;
}

Result<std::unique_ptr<DumpReader>> Journal::read() const {
  const std::scoped_lock lock(mutex_);
  return writer_->status().and_then([this] { return DumpReader::open(path_); });
}

void Journal::prune(const std::function<bool(std::uint32_t, std::uint32_t)>& isNeeded) {
  const std::scoped_lock lock(mutex_);
  entriesKept_ = entries_;
  const std::filesystem::path next = path_.string() + ".next";
  const auto old = DumpReader::open(path_);
  auto writer = DumpWriter::create(next);
  if (!old || !writer) return;
  std::uint64_t kept = 0;
  for (const auto& [entry, offset] : (*old)->entries()) {
    if (isDropped(entry) ||
        (!std::holds_alternative<TableEntry>(entry.content) && !isNeeded(entry.process, threadOf(entry))))
      continue;
    (*writer)->append(entry);
    ++kept;
  }
  if (!(*writer)->status() || std::rename(next.c_str(), path_.c_str()) != 0) return;
  writer_ = std::move(*writer);
  entries_ = entriesKept_ = kept;
}

void copyJournal(const DumpReader& journal, std::uint32_t process, bool standsAlone,
                 std::set<std::uint64_t>& tablesCopied, DumpWriter& dump) {
  std::map<std::uint32_t, const ProcessEntry*> starts;
  std::map<std::uint64_t, const Entry*> tables;
  for (const auto& [entry, offset] : journal.entries()) {
    if (const auto* start = std::get_if<ProcessEntry>(&entry.content)) starts[entry.process] = start;
    if (const auto* table = std::get_if<TableEntry>(&entry.content)) tables[table->hash] = &entry;
  }
  std::set<std::uint32_t> line{process};
  for (auto next = starts.find(process);
       standsAlone && next != starts.end() && next->second->parent >= 0 && line.insert(next->second->parent).second;)
    next = starts.find(next->second->parent);

  for (const auto& [entry, offset] : journal.entries()) {
    if (!line.contains(entry.process) || isDropped(entry) || std::holds_alternative<TableEntry>(entry.content))
      continue;
    const auto* module = std::get_if<ModuleEntry>(&entry.content);
    if (module != nullptr && tables.contains(module->hash) && tablesCopied.insert(module->hash).second)
      dump.append(*tables[module->hash]);
    dump.append(entry);
  }
  for (const std::uint32_t ancestor : line) {
    if (ancestor == process) continue;
    dump.noteDropped(ancestor, UINT64_MAX);
    dump.append({ancestor, EndEntry{}});
  }
}

}  // namespace reel::recorder
