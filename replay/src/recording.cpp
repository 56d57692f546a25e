#include "reel/replay/recording.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <set>

#include "engine.h"

namespace reel::replay {
namespace {

Result<std::unique_ptr<Engine>> openEngine(const std::filesystem::path& path, const OpenOptions& options) {
  auto engine = std::make_unique<Engine>();
  auto dump = format::DumpReader::open(path);
  if (!dump) return failure(dump);
  engine->dump = std::move(*dump);
  const auto inFile = [&](Error error) {
    if (error.kind == Error::Kind::BadInput)
      error.message = fmt::format("cannot open {}: {}", path.string(), error.message);
    return std::unexpected(std::move(error));
  };
  if (const auto added = engine->dump->addSymbols(options.symbols); !added) return inFile(added.error());
  auto entries = entriesOfProcess(*engine->dump, options.pid);
  if (!entries) return inFile(entries.error());
  engine->entries = std::move(*entries);
  IndexFile file(path, engine->entries.chosen, engine->entries.chunks.size());
  if (options.onlyEnd && (file.exists() || !keepOnlyEnd(engine->entries))) return noAnswer("the whole opens as soon");
  auto program = Program::link(engine->entries);
  if (!program) return inFile(program.error());
  engine->program = std::move(*program);
  auto index = Index::build(*engine->dump, engine->entries, *engine->program,
                            options.onlyEnd ? IndexFile() : std::move(file), options.progress);
  if (!index) return inFile(index.error());
  engine->index = std::move(*index);
  engine->memory = std::make_unique<Memory>(engine->entries, *engine->program, *engine->index);
  engine->types = std::make_unique<Types>(*engine->program);
  return engine;
}

std::vector<ThreadSummary> threadsOf(const Engine& engine) {
  std::map<std::uint32_t, ThreadSummary> byNumber;
  for (const Segment& segment : engine.index->segments()) {
    if (segment.chunk != kNoChunk)
      byNumber.try_emplace(segment.thread, segment.thread).first->second.steps += segment.stepCount;
  }
  for (const format::ThreadNameEntry* name : engine.entries.threadNames) {
    if (const auto thread = byNumber.find(name->thread); thread != byNumber.end())
      thread->second = {name->thread, name->tid, name->name, thread->second.steps};
  }
  std::vector<ThreadSummary> threads;
  threads.reserve(byNumber.size());
  for (auto& [number, thread] : byNumber) threads.push_back(std::move(thread));
  return threads;
}

std::vector<FunctionWithoutHooks> functionsOff(const Engine& engine) {
  constexpr std::array kCauses{"--off names it", "the program or reel ctl switched it off",
                               "it was over the budget, and is sampled", "it has no checks for secrets"};
  std::map<std::tuple<const Source*, std::uint32_t, std::string_view>, FunctionWithoutHooks> byPlace;
  for (const auto& [id, cause] : engine.entries.coverage.off) {
    const Function* function = engine.program->functionWithId(id);
    if (function == nullptr || static_cast<std::size_t>(cause) >= kCauses.size()) continue;
    const Location location{function->module->sources[function->table->file], function->table->line,
                            function->table->name};
    byPlace.try_emplace({location.source, location.line, location.function}, location,
                        kCauses[static_cast<std::size_t>(cause)]);
  }
  std::vector<FunctionWithoutHooks> functions;
  functions.reserve(byPlace.size());
  for (auto& [place, function] : byPlace) functions.push_back(std::move(function));
  return functions;
}

std::uint64_t windowStartNs(const Engine& engine) {
  const auto& segments = engine.index->segments();
  const std::uint64_t dropped = engine.entries.lastDroppedStamp;
  const auto first = std::ranges::find_if(
      segments, [&](const Segment& segment) { return segment.chunk != kNoChunk && segment.from >= dropped; });
  return dropped == 0 ? engine.entries.start->startNs
                      : std::min((first != segments.end() ? *first : segments.back()).startNs, segments.back().startNs);
}

}  // namespace

Result<std::unique_ptr<Recording>> Recording::open(const std::filesystem::path& dump, const OpenOptions& options) {
  return openEngine(dump, options).transform([](std::unique_ptr<Engine> engine) {
    return std::unique_ptr<Recording>(new Recording(std::move(engine)));
  });
}

Recording::Recording(std::unique_ptr<Engine> engine) : engine_(std::move(engine)) {
  const ProcessEntries& entries = engine_->entries;
  const Timeline& timeline = engine_->index->timeline();
  summary_ = {.processes = entries.processes,
              .process = entries.chosen,
              .steps = timeline.stepCount(),
              .durationNs = timeline.segments().back().startNs - entries.start->startNs,
              .windowNs = timeline.segments().back().startNs - windowStartNs(*engine_),
              .startNs = entries.start->startNs,
              .startOfDayNs = entries.start->startOfDayNs,
              .dumpBytes = engine_->dump->size(),
              .chunks = entries.chunks.size(),
              .threads = threadsOf(*engine_),
              .gaps = timeline.gaps()};
  for (const StoredChunk& chunk : entries.chunks) summary_.recordBytes += chunk.entry->records.size;
  for (const format::Damage& damage : engine_->dump->damage())
    summary_.damage.push_back(fmt::format("at byte {}, {}", damage.offset, damage.cause));
  for (const ChunkSummary& chunk : engine_->index->summaries()) {
    if (!chunk.damage.empty()) summary_.damage.push_back(chunk.damage);
  }
  summary_.functions = engine_->program->functions().size();
  for (const Module& module : engine_->program->modules()) {
    for (const format::Unrewritten& left : module.table->unrewritten)
      summary_.unrewritten.push_back({{module.sources[left.file], left.line, left.name}, left.reason});
  }
  summary_.switchedOff = functionsOff(*engine_);
  summary_.samples = entries.samples;
  for (const format::SnapshotEntry* part : entries.snapshot) summary_.snapshotBytes += part->bytes.size;
}

Recording::~Recording() = default;

void Recording::setWatcher(Watcher watcher) const { engine_->index->watcher = std::move(watcher); }

std::vector<const Source*> Recording::sources() const {
  std::vector<const Source*> sources;
  for (const auto& [key, source] : engine_->program->sources()) sources.push_back(&source);
  return sources;
}

std::vector<std::string_view> Recording::functionNames() const {
  std::set<std::string_view> names;
  for (const Function& function : engine_->program->functions()) names.insert(function.table->name);
  return {names.begin(), names.end()};
}

std::string_view Recording::shortNameOf(const Source& source) const {
  const auto [known, isNew] = shortNames_.try_emplace(&source, source.path);
  if (!isNew) return known->second;
  const std::vector<const Source*> all = sources();
  for (std::size_t slash = source.path.size();
       slash != 0 && (slash = source.path.rfind('/', slash - 1)) != std::string_view::npos;) {
    const auto isRival = [&](const Source* other) {
      return other->path != source.path && other->path.ends_with(source.path.substr(slash));
    };
    if (std::ranges::none_of(all, isRival)) return known->second = source.path.substr(slash + 1);
  }
  return source.path;
}

std::string Recording::placeOf(const Location& location) const {
  return location.source == nullptr ? "?" : fmt::format("{}:{}", shortNameOf(*location.source), location.line);
}

Location Recording::locationOf(Moment moment) const {
  if (summary_.steps == 0) return {};
  return engine_->program->locationOf(engine_->index->stepAt({std::min(moment.step, summary_.steps - 1)}).site);
}

std::uint32_t Recording::threadOf(Moment moment) const {
  const auto& ending = summary_.processes[summary_.process].end;
  if (moment >= end() && ending && ending->thread != 0) return ending->thread;
  if (summary_.steps == 0) return 0;
  return engine_->index->segments()[engine_->index->timeline().segmentOfStep(std::min(moment.step, summary_.steps - 1))]
      .thread;
}

std::uint64_t Recording::timeNsOf(Moment moment) const {
  const Segment& segment = engine_->index->segments()[engine_->index->timeline().segmentOfStep(moment.step)];
  const std::uint64_t time = segment.timeNsAt(moment.step - segment.step);
  return time - std::min(time, engine_->entries.start->startNs);
}

Moment Recording::momentAtTime(std::uint64_t timeNs) const {
  std::uint64_t low = 0;
  for (std::uint64_t high = summary_.steps; low < high;) {
    const std::uint64_t middle = low + (high - low + 1) / 2;
    timeNsOf({middle}) <= timeNs ? low = middle : high = middle - 1;
  }
  return {low};
}

std::string_view Location::text() const {
  std::string_view rest = source != nullptr ? source->text : "";
  for (std::uint32_t number = 1; number < line && !rest.empty(); ++number)
    rest.remove_prefix(std::min(rest.find('\n'), rest.size() - 1) + 1);
  rest = rest.substr(0, rest.find('\n'));
  rest.remove_prefix(std::min(rest.find_first_not_of(" \t\xEF\xBB\xBF"), rest.size()));
  return rest.substr(0, rest.find_last_not_of(" \t\r") + 1);
}

std::uint32_t Summary::signal() const {
  const auto& end = processes[process].end;
  return end ? end->signal : 0;
}

bool Summary::endsOfNote() const { return processes[process].end && processes[process].end->isOfNote(); }

std::string Summary::ending() const {
  const auto& end = processes[process].end;
  if (!end) return "unknown: the dump was cut short";
  if (!end->trigger.empty()) {
    const std::string quoted = fmt::format("{:?}", end->trigger);
    return "a dump while it ran on, for " + quoted.substr(1, quoted.size() - 2);
  }
  if (end->wasKilled) return "a signal that only its parent knows, such as SIGKILL";
  if (end->cutStamp != 0) return "the end of the recording, while it ran on";
  if (end->signal == 0) return end->exitCode >= 0 ? fmt::format("exit status {}", end->exitCode) : "exit or exec";
  const char* name = sigabbrev_np(static_cast<int>(end->signal));
  std::string text = name != nullptr ? fmt::format("SIG{} ({})", name, sigdescr_np(static_cast<int>(end->signal)))
                                     : fmt::format("signal {}", end->signal);
  return end->address ? fmt::format("{} at address {:#x}", text, *end->address) : text;
}

std::string formatDuration(std::uint64_t ns) {
  const auto time = static_cast<double>(ns);
  return ns < 1000          ? fmt::format("{}ns", ns)
         : ns < 999'500     ? fmt::format("{:.3g}us", time / 1e3)
         : ns < 999'500'000 ? fmt::format("{:.3g}ms", time / 1e6)
                            : fmt::format("{:.2f}s", time / 1e9);
}

std::string formatTime(std::uint64_t timeNs) {
  const auto time = static_cast<double>(timeNs);
  if (timeNs < 1'000'000) return fmt::format("{:.3f}us", time / 1e3);
  return timeNs < 1'000'000'000 ? fmt::format("{:.6f}ms", time / 1e6) : fmt::format("{:.9f}s", time / 1e9);
}

}  // namespace reel::replay
