// The collector's end of `reel ctl`. Each process has a socket, named by its pid, which answers only our own user.
#pragma once

#include <optional>

#include "reel/format/descriptor.h"
#include "reel/recorder/control.h"

namespace reel::recorder {

struct Request {
  Order order = Order::Status;
  std::string text;
};

Descriptor listenForControl(pid_t pid);
/// None for a caller who is another user.
Descriptor acceptController(const Descriptor& listener);
/// Waits a moment for it.
std::optional<Request> receiveRequest(const Descriptor& caller);
void sendAnswer(const Descriptor& caller, const Result<Answer>& answer);

}  // namespace reel::recorder
