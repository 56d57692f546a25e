#include "reel/viewer/cursor.h"

#include "models/snapshot.h"
#include "reel/replay/history.h"
#include "reel/replay/hits.h"

namespace reel::viewer {

using replay::Direction;
using replay::Moment;
using Urgency = JobQueue::Urgency;

/// Only the cursor's thread touches it.
struct Cursor::Worker {
  std::unique_ptr<replay::Recording> recording;
  Moment moment;
  std::uint32_t thread = 0;
  std::size_t frame = 0;
  std::optional<replay::State> state;
  std::shared_ptr<const Snapshot> snapshot;  // of that state
  bool isShown = true;
  std::function<bool()> isWanted;  // of the move under way

  Result<void> goTo(const Result<Moment>& target) {
    if (!target) return failure(target);
    moment = *target;
    thread = 0;
    frame = 0;
    return {};
  }
  Inquiry inquiry(JobQueue& queue) const {
    return {*recording, state ? &*state : nullptr, snapshot ? snapshot->frame : 0, queue};
  }
};

Result<std::pair<replay::State, replay::Value>> Inquiry::find(const Subject& subject) const {
  auto then = replay::State::at(recording, subject.moment, subject.thread);
  if (!then) return failure(then);
  const auto value = subject.value ? *subject.value : then->evaluate(subject.expression.toStdString(), subject.frame);
  if (!value) return failure(value);
  return std::pair(std::move(*then), *value);
}

Cursor::Cursor(QObject* parent)
    : QObject(parent), worker_(std::make_unique<Worker>()), queue_(std::make_unique<JobQueue>()) {
  queue_->onFault = [this](const std::string& message) { emit failed({Error::Kind::BadInput, message}); };
}

Cursor::~Cursor() = default;

void Cursor::open(const std::filesystem::path& dump, replay::OpenOptions options, const QString& where) {
  isPreview_ = options.onlyEnd;
  queue_->post(Urgency::Move,
               [this, &queue = *queue_, &worker = *worker_, dump, options = std::move(options)]() mutable {
                 std::atomic<int> shown = -1;
                 options.progress = [&](double share) {
                   if (const int percent = static_cast<int>(100 * share); shown.exchange(percent) != percent)
                     queue.answer([this, percent] { emit progressed(percent); });
                   return queue.mayGoOn();
                 };
                 auto recording = replay::Recording::open(dump, options);
                 if (!recording) return queue.answer([this, error = recording.error()] { emit failed(error); });
                 worker.recording = std::move(*recording);
                 worker.recording->setWatcher(
                     [&](std::optional<double>) { return queue.mayGoOn() && (!worker.isWanted || worker.isWanted()); });
                 worker.moment = replay::defaultMoment(*worker.recording);
                 worker.isShown = false;
                 QHash<const replay::Source*, QString> names;
                 for (const replay::Source* source : worker.recording->sources())
                   names[source] = toQString(worker.recording->shortNameOf(*source));
                 queue.answer([this, names, recording = worker.recording.get()] {
                   opened_ = recording;
                   names_ = names;
                   emit opened();
                 });
               });
  where.isEmpty() ? selectFrame(0) : goTo(where);
}

void Cursor::move(Move change, Trace trace) {
  queue_->post(Urgency::Move, [this, &queue = *queue_, &worker = *worker_, change = std::move(change), trace,
                               number = ++moves_, watches = watches_] {
    if (!worker.recording) return;
    Result<void> changed;
    try {
      worker.isWanted = [&] { return number >= jumps_; };
      if (worker.isWanted()) changed = change(worker);
      worker.isShown = worker.isShown && !changed;
      worker.isWanted = [&] { return number == moves_; };
      auto state = !worker.isShown && worker.isWanted()
                       ? replay::State::at(*worker.recording, worker.moment, worker.thread)
                       : noAnswer("");
      if (state) {
        worker.snapshot =
            std::make_shared<const Snapshot>(snapshotOf(*worker.recording, *state, worker.frame, watches));
        worker.moment = worker.state.emplace(std::move(*state)).moment();
        worker.isShown = true;
        queue.answer([this, trace, snapshot = worker.snapshot] { arrive(snapshot, trace); });
      }
    } catch (const replay::Cancelled&) {
      changed = {};  // a later move has taken over
    }
    worker.isWanted = nullptr;
    if (!changed) queue.answer([this, changed] { emit failed(changed.error()); });
  });
}

void Cursor::arrive(std::shared_ptr<const Snapshot> snapshot, Trace trace) {
  if (visited_.empty() || (trace == Trace::Kept && visited_[visit_] != snapshot->moment)) {
    visited_.resize(std::min(visit_ + 1, visited_.size()));
    if (snapshot_ && visited_.back() != snapshot_->moment)
      visited_.push_back(snapshot_->moment);  // where a scrub ended
    visited_.push_back(snapshot->moment);
    visit_ = visited_.size() - 1;
  }
  snapshot_ = std::move(snapshot);
  emit moved();
}

void Cursor::retrace(Direction direction) {
  if (!snapshot_) return;
  const bool isAway = visited_[visit_] != snapshot_->moment;
  const std::size_t next = direction == Direction::Forward ? visit_ + 1 : visit_ - (isAway ? 0 : 1);
  if (next < visited_.size())
    move([moment = visited_[visit_ = next]](Worker& worker) { return worker.goTo(moment); }, Trace::None);
}

void Cursor::goBy(Search search, bool isScrub) {
  if (isScrub) jumps_ = moves_ + 1;
  move([&queue = *queue_, search = std::move(search)](
           Worker& worker) { return worker.goTo(search(worker.inquiry(queue), worker.moment, worker.thread)); },
       isScrub ? Trace::None : Trace::Kept);
}

void Cursor::goTo(Moment moment) {
  jumps_ = moves_ + 1;
  move([moment](Worker& worker) { return worker.goTo(std::min(moment, worker.recording->end())); });
}

void Cursor::goTo(const QString& where) {
  jumps_ = moves_ + 1;
  move([text = where.trimmed().toStdString()](Worker& worker) {
    return worker.goTo(replay::resolveMoment(*worker.recording, text));
  });
}

void Cursor::step(replay::Stride stride, Direction direction) {
  goBy([=](const Inquiry& inquiry, Moment from, std::uint32_t thread) -> Result<Moment> {
    if (const auto next = replay::step(inquiry.recording, from, stride, direction, thread)) return *next;
    return noAnswer("this thread has no {} step to go to", direction == Direction::Forward ? "later" : "earlier");
  });
}

void Cursor::goToLine(const replay::Source* source, std::uint32_t line, Direction direction, bool wraps) {
  goBy([=](const Inquiry& inquiry, Moment from, std::uint32_t) -> Result<Moment> {
    const auto hits = replay::Hits::ofLine(inquiry.recording, *source, line);
    if (hits.count() == 0) return noAnswer("no statement of line {} ran", line);
    if (const auto next = hits.next(from, direction)) return *next;
    if (wraps) return hits.at(0);
    return noAnswer("line {} has no {} hit", line, direction == Direction::Forward ? "later" : "earlier");
  });
}

void Cursor::goToHit(std::uint64_t number) {
  if (!snapshot_ || snapshot_->location.source == nullptr || number == 0) return;
  goBy([number, place = snapshot_->location](const Inquiry& inquiry, Moment from, std::uint32_t) {
    const auto hits = replay::Hits::ofLine(inquiry.recording, *place.source, place.line);
    return hits.count() != 0 ? hits.at(std::min(number, hits.count()) - 1) : from;
  });
}

void Cursor::goToWrite(const Subject& subject, Direction direction) {
  goBy([=](const Inquiry& inquiry, Moment, std::uint32_t) {
    return inquiry.find(subject).and_then([&](const auto& found) {
      return replay::nextUse(found.first, subject.frame, found.second, replay::Use::Write, direction);
    });
  });
}

void Cursor::selectFrame(std::size_t frame) {
  move([frame](Worker& worker) { return worker.frame = frame, Result<void>(); });
}

void Cursor::selectThread(std::uint32_t thread) {
  move([thread](Worker& worker) { return worker.thread = thread, worker.frame = 0, Result<void>(); });
}

void Cursor::setWatches(const QStringList& expressions) {
  watches_ = expressions;
  move([](Worker& /*worker*/) { return Result<void>(); });
}

Subject Cursor::subject(const QString& expression, std::optional<replay::Value> value) const {
  return snapshot_ ? Subject{expression, std::move(value), snapshot_->moment, snapshot_->thread, snapshot_->frame}
                   : Subject{expression};
}

Request Cursor::askNow(Work work) {
  return queue_->post(Urgency::Moment,
                      [&queue = *queue_, &worker = *worker_, work = std::move(work), shown = snapshot_] {
                        if (shown && worker.snapshot == shown) work(worker.inquiry(queue));
                      });
}

Request Cursor::askNearFirst(std::function<bool(const Inquiry&, replay::Effort)> work) {
  return askNow([work = std::move(work), effort = std::make_shared<replay::Effort>()](const Inquiry& inquiry) {
    if (work(inquiry, *effort)) return;
    *effort = replay::Effort::Whole;
    inquiry.queue.repeatWhenIdle();
  });
}

Request Cursor::ask(Work work, Urgency urgency) {
  return queue_->post(urgency, [&queue = *queue_, &worker = *worker_, work = std::move(work)] {
    if (worker.recording) work(worker.inquiry(queue));
  });
}

QString toQString(std::string_view text) { return QString::fromUtf8(text.data(), static_cast<qsizetype>(text.size())); }

QString plainToolTip(const QString& text) { return "<p style='white-space:pre-wrap'>" + text.toHtmlEscaped() + "</p>"; }

}  // namespace reel::viewer
