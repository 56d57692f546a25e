#include "collector/sensors.h"

#include <filesystem>
#include <fstream>
#include <iterator>
#include <sstream>

#include "shared/shared_memory.h"

namespace reel::recorder {

namespace fs = std::filesystem;

namespace {

constexpr std::uint64_t kKilobyte = 1024;

fs::path folderOf(pid_t pid) { return fmt::format("/proc/{}", pid); }

std::uint64_t ticksToNs(std::uint64_t ticks) { return ticks * (kSecondNs / sysconf(_SC_CLK_TCK)); }

/// A `stat` file, by the numbers of its fields in proc(5).
class Stat {
 public:
  enum Field { State = 3, MinorFaults = 10, MajorFaults = 12, UserTime = 14, SystemTime = 15, ExitCode = 52 };

  explicit Stat(const fs::path& folder) {
    std::string text;
    std::getline(std::ifstream(folder / "stat"), text, '\0');
    std::istringstream rest(text.substr(text.rfind(')') + 1));
    fields_.assign(std::istream_iterator<std::string>(rest), {});
    fields_.resize(ExitCode - State + 1);
  }
  [[nodiscard]] const std::string& text(Field field) const { return fields_[field - State]; }
  [[nodiscard]] std::uint64_t number(Field field) const { return std::strtoull(text(field).c_str(), nullptr, 10); }
  [[nodiscard]] std::uint64_t cpuNs() const { return ticksToNs(number(UserTime) + number(SystemTime)); }

 private:
  std::vector<std::string> fields_;
};

void addSystem(format::SampleEntry& sample) {
  enum Column { User, Nice, System, Idle, Waiting, Interrupts, SoftInterrupts, Stolen, Count };
  std::ifstream times("/proc/stat");
  std::string name;
  times >> name;
  for (int column = User; column != Count; ++column) {
    std::uint64_t ticks = 0;
    times >> ticks;
    (column == Idle || column == Waiting ? sample.systemIdleNs : sample.systemBusyNs) += ticksToNs(ticks);
  }
  std::ifstream memory("/proc/meminfo");
  std::string unit;
  for (std::uint64_t kilobytes = 0; sample.availableBytes == 0 && memory >> name >> kilobytes >> unit;) {
    if (name == "MemTotal:") sample.systemBytes = kilobytes * kKilobyte;
    if (name == "MemAvailable:") sample.availableBytes = kilobytes * kKilobyte;
  }
}

}  // namespace

std::optional<format::SampleEntry> sample(pid_t pid) {
  clockid_t clock{};
  if (clock_getcpuclockid(pid, &clock) != 0) return std::nullopt;
  format::SampleEntry sample{.timeNs = clockNs(), .cpuNs = clockNs(clock)};
  std::uint64_t size = 0;
  std::uint64_t resident = 0;
  std::uint64_t shared = 0;
  if (!(std::ifstream(folderOf(pid) / "statm") >> size >> resident >> shared) || size == 0) return std::nullopt;
  sample.residentBytes = (resident - shared) * kPageBytes;
  addSystem(sample);
  std::error_code error;
  for (fs::directory_iterator task(folderOf(pid) / "task", error); task != end(task); task.increment(error)) {
    if (const Stat stat(task->path()); !stat.text(Stat::State).empty()) {
      sample.threads.push_back({static_cast<std::uint32_t>(std::stoul(task->path().filename())), stat.cpuNs(),
                                stat.number(Stat::MinorFaults) + stat.number(Stat::MajorFaults)});
    }
  }
  return sample;
}

std::optional<int> waitStatusOf(pid_t pid) {
  const Stat stat(folderOf(pid));
  // To one who may not look, the field is 0 whatever the status.
  return stat.text(Stat::State) == "Z" && stat.number(Stat::ExitCode) != 0
             ? std::optional<int>(stat.number(Stat::ExitCode))
             : std::nullopt;
}

std::vector<std::string> commandOf(pid_t pid) {
  std::vector<std::string> words;
  std::ifstream file(folderOf(pid) / "cmdline");
  for (std::string word; std::getline(file, word, '\0');) words.push_back(word);
  return words;
}

}  // namespace reel::recorder
