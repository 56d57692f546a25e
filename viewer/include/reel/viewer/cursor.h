#pragma once

#include <QHash>
#include <QObject>
#include <QString>
#include <QStringList>

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "reel/replay/call_story.h"
#include "reel/replay/navigation.h"
#include "reel/viewer/job_queue.h"

namespace reel::viewer {

struct FrameRow {
  QString call;
  QString place;
};

struct VariableRow {
  QString name;
  QString text;
  QString type;
  QString expression;  // that names it, as far as one can
  QString doubt;       // why it is not exact, in a sentence
  std::optional<replay::Moment> since;
  replay::Value value;
  std::uint64_t childCount = 0;
};

/// All that the panes show of a moment at once. It does not change once it is made.
struct Snapshot {
  replay::Moment moment;
  std::uint64_t timeNs = 0;
  std::uint32_t thread = 0;
  std::size_t frame = 0;
  bool isCrash = false;
  replay::Location location;  // of the chosen frame
  std::vector<FrameRow> frames;
  std::size_t depth = 0;  // of which those are the innermost
  std::vector<VariableRow> locals;
  std::vector<VariableRow> watches;
  std::uint64_t globalCount = 0;
};

/// An object, with the place from which it was named.
struct Subject {
  QString expression;
  std::optional<replay::Value> value;  // without it, the expression is evaluated
  replay::Moment moment;
  std::uint32_t thread = 0;
  std::size_t frame = 0;
};

/// What a job has, on the cursor's thread.
struct Inquiry {
  const replay::Recording& recording;
  const replay::State* state;  // of the moment that is shown
  std::size_t frame;
  JobQueue& queue;

  /// Throws replay::Cancelled if the job must end or give way.
  void check() const {
    if (!queue.mayGoOn()) throw replay::Cancelled();
  }
  /// The subject's state and value.
  [[nodiscard]] Result<std::pair<replay::State, replay::Value>> find(const Subject& subject) const;
};

/// Holds the moment that every pane follows. The recording is asked on one thread of the cursor's own, and the answers
/// come back on the caller's. A move comes before all other work.
class Cursor : public QObject {
  Q_OBJECT

 public:
  enum class Aspect : std::uint8_t { History, Origin, Memory };
  using Work = std::function<void(const Inquiry&)>;
  using Search = std::function<Result<replay::Moment>(const Inquiry&, replay::Moment from, std::uint32_t thread)>;

  explicit Cursor(QObject* parent = nullptr);
  ~Cursor() override;

  /// Once. An empty `where` is the crash, or else the start.
  void open(const std::filesystem::path& dump, replay::OpenOptions options, const QString& where);
  /// Null until opened(). Only its summary, its sources and their names may be used outside a job.
  [[nodiscard]] const replay::Recording* recording() const { return opened_; }
  [[nodiscard]] QString nameOf(const replay::Source* source) const { return names_.value(source); }
  /// Whether it has only the end of the dump, with other numbers for its steps.
  [[nodiscard]] bool isPreview() const { return isPreview_; }
  /// Null until the first moved().
  [[nodiscard]] const Snapshot* snapshot() const { return snapshot_.get(); }
  [[nodiscard]] bool isBusy(JobQueue::Urgency upTo = JobQueue::Urgency::List) const { return queue_->isBusy(upTo); }

  void goTo(replay::Moment moment);
  void goTo(const QString& where);
  /// To what a search finds, unless a later move overtakes it. Back does not return to the places of a scrub.
  void goBy(Search search, bool isScrub = false);
  void step(replay::Stride stride, replay::Direction direction);
  /// With `wraps`, the first hit follows the last.
  void goToLine(const replay::Source* source, std::uint32_t line, replay::Direction direction, bool wraps);
  /// Of the snapshot's line, from 1, or else its last.
  void goToHit(std::uint64_t number);
  void goToWrite(const Subject& subject, replay::Direction direction);
  /// Among the places that it has been.
  void retrace(replay::Direction direction);
  void selectFrame(std::size_t frame);
  void selectThread(std::uint32_t thread);
  void setWatches(const QStringList& expressions);
  [[nodiscard]] const QStringList& watches() const { return watches_; }

  /// At the snapshot's moment and frame.
  [[nodiscard]] Subject subject(const QString& expression, std::optional<replay::Value> value = {}) const;
  /// About the snapshot's moment. It is dropped once the cursor has moved.
  [[nodiscard]] Request askNow(Work work);
  /// The same with little effort, and again with all when there is time, unless it returns that its answer was whole.
  [[nodiscard]] Request askNearFirst(std::function<bool(const Inquiry&, replay::Effort)> work);
  /// About the whole recording.
  [[nodiscard]] Request ask(Work work, JobQueue::Urgency urgency = JobQueue::Urgency::List);

 signals:
  void progressed(int percent);
  void opened();
  void moved();
  /// The cursor stays where it was.
  void failed(const reel::Error& error);
  /// Any pane may ask the others for these.
  void inspected(reel::viewer::Cursor::Aspect aspect, const reel::viewer::Subject& subject);
  void sourceWanted(const reel::replay::Source* source);

 private:
  struct Worker;
  using Move = std::function<Result<void>(Worker&)>;
  enum class Trace : std::uint8_t { Kept, None };

  void move(Move change, Trace trace = Trace::Kept);
  void arrive(std::shared_ptr<const Snapshot> snapshot, Trace trace);

  std::unique_ptr<Worker> worker_;
  std::unique_ptr<JobQueue> queue_;  // goes first
  std::atomic<std::uint64_t> moves_ = 0;
  std::atomic<std::uint64_t> jumps_ = 0;  // the latest move that needs none before it
  const replay::Recording* opened_ = nullptr;
  QHash<const replay::Source*, QString> names_;
  bool isPreview_ = false;
  std::shared_ptr<const Snapshot> snapshot_;
  QStringList watches_;
  std::vector<replay::Moment> visited_;
  std::size_t visit_ = 0;
};

QString toQString(std::string_view text);
/// A tooltip that shows recorded text as it is, whatever markup is in it.
QString plainToolTip(const QString& text);

}  // namespace reel::viewer
