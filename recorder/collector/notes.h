// Turns what a process posts into the journal's entries.
#pragma once

#include <map>
#include <mutex>

#include "collector/switchboard.h"

namespace reel::recorder {

class NoteTaker {
 public:
  /// What it needs for images and modules, which a process posts only to a collector that lives.
  struct Loader {
    pid_t pid = 0;
    TableStore& tables;
    Switchboard& switchboard;
    const RecordOptions& options;
  };
  using Append = std::function<void(const format::Entry&)>;

  NoteTaker(SharedMemory& memory, std::uint32_t process, Append append, std::optional<Loader> loader)
      : memory_(memory), process_(process), append_(std::move(append)), loader_(loader), taken_(memory.notesTaken) {}

  /// At the end, a thread may have died between taking a number and writing its note.
  void takeAll(bool isFinal = false);

 private:
  void take(const Note& note);
  void takeThreadName(const Note& note);
  [[nodiscard]] Result<void> takeImage(const std::filesystem::path& file, const std::string& name, std::uint64_t bias);

  SharedMemory& memory_;
  std::uint32_t process_;
  Append append_;
  std::optional<Loader> loader_;
  std::mutex mutex_;
  std::uint32_t taken_;
  std::map<std::uint64_t, format::ThreadNameEntry> threads_;  // by pthread_t
};

template <std::size_t Size>
std::string textOf(const std::array<char, Size>& field) {
  return {field.data(), strnlen(field.data(), Size)};
}

}  // namespace reel::recorder
