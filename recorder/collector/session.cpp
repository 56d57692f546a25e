// One collector's life: a program, and every process of its family that says hello.
#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <future>
#include <list>

#include "collector/launch.h"
#include "collector/process_collector.h"
#include "collector/recover.h"
#include "collector/sensors.h"

namespace reel::recorder {

namespace fs = std::filesystem;

namespace {

constexpr int kStatusAfterSignal = 128;
constexpr int kQuietMs = 1000;
static_assert(kLargestRing / sizeof(Chunk) <= kMostRingChunks);

class Session {
 public:
  Session(const RecordOptions& options, Journal& journal, Destinations& destinations, const RingFolder* rings)
      : options_(options), tables_(journal), shared_{journal, tables_, destinations, rings, options} {}

  Result<int> run(bool launches) {
    if (const auto started = launches ? startProgram() : adoptProgram(); !started) return failure(started);
    rlimit files{};  // a few descriptors for each process that is being recorded
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    ownControl_ = listenForControl(getpid());
    if (!options_.folder.empty())
      jobs_.push_back(std::async(std::launch::async, [this] { recoverInto(*shared_.destinations.folder, options_); }));

    while (isChildRunning() || !members_.empty() || !callers_.empty() || acceptCaller()) {
      if (!handleEvents()) break;
    }
    while (!members_.empty()) finish(members_.begin(), {.isRunning = true});
    jobs_.clear();
    if (hasRecorded()) explainNames();
    const int status = status_.value_or(0);
    return WIFSIGNALED(status) ? kStatusAfterSignal + WTERMSIG(status) : WEXITSTATUS(status);
  }

  [[nodiscard]] bool hasRecorded() const { return !lineages_.empty(); }

 private:
  struct Member {
    std::shared_ptr<ProcessCollector> process;
    Descriptor control;
  };
  struct Lineage {
    std::int32_t parent = -1;
    std::weak_ptr<ProcessCollector> process;
    Switchboard::Modules modules;  // once it has ended
  };

  /// Returns the mask that we had.
  sigset_t takeSignals() {
    sigset_t handled;
    sigset_t original;
    sigemptyset(&handled);
    for (const int signal : {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGCHLD, SIGPIPE, SIGXFSZ})
      sigaddset(&handled, signal);
    pthread_sigmask(SIG_BLOCK, &handled, &original);
    static_cast<void>(signal(SIGCHLD, SIG_DFL));  // were it ignored, the exit status would be lost
    signals_ = Descriptor(signalfd(-1, &handled, SFD_CLOEXEC));
    return original;
  }

  Result<void> startProgram() {
    const SessionWord name = randomWord();
    listener_ = Descriptor(listenAt(SessionAddress(name)));
    if (!listener_) return badInput("cannot make a socket: {}", lastError());
    const std::string session = std::string(name.begin(), name.end()).append(secret_.begin(), secret_.end());
    return launch(options_.command, session, takeSignals()).transform([this](pid_t child) { child_ = child; });
  }

  Result<void> adoptProgram() {
    const char* session = std::getenv(kSessionVariable);
    listener_ = Descriptor(kInheritedSocket);
    pollfd first{listener_.get(), POLLIN};
    constexpr int kPatienceMs = 10'000;
    if (session == nullptr || std::strlen(session) != 2 * kSessionWordBytes || poll(&first, 1, kPatienceMs) != 1 ||
        !acceptCaller())
      return badInput("only a program with {} in its environment runs `reel collect`", kRecordVariable);
    std::copy_n(session + kSessionWordBytes, kSessionWordBytes, secret_.begin());
    takeSignals();
    return {};
  }

  [[nodiscard]] bool isChildRunning() const { return child_ != 0 && !status_; }

  /// Returns false when the user wants no more.
  bool handleEvents() {
    std::vector<pollfd> watched{{signals_.get(), POLLIN}, {listener_.get(), POLLIN}, {ownControl_.get(), POLLIN}};
    for (const Descriptor& caller : callers_) watched.push_back({caller.get(), POLLIN});
    for (const Member& member : members_)
      watched.insert(watched.end(), {{member.process->endDescriptor(), POLLIN}, {member.control.get(), POLLIN}});
    if (poll(watched.data(), watched.size(), kQuietMs) == 0 && status_ && !members_.empty() &&
        !std::exchange(hasExplainedWait_, true)) {
      options_.warn(fmt::format("the program has ended, and process {} is still being recorded; Ctrl-C stops that",
                                members_.front().process->pid()));
    }
    const auto isReady = [&](int descriptor) {
      return std::ranges::find(watched, descriptor, &pollfd::fd)->revents != 0;
    };
    // First, since the signal that stops a service reaches its processes at the same time.
    if (isReady(signals_.get()) && !handleSignal()) return false;
    if (isReady(ownControl_.get())) obey(ownControl_, members_.empty() ? nullptr : members_.front().process);
    for (auto next = members_.begin(); next != members_.end();) {
      const auto member = next++;
      const pid_t pid = member->process->pid();
      if (isReady(member->control.get())) obey(member->control, member->process);
      if (!isReady(member->process->endDescriptor())) continue;
      if (pid == child_) reap(0);
      finish(member,
             {pid == child_ ? status_ : waitStatusOf(pid), false, isStopping_, pid == child_ ? usage_ : rusage()});
    }
    callers_.remove_if([&](const Descriptor& caller) { return isReady(caller.get()) && (answer(caller), true); });
    if (isReady(listener_.get())) acceptCaller();
    jobs_.remove_if([](const std::future<void>& job) {
      return job.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    });
    if (shared_.rings != nullptr && shared_.journal.hasGrown()) pruneJournal();
    return true;
  }

