#pragma once

#include <QObject>

#include <atomic>
#include <condition_variable>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>

namespace reel::viewer {

/// Work that has been asked for. Once this goes, or is replaced, the work stops and no answer comes.
class Request {
 public:
  Request() = default;
  Request(Request&&) = default;
  Request& operator=(Request&& other) noexcept { return std::swap(isDropped_, other.isDropped_), *this; }
  ~Request() {
    if (isDropped_) *isDropped_ = true;
  }

 private:
  friend class JobQueue;
  std::shared_ptr<std::atomic<bool>> isDropped_;
};

/// Runs jobs one at a time on a thread of its own, the most urgent first. A job that replay::Cancelled ends, because a
/// more urgent one has come, runs again later from its start.
class JobQueue : public QObject {
 public:
  enum class Urgency : std::uint8_t { Move, Moment, List, Idle };
  /// Runs on the thread that made the queue.
  using Answer = std::function<void()>;
  using Job = std::function<void()>;

  JobQueue();
  JobQueue(const JobQueue&) = delete;
  JobQueue& operator=(const JobQueue&) = delete;
  ~JobQueue() override;

  /// A move cannot be dropped.
  Request post(Urgency urgency, Job job);
  /// Whether any job up to that urgency, or any answer, is still to come.
  [[nodiscard]] bool isBusy(Urgency upTo = Urgency::List) const;

  // For the job that is running.
  void answer(Answer answer);
  /// It runs once more, when nothing else waits.
  void repeatWhenIdle() { repeats_ = true; }
  [[nodiscard]] bool mayGoOn() const { return !isClosing_ && !isOvertaken_ && !(isDropped_ && *isDropped_); }

  /// Gets the message of any other exception that ends a job.
  std::function<void(const std::string&)> onFault;

 private:
  struct Entry {
    Urgency urgency;
    Job job;
    std::shared_ptr<std::atomic<bool>> isDropped;
  };
  void run();

  mutable std::mutex mutex_;
  std::condition_variable wake_;
  std::list<Entry> waiting_;
  std::optional<Urgency> running_;
  std::shared_ptr<std::atomic<bool>> isDropped_;  // of the job that is running
  bool repeats_ = false;
  std::atomic<bool> isOvertaken_ = false;
  std::atomic<bool> isClosing_ = false;
  std::atomic<int> answers_ = 0;
  std::thread thread_;
};

}  // namespace reel::viewer
