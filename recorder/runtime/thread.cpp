#include "runtime/thread.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "runtime/connection.h"
#include "runtime/secrets.h"
#include "runtime/switching.h"

namespace reel::runtime {
namespace {

/// It is always full, so a thread's first hook calls the runtime.
constinit unsigned char nowhere;
constinit recorder::StreamSlot unattached{{&nowhere}};

constexpr std::size_t kMostLevels = 16;
constexpr std::size_t kSignalStackBytes = std::size_t{256} * 1024;
constexpr std::size_t kUsualStackBytes = std::size_t{8} << 20;
constexpr std::size_t kShallowStackBytes = std::size_t{64} * 1024;

struct Level {
  Writer* writer = nullptr;
  const void* frame = nullptr;  // of the handler's entry
  __reel_stream* interrupted = nullptr;
  std::uint32_t interruptsBefore = 0;
  signed char wasLive = 0;
};

struct Thread {
  std::uint32_t number = 0;
  std::uint32_t level = 0;
  void* signalStack = nullptr;
  int forkSocket = -1;
  std::int32_t forkParent = -1;
  std::uint64_t forkStamp = 0;
  std::uint64_t forkMask = 0;
  bool hadBegunAtFork = false;
  Writer* sink = nullptr;
  __reel_stream* muted = nullptr;  // that the sink stands in for
  std::array<Level, kMostLevels> levels{};
};

[[gnu::tls_model("initial-exec")]] constinit thread_local Thread self;
constinit std::atomic<std::uint32_t> threadNumbers;
constinit std::size_t stackBytes = kUsualStackBytes;
pthread_key_t exitKey;

/// Handlers that nest deeper than we have levels share the last, and may damage its chunk.
Level& levelNumber(std::uint32_t level) { return self.levels[std::min<std::size_t>(level, kMostLevels - 1)]; }

/// Without a stack of its own, the handler that notes a crash could not run after a stack overflow.
void provideSignalStack() {
  stack_t present{};
  if (sigaltstack(nullptr, &present) != 0 || present.ss_flags != SS_DISABLE) return;
  void* pages =
      mmap(nullptr, kSignalStackBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED) return;
  const stack_t own{.ss_sp = self.signalStack = pages, .ss_size = kSignalStackBytes};
  sigaltstack(&own, nullptr);
}

void removeSignalStack() {
  stack_t present{};
  if (self.signalStack == nullptr || sigaltstack(nullptr, &present) != 0) return;
  const stack_t none{.ss_flags = SS_DISABLE};
  if (present.ss_sp == self.signalStack && sigaltstack(&none, nullptr) != 0) return;
  munmap(std::exchange(self.signalStack, nullptr), kSignalStackBytes);
}

void adoptThread() {
  self.number = ++threadNumbers;
  // glibc keeps a thread's descriptor just above its stack.
  ownStack.top = gettid() == getpid() ? reinterpret_cast<std::uintptr_t>(__libc_stack_end) : pthread_self();
  ownStack.bytes = stackBytes;
  const auto tell = [](format::LibraryAddress what, std::uintptr_t address) {
    post({.kind = recorder::Note::Kind::Address,
          .index = static_cast<std::uint32_t>(what),
          .thread = self.number,
          .value = address});
  };
  tell(format::LibraryAddress::Errno, reinterpret_cast<std::uintptr_t>(&errno));
  tell(format::LibraryAddress::StackTop, ownStack.top);
  tell(format::LibraryAddress::StackBottom, ownStack.top - stackBytes);
  postThreadName();
}

void onThreadExit(void* /*unused*/) {
  const Uninterrupted guard;
  postThreadName();
  __reel_current = &unattached.stream;
  self.level = 0;
  for (Level& level : self.levels) {
    if (level.writer != nullptr) std::exchange(level.writer, nullptr)->retire();
  }
  if (self.sink != nullptr) std::exchange(self.sink, nullptr)->retire();
  self.muted = nullptr;
  sweepStack(reinterpret_cast<void*>(ownStack.top));
  removeSignalStack();
}

void addSecretCall() {
  __reel_order();
  currentWriter().add(format::UnrecordedRecord{.reach = format::Reach::Anything});
}

}  // namespace

constinit thread_local OwnStack ownStack;

void beforeFork() {
  const KeepErrno guard;
  self.forkMask =
      blockSignals();  // a handler that ran after the stamp would be in the child's memory, and not in its past
  self.forkSocket = isCollecting() ? dial() : -1;
  self.forkParent = connection.memory->process;
  self.hadBegunAtFork = connection.memory->hasBegun != 0;
  self.forkStamp = __reel_current == &unattached.stream ? nextStamp() : currentWriter().stamp();
  for (const Level& level : self.levels) {
    if (level.writer != nullptr) level.writer->saveForFork();
  }
}

void afterForkInParent() {
  const KeepErrno guard;
  if (self.forkSocket >= 0) syscall(SYS_close, self.forkSocket);
  restoreSignals(self.forkMask);
}

void afterForkInChild() {
  const KeepErrno guard;
  rejoinInChild(self.forkSocket, self.forkParent, self.forkStamp, self.hadBegunAtFork);
  Writer::forgetAllInChild();
  restoreScopesInChild();
  for (const Level& level : self.levels) {
    if (level.writer != nullptr) level.writer->restoreInChild(level.writer->level() < self.level);
  }
  if (self.number != 0) postThreadName();
  restoreSignals(self.forkMask);
}

void prepareThreads() {
  rlimit limit{};
  if (getrlimit(RLIMIT_STACK, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) stackBytes = limit.rlim_cur;
  pthread_key_create(&exitKey, onThreadExit);
  pthread_atfork(beforeFork, afterForkInParent, afterForkInChild);
}

std::uint32_t threadNumber() { return self.number; }

Writer& attachWriter() {
  const int error = errno;
  const Uninterrupted guard;
  if (self.number == 0) adoptThread();
  Level& level = levelNumber(self.level);
  if (level.writer == nullptr) {
    level.writer = &Writer::create(self.number, self.level);
    level.writer->stream()->deep = reinterpret_cast<const char*>(ownStack.top - kShallowStackBytes);
    pthread_setspecific(exitKey, &self);
    level.writer->addErrno(error);
    if (self.level == 0) provideSignalStack();
  } else {
    level.writer->stamp();
  }
  __reel_current = level.writer->stream();
  return *level.writer;
}

Writer& writerWithRoom() {
  Writer& writer = currentWriter();
  writer.makeRoom();
  return writer;
}

void postThreadName() {
  recorder::Note note{.kind = recorder::Note::Kind::ThreadName,
                      .index = static_cast<std::uint32_t>(gettid()),
                      .thread = self.number,
                      .value = pthread_self()};
  prctl(PR_GET_NAME, note.bytes.data());
  post(note);
}

void postThreadName(unsigned long thread, const char* name) {
  recorder::Note note{.kind = recorder::Note::Kind::ThreadName, .value = thread};
  std::strncpy(note.bytes.data(), name, note.bytes.size() - 1);
  post(note);
}

bool muteThread() {
  if (self.muted != nullptr) return false;
  addSecretCall();
  const Uninterrupted guard;
  if (self.sink == nullptr) self.sink = &Writer::createSink(self.number, self.level);
  self.sink->calls.reset();
  self.sink->stream()->top = nullptr;
  self.muted = std::exchange(__reel_current, self.sink->stream());
  return true;
}

void unmuteThread() {
  if (self.muted == nullptr) return;
  __reel_current = std::exchange(self.muted, nullptr);
  __reel_live = (currentWriter().calls.flags() & format::kGoesDark) != 0 ? -1 : 1;
  addSecretCall();
  __reel_order();
}

bool isMuted(const __reel_stream* stream) { return stream == self.muted; }

void enterHandler(const void* frame) {
  const Uninterrupted guard;
  Level& level = levelNumber(++self.level);
  level.frame = frame;
  level.wasLive = std::exchange(__reel_live, 0);
  level.interrupted = std::exchange(__reel_current, &unattached.stream);
  if (level.interrupted != &unattached.stream) level.interruptsBefore = Writer::of(level.interrupted).beginInterrupt();
}

void leaveHandler() {
  const Uninterrupted guard;
  if (self.level == 0) return;  // a handler that switched to another fiber, and came back
  const Level& level = levelNumber(self.level--);
  const bool ranHooks = __reel_current != &unattached.stream;
  if (ranHooks) __reel_rest();
  __reel_current = level.interrupted;
  __reel_live = level.wasLive;
  if (level.interrupted != &unattached.stream)
    Writer::of(level.interrupted).endInterrupt(level.interruptsBefore, ranHooks);
}

bool abandonHandlersAbove(std::uint32_t level, __reel_frame* top) {
  if (self.level <= level) return false;
  const Uninterrupted guard;
  while (self.level > level) {
    if (__reel_current != &unattached.stream) {
      __reel_current->top = nullptr;
      currentWriter().nextChunk(format::ChunkEnding::Abandoned);
    }
    __reel_live = levelNumber(self.level).wasLive;
    __reel_current = levelNumber(self.level--).interrupted;
  }
  // The interrupted function stopped between two sites, so no keyframe can hold it.
  if (__reel_current != &unattached.stream) {
    __reel_current->top = top;
    currentWriter().nextChunk(format::ChunkEnding::Abandoned);
  }
  return true;
}

__reel_frame* topAt(std::uint32_t level) {
  const Writer* writer = levelNumber(level).writer;
  return writer != nullptr ? writer->stream()->top : nullptr;
}

std::uint32_t levelAt(const void* target) {
  const auto isInside = [&](const void* entry) {
    return target < entry && isOnOwnStack(target) == isOnOwnStack(entry);
  };
  std::uint32_t level = self.level;
  while (level > 0 && !isInside(levelNumber(level).frame)) --level;
  return level;
}

}  // namespace reel::runtime

__thread __reel_stream* __reel_current = &reel::runtime::unattached.stream;
__thread signed char __reel_live = 0;