  /// A dump takes its time, and meanwhile a child must be able to join.
  void finish(std::list<Member>::iterator member, ProcessCollector::Ending ending) {
    std::shared_ptr<ProcessCollector> process = std::move(member->process);
    members_.erase(member);
    lineages_[process->index()].modules = process->switchboard().modules();
    namesFound_.merge(process->switchboard().namesFound());
    hasBegun_ = hasBegun_ || process->hasBegun();
    jobs_.push_back(std::async(std::launch::async, [process = std::move(process), ending]() mutable {
      std::exchange(process, {})->finish(ending);
    }));
  }

  void obey(const Descriptor& listener, std::shared_ptr<ProcessCollector> process) {
    Descriptor caller = acceptController(listener);
    if (!caller) return;
    jobs_.push_back(
        std::async(std::launch::async, [process = std::move(process), caller = std::move(caller)]() mutable {
          const auto own = std::move(process);
          if (const auto request = receiveRequest(caller))
            sendAnswer(caller, own ? own->obey(*request) : noAnswer("no process with hooks is running under it"));
        }));
  }

  void reap(int flags) {
    int status = 0;
    if (isChildRunning() && wait4(child_, &status, flags, &usage_) == child_) status_ = status;
  }

  bool handleSignal() {
    signalfd_siginfo info{};
    if (read(signals_.get(), &info, sizeof info) != sizeof info) return true;
    const int signal = static_cast<int>(info.ssi_signo);
    if (signal == SIGCHLD) reap(WNOHANG);
    if (signal == SIGCHLD || signal == SIGPIPE || signal == SIGXFSZ) return true;
    isStopping_ = isStopping_ || signal == SIGTERM || signal == SIGINT;
    if (status_) return false;
    if (child_ != 0 && info.ssi_code != SI_KERNEL)
      kill(child_, signal);  // the terminal sends its own to the program too
    return true;
  }

  bool acceptCaller() {
    Descriptor caller(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!caller) return false;
    callers_.push_back(std::move(caller));
    return true;
  }

  void answer(const Descriptor& socket) {
    ProcessCollector::Caller caller;
    caller.index = lineages_.size();
    SocketMessage greeting(&caller.hello, sizeof caller.hello);
    const bool isWhole =
        recvmsg(socket.get(), &greeting.header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC) == sizeof caller.hello;
    if (int file = -1; greeting.getControl(SCM_RIGHTS, file)) caller.memoryFile = Descriptor(file);
    ucred sender{};
    if (!isWhole || !greeting.getControl(SCM_CREDENTIALS, sender) || caller.hello.secret != secret_) return;
    caller.pid = sender.pid;
    const auto same =
        std::ranges::find(members_, sender.pid, [](const Member& member) { return member.process->pid(); });
    if (same != members_.end()) finish(same, {.isExpected = true});  // before its exec

    const std::int32_t parent = std::cmp_less(caller.hello.parent, lineages_.size()) ? caller.hello.parent : -1;
    if (parent >= 0) {
      const auto living = lineages_[parent].process.lock();
      if (living) living->takeNotes();
      caller.modules = living ? living->switchboard().modules() : lineages_[parent].modules;
    }
    auto process = caller.hello.encoding == format::kEncoding ? ProcessCollector::start(shared_, std::move(caller))
                                                              : badInput("it was built with another version of Reel");
    if (!process)
      return options_.warn(fmt::format("cannot record process {}: {}", sender.pid, process.error().message));
    const Member& member = members_.emplace_back(std::move(*process), listenForControl(sender.pid));
    lineages_.push_back({parent, member.process});
    const Descriptor memory = member.process->takeMemoryDescriptor();
    Welcome welcome = member.process->welcome();
    SocketMessage reply(&welcome, sizeof welcome);
    reply.setDescriptor(memory.get());
    sendmsg(socket.get(), &reply.header, MSG_NOSIGNAL);
  }

