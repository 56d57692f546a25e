// How a process joins a recording. It connects to the socket that the environment names, says Hello with a descriptor
// of its own memory, and gets one of its shared memory. It closes them all at once, so it is left with no descriptor of
// ours.
#pragma once

#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace reel::recorder {

/// Its value is the abstract socket's name and then the secret, each of kSessionWordBytes.
inline constexpr const char* kSessionVariable = "REEL_SESSION";
/// Without a session, this has the options for a collector that the runtime starts, with its socket as this descriptor.
inline constexpr const char* kRecordVariable = "REEL_RECORD";
inline constexpr int kInheritedSocket = 3;
inline constexpr std::size_t kSessionWordBytes = 32;
using SessionWord = std::array<char, kSessionWordBytes>;

inline SessionWord randomWord() {
  SessionWord word{};
  while (syscall(SYS_getrandom, word.data(), word.size(), 0) < 0 && errno == EINTR) {
  }
  for (char& letter : word) letter = static_cast<char>('a' + static_cast<unsigned char>(letter) % 26);
  return word;
}

struct Hello {
  SessionWord secret{};  // anybody can list the socket's name, and only the program's family knows this
  std::uint32_t encoding = 0;
  std::int32_t parent = -1;
  std::uint64_t forkStamp = 0;
};

/// What the process is to keep. It comes with the descriptor.
struct Welcome {
  std::uint32_t ringChunks = 0;  // 0 for all, on disk
  std::uint32_t startsLate = 0;  // nothing until it enters a function that has kStarts
  std::uint32_t dumpsAtExit = 0;
};

struct SessionAddress {
  explicit SessionAddress(const SessionWord& name) { std::memcpy(&address.sun_path[1], name.data(), name.size()); }
  [[nodiscard]] const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&address); }

  sockaddr_un address{.sun_family = AF_UNIX};
  socklen_t size = offsetof(sockaddr_un, sun_path) + 1 + kSessionWordBytes;
};

/// Returns the descriptor of a socket that listens there and tells who sends, or -1.
inline int listenAt(const SessionAddress& address) {
  const int on = 1;
  const int listener = static_cast<int>(syscall(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (listener < 0 ||
      (syscall(SYS_setsockopt, listener, SOL_SOCKET, SO_PASSCRED, &on, sizeof on) == 0 &&
       syscall(SYS_bind, listener, address.get(), address.size) == 0 && syscall(SYS_listen, listener, SOMAXCONN) == 0))
    return listener;
  syscall(SYS_close, listener);
  return -1;
}

/// Returns the descriptor of a socket that is connected there, or -1.
inline int connectTo(const SessionAddress& address) {
  const int socket = static_cast<int>(syscall(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0));
  if (socket < 0 || syscall(SYS_connect, socket, address.get(), address.size) == 0) return socket;
  syscall(SYS_close, socket);
  return -1;
}

/// A message of one part, with room for a descriptor and for its sender's credentials.
struct SocketMessage {
  SocketMessage(void* bytes, std::size_t size) : part{bytes, size} {}
  SocketMessage(const SocketMessage&) = delete;
  SocketMessage& operator=(const SocketMessage&) = delete;
  ~SocketMessage() = default;

  /// Before it is sent; -1 for none.
  void setDescriptor(int descriptor) {
    cmsghdr* control = CMSG_FIRSTHDR(&header);
    *control = {CMSG_LEN(sizeof descriptor), SOL_SOCKET, SCM_RIGHTS};
    std::memcpy(CMSG_DATA(control), &descriptor, sizeof descriptor);
    header.msg_controllen = descriptor >= 0 ? CMSG_SPACE(sizeof descriptor) : 0;
  }
  template <class Control>
  bool getControl(int type, Control& value) {
    cmsghdr* control = CMSG_FIRSTHDR(&header);
    while (control != nullptr && control->cmsg_type != type) control = CMSG_NXTHDR(&header, control);
    if (control != nullptr) std::memcpy(&value, CMSG_DATA(control), sizeof value);
    return control != nullptr;
  }

  iovec part;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int)) + CMSG_SPACE(sizeof(ucred))> space{};
  msghdr header{.msg_iov = &part, .msg_iovlen = 1, .msg_control = space.data(), .msg_controllen = space.size()};
};

}  // namespace reel::recorder
