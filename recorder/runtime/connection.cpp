#include "runtime/connection.h"

#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/uio.h>

#include <cstring>

#include "runtime/guards.h"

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
  const Hello hello{secret, format::kEncoding, parent, forkStamp};
  SocketMessage<int> reply(&connection.welcome, sizeof(Welcome));
  int memory = -1;
  if (syscall(SYS_sendto, socket, &hello, sizeof hello, MSG_NOSIGNAL, nullptr, 0) != sizeof hello ||
      syscall(SYS_recvmsg, socket, &reply.header, MSG_CMSG_CLOEXEC) != sizeof(Welcome) ||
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
  connection.pid = getpid();
}

bool hasRoomForNote(std::uint32_t number) {
  return number - connection.memory->notesTaken < connection.memory->notes.size();
}
bool isNoteTaken(std::uint32_t number) { return static_cast<std::int32_t>(connection.memory->notesTaken - number) > 0; }

std::uint32_t postNumbered(const Note& note) {
  SharedMemory& memory = *connection.memory;
  const std::uint32_t number = memory.notesPosted++;
  if (waitUntil(hasRoomForNote, number)) {
    NoteSlot& slot = memory.notes[number % memory.notes.size()];
    slot.note = note;
    slot.ticket.store(number + 1, std::memory_order_release);
  }
  return number;
}

}  // namespace

bool join(char** environment) {
  const std::size_t nameBytes = std::strlen(kSessionVariable);
  const char* value = nullptr;
  for (; environment != nullptr && *environment != nullptr; ++environment) {
    if (std::strncmp(*environment, kSessionVariable, nameBytes) == 0 && (*environment)[nameBytes] == '=')
      value = *environment + nameBytes + 1;
  }
  if (value == nullptr || std::strlen(value) != 2 * kSessionWordBytes || getauxval(AT_SECURE) != 0) return false;
  std::memcpy(socketName.data(), value, kSessionWordBytes);
  std::memcpy(secret.data(), value + kSessionWordBytes, kSessionWordBytes);

  const int memory = greet(dial(), -1, 0);
  if (memory < 0) return false;
  for (std::uint32_t streams = kMostStreams; streams >= kMostFullChunks && connection.memory == nullptr; streams /= 4) {
    connection.streamCount = streams;
    void* address = mmap(nullptr, mappedBytes(), PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
    if (address != MAP_FAILED) adopt(address, connection.welcome.startsLate == 0);
  }
  syscall(SYS_close, memory);
  return connection.memory != nullptr;
}

int dial() {
  const SessionAddress address(socketName);
  const int socket = static_cast<int>(syscall(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0));
  if (socket < 0 || syscall(SYS_connect, socket, address.get(), address.size) == 0) return socket;
  syscall(SYS_close, socket);
  return -1;
}

void rejoinInChild(int socket, std::int32_t parent, std::uint64_t forkStamp, bool hasBegun) {
  const int memory = greet(socket, parent, forkStamp);
  const int access = PROT_READ | PROT_WRITE;
  const bool isShared =
      memory >= 0 && mmap(connection.memory, mappedBytes(), access, MAP_SHARED | MAP_FIXED, memory, 0) != MAP_FAILED;
  if (memory >= 0) syscall(SYS_close, memory);
  if (!isShared && mmap(connection.memory, mappedBytes(), access,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0) != MAP_FAILED) {
    connection.memory->isAbandoned = 1;
  }
  adopt(connection.memory, hasBegun);
  connection.memory->stamps = forkStamp;
}

bool isCollecting() { return connection.memory->isAbandoned == 0; }

std::uint32_t reserveFunctionIds(std::uint32_t count) {
  if (count > connection.memory->functionIds.size() - nextFunctionId) return 0;
  return nextFunctionId.fetch_add(count);
}

void switchAllOff() {
  __reel_on = 0;
  std::memset(connection.memory->functionIds.data(), 0, nextFunctionId * sizeof(std::uint32_t));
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
    // The kernel marks this lock when its owner dies.
    if ((memory.lifeLock.__data.__lock & FUTEX_OWNER_DIED) != 0) memory.isAbandoned = 1;
  }
  return isCollecting();
}

void post(const Note& note) {
  const Uninterrupted guard;
  postNumbered(note);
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
