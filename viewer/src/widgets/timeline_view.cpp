#include "widgets/timeline_view.h"

#include <QMouseEvent>
#include <QScrollBar>
#include <QToolTip>

#include "widgets/panes.h"

namespace reel::viewer {
namespace {

constexpr double kShortestNs = 50;
constexpr std::size_t kMostProcesses = 64;

replay::Overview& overviewIn(std::optional<replay::Overview>& kept, const Inquiry& inquiry) {
  return kept ? *kept : kept.emplace(inquiry.recording);
}

}  // namespace

TimelineView::TimelineView(Cursor& cursor, Bookmarks& bookmarks, std::function<void(std::uint32_t)> openProcess)
    : cursor_(cursor),
      bookmarks_(bookmarks),
      summary_(cursor.recording()->summary()),
      openProcess_(std::move(openProcess)),
      startNs_(static_cast<double>(summary_.durationNs - std::min(summary_.windowNs, summary_.durationNs))),
      endNs_(std::max(static_cast<double>(summary_.durationNs), startNs_ + kShortestNs)),
      fromNs_(startNs_),
      toNs_(endNs_) {
  setObjectName("timeline");
  setFont(QFont(font().family(), font().pointSize() - 1));
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOn);
  setFocusPolicy(Qt::StrongFocus);
  verticalScrollBar()->setSingleStep(rowHeight());
  // A quiet thread may reach further back than the window of a ring.
  if (!cursor.isPreview()) startNs_ = 0;
  connect(&cursor, &Cursor::moved, this, &TimelineView::follow);
  connect(&bookmarks, &Bookmarks::changed, viewport(), qOverload<>(&QWidget::update));
}

void TimelineView::setView(double fromNs, double toNs) {
  const double span = std::clamp(toNs - fromNs, kShortestNs, endNs_ - startNs_);
  fromNs_ = std::clamp(fromNs, startNs_, std::max(endNs_ - span, startNs_));
  toNs_ = fromNs_ + span;
  sample();
}

void TimelineView::zoom(double factor, double aroundNs) {
  factor = std::max(factor, kShortestNs / spanNs());
  setView(aroundNs - (aroundNs - fromNs_) * factor, aroundNs + (toNs_ - aroundNs) * factor);
}

void TimelineView::sample() {
  viewport()->update();
  request_ =
      cursor_.ask([this, overview = overview_, from = fromNs_, to = toNs_, count = columns()](const Inquiry& inquiry) {
        inquiry.queue.answer([this, flames = overviewIn(*overview, inquiry).sample(from, to, count)]() mutable {
          const bool isFirst = std::exchange(flames_, std::move(flames)).lanes.empty();
          layOut();
          if (isFirst) revealThread();
        });
      });
}

void TimelineView::layOut() {
  bands_.clear();
  int top = 0;
  const auto add = [&](Band::Kind kind, std::size_t index, int height) {
    bands_.push_back({kind, index, std::exchange(top, top + height + 1), height});
  };
  if (summary_.samples.size() > 1)
    add(Band::Kind::Cpu, 0, rowHeight() + 2), add(Band::Kind::Memory, 0, rowHeight() + 2);
  for (std::size_t i = 0; i < flames_.lanes.size(); ++i)
    add(Band::Kind::Thread, i, rowHeight() * static_cast<int>(std::max(flames_.lanes[i].depth, 1U)) + 7);
  for (std::size_t i = 0; i < std::min(summary_.processes.size(), kMostProcesses); ++i) {
    if (i != summary_.process) add(Band::Kind::Process, i, rowHeight() + 2);
  }
  const int room = viewport()->height() - rulerHeight();
  verticalScrollBar()->setRange(0, std::max(top + (flames_.lanesLeftOut != 0 ? rowHeight() : 0) - room, 0));
  verticalScrollBar()->setPageStep(room);
  viewport()->update();
}

void TimelineView::follow() {
  const auto now = static_cast<double>(cursor_.snapshot()->timeNs);
  if (now < fromNs_ - 1 || now > toNs_ + 1) setView(now - spanNs() / 2, now + spanNs() / 2);
  revealThread();
}

void TimelineView::revealThread() {
  for (const Band& band : cursor_.snapshot() != nullptr ? std::span(bands_) : std::span<Band>()) {
    const int shown = std::min(yOf(band) + band.height, viewport()->height()) - std::max(yOf(band), rulerHeight());
    const bool isHidden = shown < std::min(band.height, (viewport()->height() - rulerHeight()) / 2);
    if (isHidden && band.kind == Band::Kind::Thread && flames_.lanes[band.index].thread == cursor_.snapshot()->thread)
      verticalScrollBar()->setValue(band.top);
  }
  viewport()->update();
}

int TimelineView::yOf(const Band& band) const { return rulerHeight() + band.top - verticalScrollBar()->value(); }

const TimelineView::Band* TimelineView::bandAt(int y) const {
  const auto found =
      std::ranges::find_if(bands_, [&](const Band& band) { return y >= yOf(band) && y <= yOf(band) + band.height; });
  return found != bands_.end() && y >= rulerHeight() ? &*found : nullptr;
}

