#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>

#include "output.h"

namespace reel::cli::dap {

/// The protocol's messages, on standard input and output. A thread of its own reads ahead.
class Channel {
 public:
  Channel();

  /// Waits for the next request. There is none once the input has ended.
  Result<std::optional<Json>> take();
  /// Whether a request waits that is meant to end the work under way.
  [[nodiscard]] bool isInterrupted() const { return inbox_->interrupts != 0; }

  void respond(const Json& request, const Result<Json>& body);
  void tell(const char* event, Json body = Json::object());

 private:
  struct Inbox {
    std::mutex mutex;
    std::condition_variable filled;
    std::deque<Result<std::optional<Json>>> messages;
    std::atomic<int> interrupts = 0;
  };
  void send(Json message);

  std::shared_ptr<Inbox> inbox_ = std::make_shared<Inbox>();  // the reader may outlive the channel
  std::int64_t sent_ = 0;
};

}  // namespace reel::cli::dap
