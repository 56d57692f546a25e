#include "collector/notes.h"

#include <deque>

#include "reel/format/table_section.h"

namespace reel::recorder {

namespace fs = std::filesystem;

void NoteTaker::takeAll(bool isFinal) {
  const std::scoped_lock lock(mutex_);
  const std::uint32_t before = taken_;
  for (std::size_t looked = 0; looked < memory_.notes.size(); ++looked) {
    const NoteSlot& slot = memory_.notes[taken_ % memory_.notes.size()];
    if (slot.ticket.load(std::memory_order_acquire) == taken_ + 1) {
      take(Note(slot.note));
    } else if (!isFinal || taken_ == memory_.notesPosted) {
      break;
    }
    ++taken_;
    if (loader_) memory_.notesTaken = taken_;
  }
  if (taken_ != before) advance(memory_.progress, memory_.waitingThreads);
}

void NoteTaker::take(const Note& note) {
  switch (note.kind) {
    case Note::Kind::Image: {
      if (!loader_) break;
      const fs::path own = fmt::format("/proc/{}", loader_->pid);
      const std::string named = textOf(memory_.imagePath);
      const fs::path file = named.empty() ? own / "exe" : own / "cwd" / named;
      std::error_code error;
      const std::string name = fs::canonical(file, error);
      if (const auto taken = takeImage(file, name, note.value); !taken)
        loader_->options.warn(fmt::format("{}: {}", error ? file.string() : name, taken.error().message));
      break;
    }
    case Note::Kind::Module:
      if (!loader_ || std::size_t{note.module} + note.index > memory_.functionIds.size()) break;
      append_({process_, format::ModuleEntry{note.value, note.module, note.index}});
      loader_->switchboard.add({note.value, note.module, note.index}, note.size);
      break;
    case Note::Kind::Address:
      append_(
          {process_, format::AddressEntry{
                         note.module, note.index, note.thread, note.value, note.stream, note.sequence,
                         std::string(std::string_view(note.bytes.data(), note.bytes.size()).substr(0, note.size))}});
      break;
    case Note::Kind::ThreadName: takeThreadName(note); break;
  }
}

Result<void> NoteTaker::takeImage(const fs::path& file, const std::string& name, std::uint64_t bias) {
  auto elf = format::ElfFile::open(file);
  if (!elf) return badInput("cannot read its tables: {}", elf.error().message);
  format::ImageEntry image{
      .path = name, .buildId = elf->buildId, .bias = bias, .isStripped = elf->tableSection.empty()};
  if (!image.isStripped) takeSymbols(*elf, image);
  std::deque<std::string> buffers;
  for (const format::ElfFile::Constants& constants : elf->constants)
    image.constants.push_back({constants.address + bias, format::pack(constants.bytes, buffers.emplace_back())});
  append_({process_, image});

  const RecordOptions& options = loader_->options;
  const bool needsNames =
      !options.symbols.empty() || !options.off.empty() || !options.from.empty() || !options.slowCalls.empty();
  if (image.isStripped && !needsNames) return {};
  if (image.isStripped && !(elf = findSymbols(image, options.symbols)))
    return badInput("no option can name its functions, since {}", elf.error().message);
  return format::tablesInSection(elf->tableSection).transform([&](const std::vector<format::TableEntry>& tables) {
    for (const format::TableEntry& table : tables) loader_->tables.add(table, !image.isStripped);
  });
}

/// A thread that names another knows only its pthread_t. If that one has run no hook yet, it tells its name itself.
void NoteTaker::takeThreadName(const Note& note) {
  if (note.thread != 0) threads_[note.value] = {note.thread, note.index};
  const auto thread = threads_.find(note.value);
  if (thread != threads_.end())
    append_({process_, format::ThreadNameEntry{thread->second.thread, thread->second.tid, textOf(note.bytes)}});
}

}  // namespace reel::recorder