const replay::Flames::Block* TimelineView::blockAt(QPoint point) const {
  const Band* band = bandAt(point.y());
  if (band == nullptr || band->kind != Band::Kind::Thread) return nullptr;
  const auto& blocks = flames_.lanes[band->index].blocks;
  const auto found = std::ranges::find_if(blocks, [&, time = timeAt(point.x())](const replay::Flames::Block& block) {
    return std::cmp_equal(block.depth, std::max(point.y() - yOf(*band) - 6, 0) / rowHeight()) && block.fromNs <= time &&
           time < block.toNs;
  });
  return found != blocks.end() ? &*found : nullptr;
}

void TimelineView::scrub(double timeNs, std::uint32_t thread) {
  cursor_.goBy(
      [overview = overview_, timeNs = std::clamp(timeNs, fromNs_, toNs_), thread](const Inquiry& inquiry,
                                                                                  replay::Moment, std::uint32_t) {
        const auto moment = overviewIn(*overview, inquiry).momentAt(thread, timeNs);
        return moment ? *moment : inquiry.recording.momentAtTime(static_cast<std::uint64_t>(timeNs));
      },
      true);
}

bool TimelineView::viewportEvent(QEvent* event) {
  if (event->type() != QEvent::ToolTip) return QAbstractScrollArea::viewportEvent(event);
  const auto* help = static_cast<QHelpEvent*>(event);
  const replay::Flames::Block* block = blockAt(help->pos());
  const QString text = block != nullptr
                           ? QString("%1, about %2")
                                 .arg(toQString(block->function),
                                      toQString(replay::formatDuration(std::llround(block->toNs - block->fromNs))))
                           : "Drag to move the cursor. The wheel zooms, and the right button pans.\nDouble-click a "
                             "call to fit it, or a process to open it.";
  QToolTip::showText(help->globalPos(), plainToolTip(text), viewport());
  return true;
}

void TimelineView::resizeEvent(QResizeEvent* event) {
  layOut();
  if (event->size().width() != event->oldSize().width()) sample();
}

void TimelineView::wheelEvent(QWheelEvent* event) {
  if (event->position().x() < left() || event->modifiers() == Qt::ShiftModifier)
    return QAbstractScrollArea::wheelEvent(event);
  const double shift = -spanNs() * event->angleDelta().x() / 1200;
  shift != 0 ? setView(fromNs_ + shift, toNs_ + shift)
             : zoom(std::pow(1.5, -event->angleDelta().y() / 120.0), timeAt(event->position().x()));
}

void TimelineView::mousePressEvent(QMouseEvent* event) {
  const Band* band = bandAt(event->pos().y());
  scrubbed_ = band != nullptr && band->kind == Band::Kind::Thread ? flames_.lanes[band->index].thread : 0;
  heldNs_ = timeAt(event->position().x());
  if (event->button() == Qt::LeftButton && event->pos().x() < left() && scrubbed_ != 0)
    return cursor_.selectThread(scrubbed_);
  mouseMoveEvent(event);
}

void TimelineView::mouseMoveEvent(QMouseEvent* event) {
  const double time = timeAt(event->position().x());
  if (event->buttons() == Qt::LeftButton) return scrub(time, scrubbed_);
  if (time != heldNs_) setView(fromNs_ + heldNs_ - time, toNs_ + heldNs_ - time);
}

void TimelineView::mouseDoubleClickEvent(QMouseEvent* event) {
  if (const Band* band = bandAt(event->pos().y()); band != nullptr && band->kind == Band::Kind::Process)
    return openProcess_(summary_.processes[band->index].pid);
  const replay::Flames::Block* block = blockAt(event->pos());
  const double margin = block != nullptr ? (block->toNs - block->fromNs) / 10 : 0;
  block != nullptr ? setView(block->fromNs - margin, block->toNs + margin) : setView(startNs_, endNs_);
}

void TimelineView::keyPressEvent(QKeyEvent* event) {
  const Snapshot* now = cursor_.snapshot();
  if (now == nullptr) return;
  const auto time = static_cast<double>(now->timeNs);
  const double stride = (event->key() == Qt::Key_Left ? -1 : 1) * spanNs() / 50;
  switch (event->key()) {
    case Qt::Key_Plus:
    case Qt::Key_Equal: return zoom(0.25, time);
    case Qt::Key_Minus: return zoom(4, time);
    case Qt::Key_0: return setView(startNs_, endNs_);
    case Qt::Key_Left:
    case Qt::Key_Right:
      if (time + stride < fromNs_ || time + stride > toNs_) setView(fromNs_ + 10 * stride, toNs_ + 10 * stride);
      return scrub(time + stride, now->thread);
    default: QAbstractScrollArea::keyPressEvent(event);
  }
}

QWidget* newTimelinePane(Cursor& cursor, Bookmarks& bookmarks, std::function<void(std::uint32_t)> openProcess) {
  return new TimelineView(cursor, bookmarks, std::move(openProcess));
}

}  // namespace reel::viewer
