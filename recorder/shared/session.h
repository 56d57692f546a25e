// How a process joins a recording. It connects to the socket that the environment names, says Hello, and gets the
// descriptor of its shared memory. It closes both at once, so it is left with no descriptor of ours.
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace reel::recorder {

/// Its value is the abstract socket's name and then the secret, each of kSessionWordBytes.
inline constexpr const char* kSessionVariable = "REEL_SESSION";
inline constexpr std::size_t kSessionWordBytes = 32;
using SessionWord = std::array<char, kSessionWordBytes>;

struct Hello {
  SessionWord secret{};  // anybody can list the socket's name, and only the program's family knows this
  std::uint32_t encoding = 0;
  std::int32_t parent = -1;
  std::uint64_t forkStamp = 0;
};

/// What the process is to keep. It comes with the descriptor.
struct Welcome {
  std::uint32_t ringChunks = 0;  // 0 for all, on disk
  std::uint32_t startsLate = 0;  // nothing until it enters a function whose id has kStartsRecording
};

struct SessionAddress {
  explicit SessionAddress(const SessionWord& name) { std::memcpy(&address.sun_path[1], name.data(), name.size()); }
  [[nodiscard]] const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&address); }

  sockaddr_un address{.sun_family = AF_UNIX};
  socklen_t size = offsetof(sockaddr_un, sun_path) + 1 + kSessionWordBytes;
};

/// A message of one part, with room for one piece of control data.
template <class Control>
struct SocketMessage {
  SocketMessage(void* bytes, std::size_t size) : part{bytes, size} {}
  SocketMessage(const SocketMessage&) = delete;
  SocketMessage& operator=(const SocketMessage&) = delete;
  ~SocketMessage() = default;

  void setControl(int type, const Control& value) {
    cmsghdr* control = CMSG_FIRSTHDR(&header);
    control->cmsg_len = CMSG_LEN(sizeof value);
    control->cmsg_level = SOL_SOCKET;
    control->cmsg_type = type;
    std::memcpy(CMSG_DATA(control), &value, sizeof value);
  }
  [[nodiscard]] bool getControl(int type, Control& value) {
    const cmsghdr* control = CMSG_FIRSTHDR(&header);
    if (control == nullptr || control->cmsg_type != type) return false;
    std::memcpy(&value, CMSG_DATA(control), sizeof value);
    return true;
  }

  iovec part;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(Control))> space{};
  msghdr header{.msg_iov = &part, .msg_iovlen = 1, .msg_control = space.data(), .msg_controllen = space.size()};
};

}  // namespace reel::recorder
