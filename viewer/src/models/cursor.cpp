#include "reel/viewer/cursor.h"

#include "models/snapshot.h"
#include "reel/replay/hits.h"

namespace reel::viewer {

using replay::Moment;

/// Only the cursor's thread touches it.
struct Cursor::Worker {
  std::unique_ptr<replay::Recording> recording;
  Moment moment;
  std::uint32_t thread = 0;
  std::size_t frame = 0;
  std::optional<replay::State> state;
  std::shared_ptr<const Snapshot> snapshot;  // of that state
  bool isShown = true;

  Result<void> goTo(const Result<Moment>& target) {
    if (!target) return failure(target);
    moment = *target;
    thread = 0;
    frame = 0;
    return {};
  }
};

Cursor::Cursor(QObject* parent) : QObject(parent), worker_(std::make_unique<Worker>()) { pool_.setMaxThreadCount(1); }

Cursor::~Cursor() {
  isClosing_ = true;
  pool_.clear();
  pool_.waitForDone();
}

void Cursor::post(std::function<std::function<void()>()> work) {
  ++pending_;
  pool_.start([this, work = std::move(work)] {
    std::function<void()> answer;
    try {
      answer = work();
    } catch (const std::exception& error) {
      answer = [this, message = std::string(error.what())] { emit failed({Error::Kind::BadInput, message}); };
    }
    QMetaObject::invokeMethod(this, [this, answer] {
      if (answer) answer();
      --pending_;
    });
  });
}

void Cursor::open(const std::filesystem::path& dump, replay::OpenOptions options, const QString& where) {
  post([this, dump, options = std::move(options)]() -> std::function<void()> {
    std::atomic<int> shown = -1;
    const auto report = [&](double share) {
      if (const int percent = static_cast<int>(100 * share); shown.exchange(percent) != percent)
        emit progressed(percent);
      return !isClosing_;
    };
    auto recording = replay::Recording::open(dump, {options.pid, report, options.symbols});
    if (!recording) return [this, error = recording.error()] { emit failed(error); };
    worker_->recording = std::move(*recording);
    worker_->moment = replay::defaultMoment(*worker_->recording);
    worker_->isShown = false;
    return [this, recording = worker_->recording.get()] {
      opened_ = recording;
      emit opened();
    };
  });
  if (where.isEmpty()) {
    selectFrame(0);
  } else {
    goTo(where);
  }
}

void Cursor::move(Move change) {
  post([this, change = std::move(change), number = ++moves_, watches = watches_]() -> std::function<void()> {
    Worker& worker = *worker_;
    if (!worker.recording) return {};
    const Result<void> changed = change(worker);
    worker.isShown = worker.isShown && !changed;
    std::shared_ptr<const Snapshot> snapshot;
    if (!worker.isShown && number == moves_) {
      auto state = replay::State::at(*worker.recording, worker.moment, worker.thread);
      if (!state) return [this, error = state.error()] { emit failed(error); };
      worker.moment = state->moment();
      worker.isShown = true;
      snapshot = worker.snapshot = std::make_shared<const Snapshot>(
          snapshotOf(*worker.recording, worker.state.emplace(std::move(*state)), worker.frame, watches));
    }
    return [this, snapshot, changed] {
      if (snapshot) {
        snapshot_ = snapshot;
        emit moved();
      }
      if (!changed) emit failed(changed.error());
    };
  });
}

void Cursor::goTo(Moment moment) {
  move([moment](Worker& worker) { return worker.goTo(moment); });
}

void Cursor::goTo(const QString& where) {
  move([text = where.trimmed().toStdString()](Worker& worker) {
    return worker.goTo(replay::resolveMoment(*worker.recording, text));
  });
}

void Cursor::step(replay::Stride stride, replay::Direction direction) {
  move([=](Worker& worker) -> Result<void> {
    if (const auto next = replay::step(*worker.recording, worker.moment, stride, direction, worker.thread))
      return worker.goTo(*next);
    return noAnswer("this thread has no {} step to go to",
                    direction == replay::Direction::Forward ? "later" : "earlier");
  });
}

void Cursor::goToLine(const replay::Source* source, std::uint32_t line) {
  move([=](Worker& worker) -> Result<void> {
    const auto hits = replay::Hits::ofLine(*worker.recording, *source, line);
    if (hits.count() == 0) return noAnswer("no statement of line {} ran", line);
    return worker.goTo(hits.at(hits.countBefore({worker.moment.step + 1}) % hits.count()));
  });
}

void Cursor::goToHit(std::uint64_t number) {
  if (!snapshot_ || number == 0 || number > snapshot_->hitCount) return;
  move([number, place = snapshot_->location](Worker& worker) {
    return worker.goTo(replay::Hits::ofLine(*worker.recording, *place.source, place.line).at(number - 1));
  });
}

void Cursor::selectFrame(std::size_t frame) {
  move([frame](Worker& worker) {
    worker.frame = frame;
    return Result<void>();
  });
}

void Cursor::selectThread(std::uint32_t thread) {
  move([thread](Worker& worker) {
    worker.thread = thread;
    worker.frame = 0;
    return Result<void>();
  });
}

void Cursor::setWatches(const QStringList& expressions) {
  watches_ = expressions;
  move([](Worker& /*worker*/) { return Result<void>(); });
}

void Cursor::fetchRows(const std::optional<replay::Value>& parent, std::uint64_t first, std::uint64_t count,
                       std::function<void(Rows)> done) {
  post([this, parent, first, count, done = std::move(done), shown = snapshot_]() -> std::function<void()> {
    const Worker& worker = *worker_;
    if (!worker.state || worker.snapshot != shown) return {};
    const auto globals = parent ? std::vector<replay::NamedValue>() : worker.state->globals(shown->frame);
    Rows rows;
    for (std::uint64_t i = first; i < first + count; ++i) {
      rows.push_back(rowOf(*worker.recording, *worker.state, parent ? worker.state->child(*parent, i) : globals[i]));
    }
    return [this, done, shown, rows = std::move(rows)] {
      if (snapshot_ == shown) done(rows);
    };
  });
}

void Cursor::fetchHitCounts(const replay::Source* source, std::function<void(HitCounts)> done) {
  post([this, source, done = std::move(done)] {
    return [done, counts = replay::hitCounts(*worker_->recording, *source)] { done(counts); };
  });
}

}  // namespace reel::viewer
