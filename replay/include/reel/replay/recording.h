#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "reel/format/dump_entries.h"
#include "reel/replay/moment.h"

namespace reel::replay {

struct ProcessSummary {
  std::uint32_t pid = 0;
  std::vector<std::string> command;
  std::optional<format::EndEntry> end;  // missing when the dump was cut short
  std::uint64_t startNs = 0;
};

struct ThreadSummary {
  std::uint32_t number = 0;
  std::uint32_t tid = 0;
  std::string name;
  std::uint64_t steps = 0;
};

/// Steps that the dump does not have.
struct Gap {
  Moment moment;  // the first one after it
  std::uint32_t thread = 0;
  std::string cause;
};

struct FunctionWithoutHooks {
  Location location;
  std::string reason;
};

struct Summary {
  std::vector<ProcessSummary> processes;  // all that the dump has
  std::size_t process = 0;                // the one that is open
  std::uint64_t steps = 0;
  std::uint64_t durationNs = 0;
  std::uint64_t windowNs = 0;  // how far back from the end nothing was dropped
  std::uint64_t startNs = 0;   // on the clock of the samples
  std::uint64_t startOfDayNs = 0;
  std::uint64_t dumpBytes = 0;
  std::uint64_t recordBytes = 0;  // before compression
  std::uint64_t chunks = 0;
  std::uint64_t functions = 0;  // with hooks; one in a header counts in each unit that uses it
  std::vector<ThreadSummary> threads;
  std::vector<Gap> gaps;
  std::vector<std::string> damage;
  std::vector<FunctionWithoutHooks> unrewritten;
  std::vector<FunctionWithoutHooks> switchedOff;  // at some time
  std::vector<const format::SampleEntry*> samples;
  std::uint64_t snapshotBytes = 0;

  /// How the open process ended, in a few words.
  [[nodiscard]] std::string ending() const;
  [[nodiscard]] std::uint32_t signal() const;
  /// Whether it has no gap, and no function had its hooks switched off.
  [[nodiscard]] bool isWhole() const { return gaps.empty() && switchedOff.empty(); }
  /// Whether a crash or a trigger is at the end, and so what the user has come for.
  [[nodiscard]] bool endsOfNote() const;
};

struct OpenOptions {
  /// Without it: the first process that a signal ended, or else the first.
  std::optional<std::uint32_t> pid;
  /// Gets the share of the index that is built, from any thread. Opening stops if it returns false.
  std::function<bool(double)> progress;
  /// Where the tables of stripped programs are.
  std::vector<std::filesystem::path> symbols;
  /// Opens only the end of a large dump that has no index yet, at once, as if a ring had dropped the rest. Its steps
  /// have other numbers. Any other dump gives no answer.
  bool onlyEnd = false;
};

/// Hears from a query before each chunk that it decodes, with the share that is done if that is known. If it returns
/// false, the query throws Cancelled, and the recording stays fit for use.
using Watcher = std::function<bool(std::optional<double> share)>;
struct Cancelled : std::exception {};

class Engine;

/// One process of a dump. Queries share its caches, so only one thread may ask at a time.
class Recording {
 public:
  [[nodiscard]] static Result<std::unique_ptr<Recording>> open(const std::filesystem::path& dump,
                                                               const OpenOptions& options = {});
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  ~Recording();

  [[nodiscard]] const Summary& summary() const { return summary_; }
  /// Ordered by path.
  [[nodiscard]] std::vector<const Source*> sources() const;
  /// Of those with hooks, each once and in order.
  [[nodiscard]] std::vector<std::string_view> functionNames() const;
  /// The shortest tail of its path that no other file has. It and placeOf() are queries.
  [[nodiscard]] std::string_view shortNameOf(const Source& source) const;
  /// FILE:LINE, with that short name.
  [[nodiscard]] std::string placeOf(const Location& location) const;
  [[nodiscard]] Moment end() const { return {summary_.steps}; }

  /// Of the moment's step; for the end, of the last.
  [[nodiscard]] Location locationOf(Moment moment) const;
  [[nodiscard]] std::uint32_t threadOf(Moment moment) const;
  /// Since the start. Between two stamps, time is spread evenly over the steps.
  [[nodiscard]] std::uint64_t timeNsOf(Moment moment) const;
  [[nodiscard]] Moment momentAtTime(std::uint64_t timeNs) const;

  void setWatcher(Watcher watcher) const;

  /// For the queries of this library.
  [[nodiscard]] Engine& engine() const { return *engine_; }

 private:
  explicit Recording(std::unique_ptr<Engine> engine);

  std::unique_ptr<Engine> engine_;
  Summary summary_;
  mutable std::map<const Source*, std::string_view> shortNames_;
};

/// As people write it: "12.5ms".
std::string formatTime(std::uint64_t timeNs);
/// The same, in three digits.
std::string formatDuration(std::uint64_t ns);

}  // namespace reel::replay
