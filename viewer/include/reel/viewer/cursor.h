#pragma once

#include <QObject>
#include <QString>
#include <QStringList>
#include <QThreadPool>

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "reel/replay/navigation.h"
#include "reel/replay/state.h"

namespace reel::viewer {

struct FrameRow {
  QString call;
  QString place;
};

struct VariableRow {
  QString name;
  QString text;
  QString type;
  QString doubt;  // why it is not exact, in a sentence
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
  std::uint64_t hit = 0;      // of that line: those up to and including the moment
  std::uint64_t hitCount = 0;
  std::vector<FrameRow> frames;
  std::vector<VariableRow> locals;
  std::vector<VariableRow> watches;
  std::uint64_t globalCount = 0;
};

/// Holds the moment that every pane follows. The recording is asked on one thread of the cursor's own, in the order of
/// the requests, and the answers come back as signals. Work for a moment that has been left is dropped.
class Cursor : public QObject {
  Q_OBJECT

 public:
  using Rows = std::vector<VariableRow>;
  using HitCounts = std::map<std::uint32_t, std::uint64_t>;

  explicit Cursor(QObject* parent = nullptr);
  ~Cursor() override;

  /// An empty `where` is the crash, or else the start.
  void open(const std::filesystem::path& dump, replay::OpenOptions options, const QString& where);
  /// Null until opened(). Only its summary and its sources may be used outside the cursor.
  [[nodiscard]] const replay::Recording* recording() const { return opened_; }
  /// Null until the first moved().
  [[nodiscard]] const Snapshot* snapshot() const { return snapshot_.get(); }
  [[nodiscard]] bool isBusy() const { return pending_ != 0; }

  void goTo(replay::Moment moment);
  void goTo(const QString& where);
  void step(replay::Stride stride, replay::Direction direction);
  /// The line's next hit; after its last, its first.
  void goToLine(const replay::Source* source, std::uint32_t line);
  /// Of the snapshot's line, from 1.
  void goToHit(std::uint64_t number);
  void selectFrame(std::size_t frame);
  void selectThread(std::uint32_t thread);
  void setWatches(const QStringList& expressions);
  [[nodiscard]] const QStringList& watches() const { return watches_; }

  /// `done` is not called if the cursor moves first. Without a parent, the rows are the globals.
  void fetchRows(const std::optional<replay::Value>& parent, std::uint64_t first, std::uint64_t count,
                 std::function<void(Rows)> done);
  void fetchHitCounts(const replay::Source* source, std::function<void(HitCounts)> done);

 signals:
  void progressed(int percent);
  void opened();
  void moved();
  /// The cursor stays where it was.
  void failed(const reel::Error& error);

 private:
  struct Worker;
  using Move = std::function<Result<void>(Worker&)>;

  /// Runs `work` on the cursor's thread, and what that returns on this one.
  void post(std::function<std::function<void()>()> work);
  void move(Move change);

  std::unique_ptr<Worker> worker_;
  QThreadPool pool_;
  std::atomic<std::uint64_t> moves_ = 0;
  std::atomic<bool> isClosing_ = false;
  int pending_ = 0;
  const replay::Recording* opened_ = nullptr;
  std::shared_ptr<const Snapshot> snapshot_;
  QStringList watches_;
};

QString toQString(std::string_view text);

}  // namespace reel::viewer
