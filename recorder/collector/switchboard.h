// The collector's part in switching one process's hooks: the options, `reel ctl`, and the budget.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "collector/table_store.h"
#include "reel/recorder/control.h"
#include "reel/recorder/record.h"
#include "shared/shared_memory.h"

namespace reel::recorder {

class Switchboard {
 public:
  /// Never changed, so that a forked child can share its parent's.
  using Modules = std::shared_ptr<const std::vector<format::ModuleEntry>>;

  Switchboard(SharedMemory& memory, TableStore& tables, const RecordOptions& options, Modules inherited);

  /// Switches a new module's functions on, but those that the options name. `flags` are format::ModuleFlags.
  void add(const format::ModuleEntry& module, unsigned flags);
  [[nodiscard]] Modules modules() const;
  /// Of the functions that --from and --dump-on-slow name, those that it has.
  [[nodiscard]] std::set<std::string> namesFound() const;

  /// Returns how many functions match. An empty pattern is for all.
  [[nodiscard]] Result<std::uint32_t> hold(const std::string& pattern, bool isOff);
  /// Gives the budget its due for the time that has passed. `cores` is how many the process has been using.
  void payBudget(std::uint64_t elapsedNs, double cores);
  void addTo(Status& status) const;

 private:
  [[nodiscard]] double bytesPerSecond(double cores) const;
  [[nodiscard]] unsigned flagsByName(const FunctionName& function);
  void barUnchecked();

  SharedMemory& memory_;
  TableStore& tables_;
  const RecordOptions& options_;
  mutable std::mutex mutex_;
  Modules modules_;
  std::set<std::string> namesFound_;
  bool isAllHeldOff_ = false;
  bool hasWarned_ = false;
  std::uint64_t sinceDecayNs_ = 0;
};

/// `isWhole`: with the lists, which take a look at every function.
format::CoverageEntry coverageOf(const SharedMemory& memory, bool isWhole = true);

}  // namespace reel::recorder
