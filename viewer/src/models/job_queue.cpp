#include "reel/viewer/job_queue.h"

#include <algorithm>
#include <utility>

#include "reel/replay/recording.h"

namespace reel::viewer {

JobQueue::JobQueue() : thread_([this] { run(); }) {}

JobQueue::~JobQueue() {
  {
    const std::scoped_lock lock(mutex_);
    isClosing_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

Request JobQueue::post(Urgency urgency, Job job) {
  Request request;
  if (urgency != Urgency::Move) request.isDropped_ = std::make_shared<std::atomic<bool>>();
  const std::scoped_lock lock(mutex_);
  waiting_.insert(std::ranges::upper_bound(waiting_, urgency, {}, &Entry::urgency),
                  {urgency, std::move(job), request.isDropped_});
  if (running_ > urgency) isOvertaken_ = true;
  wake_.notify_one();
  return request;
}

bool JobQueue::isBusy(Urgency upTo) const {
  const std::scoped_lock lock(mutex_);
  return answers_ != 0 || (running_ && running_ <= upTo) || (!waiting_.empty() && waiting_.front().urgency <= upTo);
}

void JobQueue::answer(Answer answer) {
  ++answers_;
  QMetaObject::invokeMethod(
      this,
      [this, answer = std::move(answer), isDropped = isDropped_] {
        if (!isDropped || !*isDropped) answer();
        --answers_;
      },
      Qt::QueuedConnection);
}

void JobQueue::run() {
  std::unique_lock lock(mutex_);
  while (wake_.wait(lock, [this] { return isClosing_ || !waiting_.empty(); }), !isClosing_) {
    Entry entry = std::move(waiting_.front());
    waiting_.pop_front();
    running_ = entry.urgency;
    isDropped_ = entry.isDropped;
    isOvertaken_ = false;
    lock.unlock();
    bool isDone = true;
    try {
      if (!isDropped_ || !*isDropped_) entry.job();
    } catch (const replay::Cancelled&) {
      isDone = false;
    } catch (const std::exception& error) {
      answer([this, message = std::string(error.what())] { onFault(message); });
    }
    lock.lock();
    running_.reset();
    if (std::exchange(repeats_, false)) entry.urgency = Urgency::Idle, isDone = false;
    if (!isDone)
      waiting_.insert(std::ranges::lower_bound(waiting_, entry.urgency, {}, &Entry::urgency), std::move(entry));
  }
}

}  // namespace reel::viewer
