#include "runtime/connection.h"

#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/uio.h>

#include <cstring>

#include "runtime/launcher.h"

// System calls are made directly: libc's wrappers are cancellation points, and a program may have replaced them.

namespace reel::runtime {

using namespace recorder;

constinit Connection connection;

namespace {

constexpr long kPatienceNs = 100'000'000;

SessionWord socketName;
SessionWord secret;
constinit std::atomic<std::uint32_t> nextFunctionId = 1;

std::size_t mappedBytes() { return SharedMemory::bytesWith(connection.chunkCount()); }

/// Returns the descriptor of the shared memory, or -1.
int greet(int socket, std::int32_t parent, std::uint64_t forkStamp) {
  if (socket < 0) return -1;
  Hello hello{secret, format::kEncoding, parent, forkStamp};
  // Whoever opens this file is checked, and not who reads it. So a snapshot needs no right to trace us.
  const int own = static_cast<int>(syscall(SYS_openat, AT_FDCWD, "/proc/self/mem", O_RDONLY | O_CLOEXEC));
  SocketMessage greeting(&hello, sizeof hello);
  greeting.setDescriptor(own);
  const bool isSent = syscall(SYS_sendmsg, socket, &greeting.header, MSG_NOSIGNAL) == sizeof hello;
  if (own >= 0) syscall(SYS_close, own);
  SocketMessage reply(&connection.welcome, sizeof(Welcome));
  int memory = -1;
  if (!isSent || syscall(SYS_recvmsg, socket, &reply.header, MSG_CMSG_CLOEXEC) != sizeof(Welcome) ||
      !reply.getControl(SCM_RIGHTS, memory)) {
    memory = -1;
  }
  syscall(SYS_close, socket);
  return memory;
}

void adopt(void* address, bool hasBegun) {
  madvise(address, mappedBytes(), MADV_DONTDUMP);
  connection.memory = static_cast<SharedMemory*>(address);
  connection.memory->address = reinterpret_cast<std::uintptr_t>(address);
  connection.memory->hasBegun = hasBegun ? 1 : 0;
  connection.memory->isDraining = hasBegun && connection.welcome.ringChunks == 0 ? 1 : 0;
  connection.memory->functionCount = nextFunctionId.load();
  connection.pid = getpid();
  __reel_c_is_off = reinterpret_cast<const char*>(&connection.memory->isCOff);
}

bool hasRoomForNote(std::uint32_t number) {
  return number - connection.memory->notesTaken < connection.memory->notes.size();
}
bool isNoteTaken(std::uint32_t number) { return static_cast<std::int32_t>(connection.memory->notesTaken - number) > 0; }

void put(const Note& note, std::uint32_t number) {
  NoteSlot& slot = connection.memory->notes[number % connection.memory->notes.size()];
  slot.note = note;
  slot.ticket.store(number + 1, std::memory_order_release);
}

std::uint32_t postNumbered(const Note& note) {
  const std::uint32_t number = connection.memory->notesPosted++;
  if (waitUntil(hasRoomForNote, number)) put(note, number);
  return number;
}

const char* valueIn(char** environment, const char* name) {
  const std::size_t size = std::strlen(name);
  for (; environment != nullptr && *environment != nullptr; ++environment) {
    if (std::strncmp(*environment, name, size) == 0 && (*environment)[size] == '=') return *environment + size + 1;
  }
  return nullptr;
}

int dialFirst(char** environment) {
  const char* session = valueIn(environment, kSessionVariable);
  if (session != nullptr && std::strlen(session) == 2 * kSessionWordBytes) {
    std::memcpy(socketName.data(), session, kSessionWordBytes);
    std::memcpy(secret.data(), session + kSessionWordBytes, kSessionWordBytes);
    if (const int socket = dial(); socket >= 0) return socket;
  }
  const char* options = valueIn(environment, kRecordVariable);
  if (options == nullptr || *options == '\0') return -1;
  socketName = randomWord();
  secret = randomWord();
  return launchCollector(socketName, secret) ? dial() : -1;
}

bool populateFunctions(SharedMemory& memory, std::uint32_t first, std::uint32_t count) {
  return populate(&memory.functionIds[first], count * sizeof memory.functionIds[0]) &&
         populate(&memory.functions[first], count * sizeof memory.functions[0]);
}

/// A child's functions are on and off as its parent's are.
bool inherit(SharedMemory& own, const SharedMemory& parent) {
  if (!populateFunctions(own, 0, nextFunctionId)) return false;
  for (std::uint32_t id = 0; id < nextFunctionId; ++id) {
    own.functionIds[id].store(parent.functionIds[id], std::memory_order_relaxed);
    own.functions[id].flags.store(parent.functions[id].flags, std::memory_order_relaxed);
  }
  own.layout = parent.layout;
  own.switchings = parent.switchings.load();
  own.isCOff = parent.isCOff.load();
  own.darkSince = parent.darkSince.load();
  return true;
}

}  // namespace

bool join(char** environment) {
  if (getauxval(AT_SECURE) != 0) return false;
  const int memory = greet(dialFirst(environment), -1, 0);
  if (memory < 0) return false;
  for (std::uint32_t streams = kMostStreams; streams >= kMostFullChunks && connection.memory == nullptr; streams /= 4) {
    connection.streamCount = streams;
    void* address = mmap(nullptr, mappedBytes(), PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
    if (address != MAP_FAILED) adopt(address, connection.welcome.startsLate == 0);
  }
  syscall(SYS_close, memory);
  return connection.memory != nullptr;
}

int dial() { return connectTo(SessionAddress(socketName)); }

void rejoinInChild(int socket, std::int32_t parent, std::uint64_t forkStamp, bool hasBegun) {
  const int memory = greet(socket, parent, forkStamp);
  const int access = PROT_READ | PROT_WRITE;
  constexpr std::size_t kHead = SharedMemory::bytesWith(0);
  void* head = memory >= 0 ? mmap(nullptr, kHead, access, MAP_SHARED, memory, 0) : MAP_FAILED;
  const bool isShared = head != MAP_FAILED && inherit(*static_cast<SharedMemory*>(head), *connection.memory) &&
                        mmap(connection.memory, mappedBytes(), access, MAP_SHARED | MAP_FIXED, memory, 0) != MAP_FAILED;
  if (head != MAP_FAILED) munmap(head, kHead);
  if (memory >= 0) syscall(SYS_close, memory);
  if (!isShared && mmap(connection.memory, mappedBytes(), access,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0) != MAP_FAILED) {
    connection.memory->isAbandoned = 1;
    connection.welcome.ringChunks = 0;
  }
  adopt(connection.memory, hasBegun);
  connection.memory->stamps = forkStamp;
}

bool isCollecting() { return connection.memory->isAbandoned == 0; }

std::uint32_t reserveFunctionIds(std::uint32_t count) {
  if (count > connection.memory->functionIds.size() - nextFunctionId) return 0;
  if (!populateFunctions(*connection.memory, nextFunctionId, count)) return 0;
  const std::uint32_t first = nextFunctionId.fetch_add(count);
  connection.memory->functionCount = first + count;
  return first;
}

void switchAllOff() {
  __reel_on = __reel_live = 0;
  for (std::uint32_t id = 0; id < nextFunctionId; ++id)
    connection.memory->functionIds[id].store(0, std::memory_order_relaxed);
}

void closeFrom(int first) {
  rlimit limit{};
  if (rawCall(SYS_close_range, first, UINT32_MAX) == 0 ||
      rawCall(SYS_getrlimit, RLIMIT_NOFILE, reinterpret_cast<long>(&limit)) != 0)
    return;
  for (rlim_t descriptor = first; descriptor < limit.rlim_cur; ++descriptor)
    rawCall(SYS_close, static_cast<long>(descriptor));
}

bool waitUntil(bool (*isReady)(std::uint32_t), std::uint32_t argument) {
  SharedMemory& memory = *connection.memory;
  while (isCollecting() && !isReady(argument)) {
    ++memory.waitingThreads;
    const std::uint32_t seen = memory.progress;
    advance(memory.work, memory.idleWorkers);
    advance(memory.waits);
    if (!isReady(argument)) futexWait(memory.progress, seen, kPatienceNs);
    --memory.waitingThreads;
    if (memory.hasCollectorDied()) memory.isAbandoned = 1;
  }
  return isCollecting();
}

void post(const Note& note) {
  const Uninterrupted guard;
  SharedMemory& memory = *connection.memory;
  if (!connection.isRing() || note.thread == 0) return void(postNumbered(note));
  // In a ring no thread waits. Without its notes it lacks only its name and its thread-local variables.
  std::uint32_t number = memory.notesPosted;
  do {
    if (!hasRoomForNote(number)) return;
  } while (!memory.notesPosted.compare_exchange_weak(number, number + 1));
  put(note, number);
  if (number % (memory.notes.size() / 4) == 0) advance(memory.work, memory.idleWorkers, 1);
}

void postAndWait(const Note& note) {
  const Uninterrupted guard;
  waitUntil(isNoteTaken, postNumbered(note));
}

std::size_t readCarefully(void* to, const void* from, std::size_t size) {
  const KeepErrno guard;
  const iovec local{to, size};
  const iovec remote{const_cast<void*>(from), size};
  const ssize_t copied = process_vm_readv(connection.pid, &local, 1, &remote, 1, 0);
  return copied < 0 ? 0 : copied;
}

}  // namespace reel::runtime