  /// Only the processes that still have a ring matter, with their ancestors, and the threads that are in those rings.
  void pruneJournal() {
    constexpr std::uint32_t kNewThreads = 1024;  // one may have posted its notes, and have no chunk yet
    std::map<std::uint32_t, std::set<std::uint32_t>> threads;
    std::map<std::uint32_t, std::uint32_t> newest;
    for (std::uint32_t index = 0; index < lineages_.size(); ++index) {
      const auto process = lineages_[index].process.lock();
      if (!process) continue;
      const std::set<std::uint32_t> own = process->threadsInRing();
      newest[index] = own.empty() ? 0 : *own.rbegin();
      for (auto next = static_cast<std::int32_t>(index); next >= 0; next = lineages_[next].parent)
        threads[next].insert(own.begin(), own.end());
    }
    shared_.journal.prune([&](std::uint32_t process, std::uint32_t thread) {
      return threads.contains(process) && (thread == 0 || threads[process].contains(thread) ||
                                           (newest.contains(process) && thread + kNewThreads > newest[process]));
    });
  }

  void explainNames() const {
    if (!options_.from.empty() && !hasBegun_) {
      options_.warn(
          fmt::format("{} {}, so the dump has only the end of the run",
                      namesFound_.contains(options_.from) ? "there was no call of" : "no function with hooks is named",
                      options_.from));
    }
    for (const SlowCall& slow : options_.slowCalls) {
      if (!namesFound_.contains(slow.function))
        options_.warn(fmt::format("no function with hooks is named {}, so none was timed", slow.function));
    }
  }

  const RecordOptions& options_;
  TableStore tables_;
  ProcessCollector::Shared shared_;
  SessionWord secret_ = randomWord();
  Descriptor listener_;
  Descriptor signals_;
  Descriptor ownControl_;
  pid_t child_ = 0;
  std::optional<int> status_;
  rusage usage_{};
  bool isStopping_ = false;
  bool hasExplainedWait_ = false;
  bool hasBegun_ = false;
  std::set<std::string> namesFound_;
  std::list<Descriptor> callers_;
  std::list<Member> members_;
  std::vector<Lineage> lineages_;  // of every process so far
  std::list<std::future<void>> jobs_;
};

void explainDump(const format::DumpWriter& dump, const RecordOptions& options) {
  if (const auto written = dump.status(); !written) {
    options.warn(written.error().message + "; the dump has the run up to there");
  } else if (const auto limit = dump.limitReached()) {
    options.warn(
        fmt::format("the dump reached its limit of {} MiB, and has only the newest part of the run; --max-size sets it",
                    *limit >> 20));
  }
}

Result<Outcome> runSession(const RecordOptions& options, bool launches) {
  const bool hasRing = options.ringBytes != 0;
  const auto dump =
      options.dump.empty() ? std::unique_ptr<Journal>() : Journal::create(options.dump, options.mostBytes);
  if (!dump) return failure(dump);
  Destinations destinations{.dump = *dump && hasRing ? &(*dump)->writer() : nullptr};
  std::optional<RingFolder> rings;
  Result<std::unique_ptr<Journal>> ownJournal;
  if (hasRing) {
    std::error_code ignored;
    const fs::path folder = options.folder.empty() ? "" : fs::absolute(options.folder, ignored).lexically_normal();
    destinations.folder = folder.empty() ? std::make_unique<DumpFolder>(
                                               fs::absolute(options.dump, ignored).parent_path(), options.mostBytes, 0)
                                         : std::make_unique<DumpFolder>(folder, options.mostBytes, options.mostDumps);
    if (const auto prepared = folder.empty() ? Result<void>() : destinations.folder->prepare(); !prepared)
      options.warn(prepared.error().message + "; until that changes, each dump is lost");
    ownJournal = RingFolder::create(folder).and_then(
        [&](RingFolder made) { return Journal::create(rings.emplace(std::move(made)).journal()); });
    if (!ownJournal && rings) rings->remove();
    if (!ownJournal) return failure(ownJournal);
  }

  Session session(options, hasRing ? **ownJournal : **dump, destinations, rings ? &*rings : nullptr);
  const Result<int> status = session.run(launches);
  if (rings) rings->remove();
  if (session.hasRecorded() && *dump) explainDump((*dump)->writer(), options);
  if (!session.hasRecorded() && status && launches)
    options.warn(fmt::format("nothing was recorded: neither {} nor anything that it ran was built with reel-cc",
                             options.command.front()));
  return status.transform([&](int code) { return Outcome{code, session.hasRecorded() && *dump}; });
}

}  // namespace

Result<Outcome> record(const RecordOptions& options) { return runSession(options, true); }
Result<Outcome> collect(const RecordOptions& options) { return runSession(options, false); }

}  // namespace reel::recorder
