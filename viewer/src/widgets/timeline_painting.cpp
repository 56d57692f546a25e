#include <QPainter>

#include "widgets/theme.h"
#include "widgets/timeline_view.h"

namespace reel::viewer {
namespace {

using Pin = replay::Flames::Pin;

/// With as many digits as tell one tick from the next.
QString tickText(double timeNs, double strideNs, double lastNs) {
  const int power = std::clamp(static_cast<int>(std::log10(std::max(lastNs, 1.0))) / 3, 0, 3);
  const int digits = std::max(0, 3 * power - static_cast<int>(std::floor(std::log10(strideNs))));
  return QString::number(timeNs / std::pow(1000, power), 'f', digits) + std::array{"ns", "us", "ms", "s"}[power];
}

void paintFlag(QPainter& painter, double x, int top, int size, const QColor& color) {
  painter.setPen(Qt::NoPen);
  painter.setBrush(color);
  painter.drawPolygon(QPolygonF{{x - size * 0.6, 1.0 * top}, {x + size * 0.6, 1.0 * top}, {x, 1.0 * top + size}});
}

}  // namespace

void TimelineView::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(viewport());
  const Theme& theme = Theme::current();
  const QRect all = viewport()->rect();
  painter.fillRect(all, palette().base());
  painter.fillRect(0, 0, left() - 2, all.height(), palette().alternateBase());
  for (const Band& band : bands_) {
    if (yOf(band) + band.height < 0 || yOf(band) > all.height()) continue;
    painter.fillRect(0, yOf(band) + band.height, all.width(), 1, palette().window());
    band.kind == Band::Kind::Thread    ? paintLane(painter, band)
    : band.kind == Band::Kind::Process ? paintProcess(painter, band)
                                       : paintTrack(painter, band);
  }
  painter.setPen(theme.quiet);
  if (flames_.lanesLeftOut != 0)
    painter.drawText(left(), yOf(bands_.back()) + bands_.back().height + rowHeight() - 2,
                     QString("%L1 more threads run here; zoom in to see them").arg(flames_.lanesLeftOut));
  paintRuler(painter);
  painter.setClipRect(all.adjusted(left() - 4, 0, 0, 0));
  painter.setRenderHint(QPainter::Antialiasing);
  for (const auto& [moment, mark] : bookmarks_.all())
    paintFlag(painter, xOf(static_cast<double>(mark.timeNs)), rulerHeight() - 9, 9, theme.keyword);
  if (const Snapshot* now = cursor_.snapshot()) {
    const double x = std::round(std::clamp(xOf(static_cast<double>(now->timeNs)), -10.0, all.width() + 10.0)) + 0.5;
    painter.setPen(theme.danger);
    painter.drawLine(QLineF(x, 0, x, all.height()));
    paintFlag(painter, x, 0, 7, theme.danger);
  }
}

void TimelineView::paintRuler(QPainter& painter) const {
  painter.fillRect(0, 0, viewport()->width(), rulerHeight(), palette().window());
  const double least = spanNs() * 16 * fontMetrics().horizontalAdvance('0') / columns();
  const double power = std::pow(10, std::floor(std::log10(least)));
  const double stride = std::max(power * (least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10), 1.0);
  painter.setPen(Theme::current().quiet);
  painter.drawText(QRect(4, 0, left(), rulerHeight()), Qt::AlignVCenter,
                   toQString(replay::formatDuration(std::llround(spanNs()))) + " wide");
  for (auto tick = static_cast<std::int64_t>(std::ceil(fromNs_ / stride)); static_cast<double>(tick) * stride <= toNs_;
       ++tick) {
    const int x = static_cast<int>(xOf(static_cast<double>(tick) * stride));
    const QString text = tickText(static_cast<double>(tick) * stride, stride, toNs_);
    painter.drawLine(x, rulerHeight() / 3, x, rulerHeight() - 1);
    if (x + 4 + fontMetrics().horizontalAdvance(text) < viewport()->width())
      painter.drawText(QRect(x + 4, 0, 200, rulerHeight()), Qt::AlignVCenter, text);
  }
}

void TimelineView::paintLabel(QPainter& painter, const Band& band, const QString& text, bool isCurrent) const {
  const int top = std::clamp(rulerHeight(), yOf(band), yOf(band) + band.height - rowHeight());
  painter.setPen(isCurrent                         ? Theme::current().accent
                 : band.kind == Band::Kind::Thread ? palette().color(QPalette::Text)
                                                   : Theme::current().quiet);
  painter.drawText(QRect(4, top + 1, left() - 8, rowHeight()), Qt::AlignVCenter,
                   fontMetrics().elidedText(text, Qt::ElideRight, left() - 8));
}

