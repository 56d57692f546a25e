#include "dap/channel.h"

#include <unistd.h>
#include <ext/stdio_filebuf.h>

#include <charconv>
#include <istream>
#include <thread>

namespace reel::cli::dap {
namespace {

constexpr std::size_t kMostBytes = 16 << 20;
constexpr int kMostNesting = 64;

Result<std::optional<Json>> readMessage(std::istream& input) {
  constexpr std::string_view kLength = "Content-Length: ";
  std::size_t size = 0;
  for (std::array<char, 256> line; input.getline(line.data(), line.size());) {
    const std::string_view text = line.data();
    if (text.starts_with(kLength)) std::from_chars(text.begin() + kLength.size(), text.end(), size);
    if (text != "\r") continue;
    if (size == 0 || size > kMostBytes) return badInput("a message needs a Content-Length from 1 to {}", kMostBytes);
    std::string bytes(size, '\0');
    if (!input.read(bytes.data(), static_cast<std::streamsize>(size))) break;
    const auto isShallow = [](int depth, Json::parse_event_t, Json&) { return depth <= kMostNesting; };
    Json message = Json::parse(bytes, isShallow, false);
    if (!message.is_object() || !message["command"].is_string()) return badInput("a message is no request in JSON");
    return message;
  }
  if (!input.eof()) return badInput("the input is not in the Debug Adapter Protocol");
  return std::nullopt;
}

bool interrupts(const Result<std::optional<Json>>& message) {
  return !message || (*message && ((**message)["command"] == "pause" || (**message)["command"] == "disconnect"));
}

}  // namespace

Channel::Channel() {
  std::thread([inbox = inbox_] {
    // Not through stdin, whose lock would hold up the exit.
    __gnu_cxx::stdio_filebuf<char> file(dup(STDIN_FILENO), std::ios::in);
    std::istream input(&file);
    for (bool goesOn = true; goesOn; inbox->filled.notify_one()) {
      auto message = readMessage(input);
      goesOn = message && *message;
      inbox->interrupts += interrupts(message) ? 1 : 0;
      const std::scoped_lock lock(inbox->mutex);
      inbox->messages.push_back(std::move(message));
    }
  }).detach();
}

Result<std::optional<Json>> Channel::take() {
  std::unique_lock lock(inbox_->mutex);
  inbox_->filled.wait(lock, [this] { return !inbox_->messages.empty(); });
  auto message = std::move(inbox_->messages.front());
  inbox_->messages.pop_front();
  inbox_->interrupts -= interrupts(message) ? 1 : 0;
  return message;
}

void Channel::respond(const Json& request, const Result<Json>& body) {
  Json response{{"type", "response"},
                {"request_seq", request.value("seq", Json(0))},
                {"command", request["command"]},
                {"success", body.has_value()}};
  response[body ? "body" : "message"] = body ? *body : Json(body.error().message);
  send(std::move(response));
}

void Channel::tell(const char* event, Json body) {
  send({{"type", "event"}, {"event", event}, {"body", std::move(body)}});
}

void Channel::send(Json message) {
  message["seq"] = ++sent_;
  const std::string text = lineOf(message);
  fmt::print("Content-Length: {}\r\n\r\n{}", text.size(), text);
  static_cast<void>(std::fflush(stdout));
}

}  // namespace reel::cli::dap
