#include "collector/control.h"

#include <poll.h>

#include "reel/format/records.h"
#include "shared/session.h"

namespace reel::recorder {
namespace {

constexpr std::size_t kLongestText = 8192;

struct Reply {
  std::uint32_t errorKind = 0;
  Status status;
};

SessionAddress addressOf(std::uint32_t pid) {
  SessionWord name{};
  fmt::format_to_n(name.data(), name.size(), "reel-ctl-{}-{}", format::kEncoding, pid);
  return SessionAddress(name);
}

bool isOwnUser(const Descriptor& socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
}

template <class Head>
void send(const Descriptor& socket, const Head& head, std::string_view text) {
  const std::string bytes =
      std::string(reinterpret_cast<const char*>(&head), sizeof head).append(text.substr(0, kLongestText));
  ::send(socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
}

template <class Head>
bool receive(const Descriptor& socket, Head& head, std::string& text) {
  text.resize(sizeof head + kLongestText);
  const ssize_t size = recv(socket.get(), text.data(), text.size(), 0);
  if (size < static_cast<ssize_t>(sizeof head)) return false;
  std::memcpy(&head, text.data(), sizeof head);
  text = text.substr(sizeof head, size - sizeof head);
  return true;
}

}  // namespace

Descriptor listenForControl(pid_t pid) { return Descriptor(listenAt(addressOf(pid))); }

Descriptor acceptController(const Descriptor& listener) {
  Descriptor caller(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
  return caller && isOwnUser(caller) ? std::move(caller) : Descriptor();
}

std::optional<Request> receiveRequest(const Descriptor& caller) {
  constexpr int kPatienceMs = 1000;
  pollfd waited{caller.get(), POLLIN};
  Request request;
  if (poll(&waited, 1, kPatienceMs) != 1 || !receive(caller, request.order, request.text)) return std::nullopt;
  return request;
}

void sendAnswer(const Descriptor& caller, const Result<Answer>& answer) {
  answer ? send(caller, Reply{0, answer->status}, answer->dump)
         : send(caller, Reply{static_cast<std::uint32_t>(answer.error().kind)}, answer.error().message);
}

Result<Answer> control(std::uint32_t pid, Order order, const std::string& text) {
  if (text.size() > kLongestText) return badInput("the text is longer than {} bytes", kLongestText);
  const Descriptor socket(connectTo(addressOf(pid)));
  if (!socket) return noAnswer("process {} is not being recorded", pid);
  if (!isOwnUser(socket)) return badInput("process {} is recorded by another user, who alone can control it", pid);
  send(socket, order, text);
  Reply reply;
  Answer answer;
  if (!receive(socket, reply, answer.dump)) return noAnswer("the collector of process {} has ended", pid);
  if (reply.errorKind != 0) return std::unexpected(Error{static_cast<Error::Kind>(reply.errorKind), answer.dump});
  answer.status = reply.status;
  return answer;
}

}  // namespace reel::recorder
