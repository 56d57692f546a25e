#pragma once

#include <QAbstractScrollArea>

#include "reel/replay/overview.h"
#include "reel/viewer/bookmarks.h"

namespace reel::viewer {

/// A ruler, tracks of CPU and memory, a flame chart for each thread and a bar for each other process. It paints what
/// was sampled last, scaled, while the cursor's thread samples anew, so painting costs the same at any zoom.
class TimelineView : public QAbstractScrollArea {
 public:
  TimelineView(Cursor& cursor, Bookmarks& bookmarks, std::function<void(std::uint32_t pid)> openProcess);

  /// Of the time that is in view.
  [[nodiscard]] double spanNs() const { return toNs_ - fromNs_; }
  [[nodiscard]] const replay::Flames& flames() const { return flames_; }

 protected:
  // timeline_view.cpp
  bool viewportEvent(QEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  // timeline_painting.cpp
  void paintEvent(QPaintEvent* event) override;

 private:
  struct Band {
    enum class Kind : std::uint8_t { Thread, Process, Cpu, Memory };
    Kind kind = Kind::Thread;
    std::size_t index = 0;  // of its lane or process
    int top = 0;            // under the ruler
    int height = 0;
  };

  void setView(double fromNs, double toNs);
  void zoom(double factor, double aroundNs);
  void sample();
  void layOut();
  void follow();
  void revealThread();
  void scrub(double timeNs, std::uint32_t thread);
  [[nodiscard]] int rowHeight() const { return fontMetrics().height() + 2; }
  [[nodiscard]] int rulerHeight() const { return rowHeight() + 3; }
  [[nodiscard]] int left() const { return 13 * fontMetrics().horizontalAdvance('0'); }
  [[nodiscard]] int columns() const { return std::max(viewport()->width() - left() - 4, 1); }
  [[nodiscard]] double xOf(double timeNs) const { return left() + (timeNs - fromNs_) / spanNs() * columns(); }
  [[nodiscard]] double timeAt(double x) const { return fromNs_ + (x - left()) / columns() * spanNs(); }
  [[nodiscard]] int yOf(const Band& band) const;
  [[nodiscard]] const Band* bandAt(int y) const;
  [[nodiscard]] const replay::Flames::Block* blockAt(QPoint point) const;

  void paintRuler(QPainter& painter) const;
  void paintLane(QPainter& painter, const Band& band) const;
  void paintProcess(QPainter& painter, const Band& band) const;
  void paintTrack(QPainter& painter, const Band& band) const;
  void paintLabel(QPainter& painter, const Band& band, const QString& text, bool isCurrent = false) const;

  Cursor& cursor_;
  Bookmarks& bookmarks_;
  const replay::Summary& summary_;
  std::function<void(std::uint32_t)> openProcess_;
  std::shared_ptr<std::optional<replay::Overview>> overview_ =
      std::make_shared<std::optional<replay::Overview>>();  // only for jobs
  double startNs_;
  double endNs_;
  double fromNs_;
  double toNs_;
  replay::Flames flames_;
  std::vector<Band> bands_;
  Request request_;
  std::uint32_t scrubbed_ = 0;  // the thread
  double heldNs_ = 0;           // under the mouse, while it pans
};

}  // namespace reel::viewer
