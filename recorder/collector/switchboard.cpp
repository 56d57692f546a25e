#include "collector/switchboard.h"

#include "shared/switches.h"

namespace reel::recorder {
namespace {

/// What a byte of records costs at most, where caches are cold and each entry asks the runtime.
constexpr double kNsPerByte = 2;
/// The rest of a budget is for the hooks that are off.
constexpr double kShareForRecords = 0.5;
/// Chunks are not filled to their ends, and credit is spent in bursts.
constexpr double kRingInUse = 0.8;
constexpr double kCreditSeconds = 0.5;
constexpr double kDebtSeconds = 2;
/// A function's count of calls halves each second, so this is for those with under 16 to 32 calls a second.
constexpr std::uint32_t kRareCalls = 32;
constexpr std::uint32_t kFewestRareCalls = 2;

}  // namespace

Switchboard::Switchboard(SharedMemory& memory, TableStore& tables, const RecordOptions& options, Modules inherited)
    : memory_(memory),
      tables_(tables),
      options_(options),
      modules_(inherited ? std::move(inherited) : std::make_shared<Modules::element_type>()) {
  memory.historyNs = options.history.count();
  if (options.budget == 0 && memory.historyNs == 0) return;
  memory.callQuota = kRareCalls;
  memory.credit = static_cast<std::int64_t>(kCreditSeconds * bytesPerSecond(1));
}

double Switchboard::bytesPerSecond(double cores) const {
  const double byCpu = options_.budget * kShareForRecords * std::max(cores, 1.0) * kSecondNs / kNsPerByte;
  const double byRing =
      kRingInUse * static_cast<double>(options_.ringBytes) / std::chrono::duration<double>(options_.history).count();
  return options_.budget == 0 ? byRing : std::min(byCpu, byRing);
}

unsigned Switchboard::flagsByName(const FunctionName& function) {
  if (std::ranges::any_of(options_.off, [&](const std::string& pattern) { return function.matches(pattern); }))
    return kIsLeftOff;
  unsigned flags = 0;
  const auto isNamed = [&](const std::string& name) {
    return !name.empty() && function.isNamed(name) && (namesFound_.insert(name), true);
  };
  if (isNamed(options_.from)) flags |= kStarts;
  const auto slow = std::ranges::find_if(options_.slowCalls, isNamed, &SlowCall::function);
  if (slow != options_.slowCalls.end()) flags |= kIsWatched | (slow - options_.slowCalls.begin()) << kWatchShift;
  return flags;
}

void Switchboard::add(const format::ModuleEntry& module, unsigned flags) {
  const std::scoped_lock lock(mutex_);
  auto longer = std::make_shared<std::vector<format::ModuleEntry>>(*modules_);
  longer->push_back(module);
  modules_ = std::move(longer);
  const bool isC = (flags & format::kIsCxx) == 0;
  const bool needsNames = !options_.off.empty() || !options_.from.empty() || !options_.slowCalls.empty();
  const auto names = needsNames ? tables_.functionsOf(module.hash) : std::span<const FunctionName>();
  if (isC && memory_.callQuota != 0) memory_.isCOff = 1;
  for (std::uint32_t i = 0; i < module.functionCount; ++i) {
    const std::uint32_t id = module.firstFunction + i;
    const unsigned named = i < names.size() ? flagsByName(names[i]) : 0;
    memory_.functions[id].flags |= kIsKnown | (isC ? kIsC : 0) |
                                   (isC && (flags & format::kChecksSecrets) == 0 ? kIsUnchecked : 0) |
                                   (named & ~kIsLeftOff);
    switchOn(memory_, id);
    if ((named & kIsLeftOff) != 0) switchOff(memory_, id, kIsLeftOff | kWasLeftOff);
    if (isAllHeldOff_) recorder::hold(memory_, id, true);
  }
  if (memory_.layout.secretMap != 0) barUnchecked();
}

void Switchboard::barUnchecked() {
  for (std::uint32_t id = 0; id < functionCountOf(memory_); ++id) {
    if ((memory_.functions[id].flags & (kIsUnchecked | kIsBarred)) != kIsUnchecked) continue;
    memory_.functions[id].flags &= ~kIsPinned;
    switchOff(memory_, id, kIsBarred);
    if (!std::exchange(hasWarned_, true)) {
      options_.warn(
          "the program has secrets, so its files of C that were built without checks for them are not recorded; "
          "to give them checks, add a [secrets] table to reel.toml, be it empty");
    }
  }
}

Switchboard::Modules Switchboard::modules() const {
  const std::scoped_lock lock(mutex_);
  return modules_;
}

std::set<std::string> Switchboard::namesFound() const {
  const std::scoped_lock lock(mutex_);
  return namesFound_;
}

Result<std::uint32_t> Switchboard::hold(const std::string& pattern, bool isOff) {
  const std::scoped_lock lock(mutex_);
  std::uint32_t matched = 0;
  bool lacksNames = false;
  if (pattern.empty()) isAllHeldOff_ = isOff;
  for (const format::ModuleEntry& module : *modules_) {
    const auto names = pattern.empty() ? std::span<const FunctionName>() : tables_.functionsOf(module.hash);
    lacksNames = lacksNames || names.size() != module.functionCount;
    for (std::uint32_t i = 0; i < module.functionCount; ++i) {
      if (!pattern.empty() && (i >= names.size() || !names[i].matches(pattern))) continue;
      recorder::hold(memory_, module.firstFunction + i, isOff);
      ++matched;
    }
  }
  if (matched != 0) return matched;
  return noAnswer("no function with hooks matches {:?}{}", pattern,
                  lacksNames ? "; a stripped program's names need --symbols among its options" : "");
}

// While there is credit all is recorded, so samples are whole stretches of the run. Once it is spent, the runtime
// switches off each function that is not rare.
void Switchboard::payBudget(std::uint64_t elapsedNs, double cores) {
  if (memory_.callQuota == 0) return;
  const std::scoped_lock lock(mutex_);
  const double rate = bytesPerSecond(cores);
  const auto before = static_cast<double>(memory_.credit);
  const double after = std::clamp(before + rate * static_cast<double>(elapsedNs) / kSecondNs, -kDebtSeconds * rate,
                                  kCreditSeconds * rate);
  memory_.credit += static_cast<std::int64_t>(after - before);
  const bool decays = (sinceDecayNs_ += elapsedNs) >= kSecondNs;
  if (decays) {
    sinceDecayNs_ = 0;
    // Where the rare ones alone cost too much, fewer count as rare.
    const std::uint32_t quota = memory_.callQuota;
    memory_.callQuota = std::clamp(after < -rate ? quota / 2 : quota * 2, kFewestRareCalls, kRareCalls);
  }
  for (std::uint32_t id = 0; id < functionCountOf(memory_); ++id) {
    FunctionState& function = memory_.functions[id];
    if (decays && function.calls != 0) function.calls = std::min<unsigned>(function.calls / 2, 4 * kRareCalls);
    const unsigned flags = function.flags & (kWasOverBudget | kIsHeldOff | kIsLeftOff);
    if (after <= 0 || flags != kWasOverBudget || memory_.functionIds[id] != 0) continue;
    ++memory_.switchings;
    switchOn(memory_, id);
  }
}

void Switchboard::addTo(Status& status) const {
  for (std::uint32_t id = 0; id < functionCountOf(memory_); ++id) {
    const unsigned flags = memory_.functions[id].flags;
    status.functions += (flags & kIsKnown) != 0 ? 1 : 0;
    status.switchedOff += (flags & (kIsHeldOff | kIsLeftOff | kIsBarred)) != 0 ? 1 : 0;
    status.overBudget += (flags & kWasOverBudget) != 0 ? 1 : 0;
  }
}

format::CoverageEntry coverageOf(const SharedMemory& memory, bool isWhole) {
  using Cause = format::CoverageEntry::Off::Cause;
  format::CoverageEntry coverage{memory.darkSince, memory.darkSince != 0 && memory.hasThreads != 0,
                                 memory.switchings != 0};
  if (!isWhole) return coverage;
  for (std::uint32_t id = 0; id < functionCountOf(memory); ++id) {
    for (const auto& [flag, cause] : {std::pair{kIsBarred, Cause::Secrets},
                                      {kWasLeftOff, Cause::Option},
                                      {kWasHeldOff, Cause::Control},
                                      {kWasOverBudget, Cause::Budget}}) {
      if ((memory.functions[id].flags & flag) != 0) coverage.off.push_back({id, cause});
    }
  }
  for (const Extent& shared : memory.layout.shared.all())
    coverage.shared.push_back({shared.begin, shared.end - shared.begin});
  return coverage;
}

}  // namespace reel::recorder