void TimelineView::paintLane(QPainter& painter, const Band& band) const {
  const Theme& theme = Theme::current();
  const replay::Flames::Lane& lane = flames_.lanes[band.index];
  const auto thread = std::ranges::find(summary_.threads, lane.thread, &replay::ThreadSummary::number);
  paintLabel(painter, band,
             QString("%1 %2").arg(lane.thread).arg(thread != summary_.threads.end() ? toQString(thread->name) : ""),
             cursor_.snapshot() != nullptr && cursor_.snapshot()->thread == lane.thread);
  const int height = rowHeight();
  const int top = yOf(band) + 6;
  const int narrowest = 4 * fontMetrics().horizontalAdvance('0');
  const double first = left();
  const double count = columns();
  const auto columnOf = [&](double timeNs) {
    return static_cast<int>(first + std::round(std::clamp((timeNs - fromNs_) / spanNs(), 0.0, 1.0) * count));
  };
  painter.setPen(palette().color(QPalette::Text));
  for (const replay::Flames::Block& block : lane.blocks) {
    const int y = top + static_cast<int>(block.depth) * height;
    if (y + height < 0 || y > viewport()->height()) continue;
    const int x = columnOf(block.fromNs);
    const int width = columnOf(block.toNs) - x;
    painter.fillRect(x, y, width > 3 ? width - 1 : width, height - 1, theme.of(block.function));
    if (width > narrowest)
      painter.drawText(QRect(x + 3, y, width - 5, height - 1), Qt::AlignVCenter,
                       fontMetrics().elidedText(toQString(block.function), Qt::ElideRight, width - 5));
  }
  std::vector<Pin> pins = lane.pins;
  std::ranges::stable_sort(pins, {}, [](const Pin& pin) { return pin.kind >= Pin::Kind::Exception; });  // on top
  for (const Pin& pin : pins) {
    const QColor color =
        std::array{theme.literal, theme.accent, theme.danger, theme.quiet}[static_cast<std::size_t>(pin.kind)];
    if (pin.timeNs < fromNs_ || pin.timeNs > toNs_) continue;
    pin.kind == Pin::Kind::Gap
        ? painter.fillRect(columnOf(pin.timeNs) - 2, yOf(band), 4, band.height, QBrush(color, Qt::Dense4Pattern))
        : painter.fillRect(columnOf(pin.timeNs) - 1, yOf(band), 3, pin.kind == Pin::Kind::Exception ? 10 : 5, color);
  }
}

void TimelineView::paintProcess(QPainter& painter, const Band& band) const {
  const replay::ProcessSummary& process = summary_.processes[band.index];
  paintLabel(painter, band, QString("pid %1").arg(process.pid));
  const auto xAt = [&](std::uint64_t clockNs) {
    return static_cast<int>(std::clamp<double>(
        xOf(static_cast<double>(clockNs) - static_cast<double>(summary_.startNs)), left(), left() + columns()));
  };
  const QRect bar(QPoint(xAt(process.startNs), yOf(band) + 1),
                  QPoint(xAt(process.end ? process.end->endNs : UINT64_MAX), yOf(band) + rowHeight()));
  painter.fillRect(bar, palette().window());
  painter.drawText(bar.adjusted(3, 0, 0, 0), Qt::AlignVCenter,
                   toQString(process.command.empty() ? "" : process.command.front()) + " – double-click to open");
}

void TimelineView::paintTrack(QPainter& painter, const Band& band) const {
  const auto& samples = summary_.samples;
  const bool isCpu = band.kind == Band::Kind::Cpu;
  const auto valueAt = [&](double timeNs) {
    const auto after =
        std::partition_point(samples.begin() + 1, samples.end() - 1, [&](const format::SampleEntry* sample) {
          return static_cast<double>(sample->timeNs) < static_cast<double>(summary_.startNs) + timeNs;
        });
    return isCpu ? after[0]->cpuPercentSince(*after[-1]) : static_cast<double>(after[0]->residentBytes) / 1e6;
  };
  std::vector<double> values(columns());
  for (int column = 0; column < columns(); ++column) values[column] = valueAt(timeAt(left() + column));
  const double most = std::max(std::ranges::max(values), isCpu ? 100.0 : 1e-3);
  QColor color = isCpu ? Theme::current().accent : Theme::current().literal;
  color.setAlpha(90);
  for (auto first = values.begin(); first != values.end();) {
    const auto end = std::find_if(first, values.end(), [&](double value) { return value != *first; });
    const int height = static_cast<int>(std::ceil(*first / most * (band.height - 1)));
    painter.fillRect(left() + static_cast<int>(first - values.begin()), yOf(band) + band.height - height,
                     static_cast<int>(end - first), height, color);
    first = end;
  }
  const double now = valueAt(cursor_.snapshot() != nullptr ? static_cast<double>(cursor_.snapshot()->timeNs) : 0);
  paintLabel(painter, band, QString(isCpu ? "CPU %1%" : "RAM %1 MB").arg(now, 0, 'f', 0));
}

}  // namespace reel::viewer
