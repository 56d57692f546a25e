#include "reel/recorder/record.h"

#include <poll.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <list>
#include <random>

#include "collector/process_collector.h"

namespace reel::recorder {
namespace {

constexpr int kStatusAfterSignal = 128;
static_assert(kLargestRing / sizeof(Chunk) <= kMostRingChunks);

SessionWord randomWord() {
  std::random_device random;
  SessionWord word;
  for (char& letter : word) letter = static_cast<char>('a' + random() % 26);
  return word;
}

std::vector<char*> pointersTo(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

/// Frames with hooks are larger, above all at -O0. What starts meanwhile gets room for as deep a recursion as it would
/// have had, in its threads too.
class LargerStack {
 public:
  LargerStack() {
    constexpr rlim_t kFactor = 16;
    constexpr rlim_t kLargest = rlim_t{1} << 30;
    rlimit addressSpace{};
    getrlimit(RLIMIT_STACK, &original_);
    getrlimit(RLIMIT_AS, &addressSpace);
    if (original_.rlim_cur >= kLargest || addressSpace.rlim_cur != RLIM_INFINITY) return;
    const rlimit larger{std::min({original_.rlim_cur * kFactor, kLargest, original_.rlim_max}), original_.rlim_max};
    setrlimit(RLIMIT_STACK, &larger);
  }
  LargerStack(const LargerStack&) = delete;
  LargerStack& operator=(const LargerStack&) = delete;
  ~LargerStack() { setrlimit(RLIMIT_STACK, &original_); }

 private:
  rlimit original_{};
};

/// One run of `reel record`: the program, and every process of its family that says hello.
class Session {
 public:
  Session(const RecordOptions& options, format::DumpWriter& dump)
      : options_(options), dump_(dump), tables_(dump, options) {}

  Result<int> run() {
    if (const auto started = listen().and_then([this] { return spawn(); }); !started) return failure(started);
    while (!status_ || !processes_.empty() || !callers_.empty() || acceptCaller()) {
      if (!handleEvents()) break;
    }
    for (const auto& process : processes_) finish(*process, std::nullopt);
    if (hasRecorded() && !hasBegun_) {
      options_.warn(fmt::format("{} {}, so the dump has only the end of the run",
                                tables_.hasStart() ? "there was no call of" : "no function with hooks is named",
                                options_.from));
    }
    const int status = status_.value_or(0);
    return WIFSIGNALED(status) ? kStatusAfterSignal + WTERMSIG(status) : WEXITSTATUS(status);
  }

  [[nodiscard]] bool hasRecorded() const { return !switches_.empty(); }

 private:
  Result<void> listen() {
    const SessionAddress address(name_);
    const int on = 1;
    listener_ = Descriptor(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if (!listener_ || setsockopt(listener_.get(), SOL_SOCKET, SO_PASSCRED, &on, sizeof on) != 0 ||
        bind(listener_.get(), address.get(), address.size) != 0 || ::listen(listener_.get(), SOMAXCONN) != 0) {
      return badInput("cannot make a socket: {}", lastError());
    }
    return {};
  }

  Result<void> spawn() {
    sigset_t handled;
    sigset_t original;
    sigemptyset(&handled);
    for (const int signal : {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGCHLD, SIGPIPE, SIGXFSZ})
      sigaddset(&handled, signal);
    pthread_sigmask(SIG_BLOCK, &handled, &original);
    static_cast<void>(signal(SIGCHLD, SIG_DFL));  // were it ignored, the exit status would be lost
    signals_ = Descriptor(signalfd(-1, &handled, SFD_CLOEXEC));

    const std::string variable = fmt::format("{}=", kSessionVariable);
    std::vector<std::string> environment{variable + std::string(name_.begin(), name_.end()) +
                                         std::string(secret_.begin(), secret_.end())};
    for (char** entry = environ; *entry != nullptr; ++entry) {
      if (!std::string_view(*entry).starts_with(variable)) environment.emplace_back(*entry);
    }
    std::vector<std::string> command = options_.command;
    const LargerStack largerStack;
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &original);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    errno = posix_spawnp(&child_, command.front().c_str(), nullptr, &attributes, pointersTo(command).data(),
                         pointersTo(environment).data());
    if (errno != 0) return badInput("cannot run {}: {}", command.front(), lastError());

    rlimit files{};  // one descriptor for each process that is being recorded
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    return {};
  }

  /// Returns false when the user wants no more.
  bool handleEvents() {
    std::vector<pollfd> watched{{signals_.get(), POLLIN}, {listener_.get(), POLLIN}};
    for (const Descriptor& caller : callers_) watched.push_back({caller.get(), POLLIN});
    for (const auto& process : processes_) watched.push_back({process->endDescriptor(), POLLIN});
    constexpr int kQuietMs = 1000;
    if (poll(watched.data(), watched.size(), status_ && !hasExplainedWait_ ? kQuietMs : -1) == 0 &&
        !processes_.empty()) {
      options_.warn(fmt::format("the program has ended, and process {} is still being recorded; Ctrl-C stops that",
                                processes_.front()->pid()));
      hasExplainedWait_ = true;
    }
    const auto isReady = [&](int descriptor) {
      return std::ranges::find(watched, descriptor, &pollfd::fd)->revents != 0;
    };
    processes_.remove_if([&](const auto& process) {
      if (!isReady(process->endDescriptor())) return false;
      if (process->pid() == child_) reap(0);
      finish(*process, process->pid() == child_ ? status_ : std::nullopt);
      return true;
    });
    callers_.remove_if([&](const Descriptor& caller) {
      if (!isReady(caller.get())) return false;
      answer(caller);
      return true;
    });
    if (isReady(listener_.get())) acceptCaller();
    return !isReady(signals_.get()) || handleSignal();
  }

  void finish(ProcessCollector& process, std::optional<int> waitStatus) {
    process.finish(waitStatus);
    hasBegun_ = hasBegun_ || process.hasBegun();
  }

  void reap(int flags) {
    int status = 0;
    if (!status_ && waitpid(child_, &status, flags) == child_) status_ = status;
  }

  bool handleSignal() {
    signalfd_siginfo info{};
    if (read(signals_.get(), &info, sizeof info) != sizeof info) return true;
    const int signal = static_cast<int>(info.ssi_signo);
    if (signal == SIGCHLD) reap(WNOHANG);
    if (signal == SIGCHLD || signal == SIGPIPE || signal == SIGXFSZ) return true;
    if (status_) return false;
    if (info.ssi_code != SI_KERNEL) kill(child_, signal);  // the terminal sends its own to the program too
    return true;
  }

  bool acceptCaller() {
    Descriptor caller(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!caller) return false;
    callers_.push_back(std::move(caller));
    return true;
  }

  void answer(const Descriptor& caller) {
    Hello hello;
    SocketMessage<ucred> greeting(&hello, sizeof hello);
    ucred sender{};
    if (recvmsg(caller.get(), &greeting.header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC) != sizeof hello ||
        !greeting.getControl(SCM_CREDENTIALS, sender) || hello.secret != secret_) {
      return;
    }
    processes_.remove_if([&](const auto& process) {  // the same process, before its exec
      if (process->pid() == sender.pid) finish(*process, std::nullopt);
      return process->pid() == sender.pid;
    });
    auto switches = std::make_shared<ProcessCollector::Switches>();
    if (hello.parent >= 0 && std::cmp_less(hello.parent, switches_.size())) {
      const std::scoped_lock lock(switches_[hello.parent]->mutex);
      switches->ids = switches_[hello.parent]->ids;
    }
    auto process =
        hello.encoding == format::kEncoding
            ? ProcessCollector::start({dump_, tables_, options_}, switches_.size(), sender.pid, hello, switches)
            : badInput("it was built with another version of Reel");
    if (!process) {
      options_.warn(fmt::format("cannot record process {}: {}", sender.pid, process.error().message));
      return;
    }
    const Descriptor memory = (*process)->takeMemoryDescriptor();
    Welcome welcome = (*process)->welcome();
    SocketMessage<int> reply(&welcome, sizeof welcome);
    reply.setControl(SCM_RIGHTS, memory.get());
    sendmsg(caller.get(), &reply.header, MSG_NOSIGNAL);
    switches_.push_back(std::move(switches));
    processes_.push_back(std::move(*process));
  }

  const RecordOptions& options_;
  format::DumpWriter& dump_;
  TableStore tables_;
  SessionWord name_ = randomWord();
  SessionWord secret_ = randomWord();
  Descriptor listener_;
  Descriptor signals_;
  pid_t child_ = 0;
  std::optional<int> status_;
  bool hasExplainedWait_ = false;
  bool hasBegun_ = options_.from.empty();
  std::list<Descriptor> callers_;
  std::list<std::unique_ptr<ProcessCollector>> processes_;
  std::vector<std::shared_ptr<ProcessCollector::Switches>> switches_;  // of every process so far
};

}  // namespace

Result<Outcome> record(const RecordOptions& options) {
  const auto dump = format::DumpWriter::create(options.dump, options.mostBytes);
  if (!dump) return failure(dump);
  Session session(options, **dump);
  const Result<int> status = session.run();
  if (!session.hasRecorded()) {
    if (status)
      options.warn(fmt::format("nothing was recorded: neither {} nor anything that it ran was built with reel-cc",
                               options.command.front()));
  } else if (const auto written = (*dump)->status(); !written) {
    options.warn(written.error().message + "; the dump has the run up to there");
  } else if (const auto limit = (*dump)->limitReached()) {
    options.warn(
        fmt::format("the dump reached its limit of {} MiB, and has only the newest part of the run; --max-size sets it",
                    *limit >> 20));
  }
  return status.map([&](int code) { return Outcome{code, session.hasRecorded()}; });
}

}  // namespace reel::recorder
