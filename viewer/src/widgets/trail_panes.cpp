// The panes about one object's past.
#include <QMouseEvent>
#include <QPainter>
#include <QTreeView>

#include "reel/viewer/feeds.h"
#include "widgets/panes.h"
#include "widgets/row_pane.h"
#include "widgets/theme.h"

namespace reel::viewer {
namespace {

/// The numbers of a list's rows over their steps. A click goes to the nearest.
class Plot : public QWidget {
 public:
  explicit Plot(RowPane& pane) : pane_(pane) {
    setObjectName("plot");
    setMinimumWidth(120);
    hide();
    connect(pane.model, &RowModel::modelReset, this, &Plot::reload);
    connect(pane.model, &RowModel::rowsInserted, this, &Plot::reload);
    connect(&pane.cursor, &Cursor::moved, this, qOverload<>(&QWidget::update));
  }

 protected:
  void paintEvent(QPaintEvent* /*event*/) override {
    QPainter painter(this);
    painter.fillRect(rect(), palette().base());
    // However many there are, each column of pixels has four points at most.
    QPolygonF line;
    for (auto first = points_.begin(); first != points_.end();) {
      const double x = std::floor(xOf(first->x()));
      const auto end =
          std::partition_point(first, points_.end(), [&](QPointF point) { return xOf(point.x()) < x + 1; });
      const auto [low, high] = std::minmax_element(first, end, [](QPointF a, QPointF b) { return a.y() < b.y(); });
      if (!line.isEmpty()) line << QPointF(x, line.back().y());
      for (const auto point : {low, high, end - 1}) line << QPointF(x, yOf(point->y()));
      first = end;
    }
    line << QPointF(width(), line.back().y());
    painter.setPen(QPen(Theme::current().accent, 1));
    painter.drawPolyline(line);
    painter.setPen(Theme::current().danger);
    if (const Snapshot* now = pane_.cursor.snapshot()) {
      const double x = std::clamp<double>(xOf(static_cast<double>(now->moment.step)), 0, width() - 1);
      painter.drawLine(QLineF(x, 0, x, height()));
    }
    painter.setPen(Theme::current().quiet);
    painter.drawText(rect().adjusted(4, 1, 0, 0), Qt::AlignTop, QString::number(high_, 'g', 10));
    painter.drawText(rect().adjusted(4, 0, 0, -1), Qt::AlignBottom, QString::number(low_, 'g', 10));
  }

  void mousePressEvent(QMouseEvent* event) override {
    const auto nearest = std::ranges::min_element(
        points_, {}, [&](QPointF point) { return std::abs(xOf(point.x()) - event->position().x()); });
    pane_.cursor.goTo(replay::Moment{static_cast<std::uint64_t>(nearest->x())});
  }

 private:
  void reload() {
    points_.clear();
    for (int i = 0; i < pane_.model->rowCount(); ++i) {
      const Row& row = *pane_.model->rowAt(pane_.model->index(i, 0));
      if (row.number && std::isfinite(*row.number))
        points_.emplace_back(static_cast<double>(row.moment->step), *row.number);
    }
    std::ranges::stable_sort(points_, {}, &QPointF::x);
    setVisible(points_.size() > 1);
    if (points_.empty()) return;
    low_ = std::ranges::min(points_, {}, &QPointF::y).y();
    high_ = std::ranges::max(points_, {}, &QPointF::y).y();
    update();
  }
  [[nodiscard]] double xOf(double step) const {
    return 4 + (width() - 24) * (step - points_.front().x()) / std::max(points_.back().x() - points_.front().x(), 1.0);
  }
  [[nodiscard]] double yOf(double number) const {
    const int margin = fontMetrics().height() + 3;
    return height() - margin - (height() - 2 * margin) * (high_ > low_ ? (number - low_) / (high_ - low_) : 0.5);
  }

  RowPane& pane_;
  std::vector<QPointF> points_;
  double low_ = 0;
  double high_ = 0;
};

}  // namespace

QWidget* newHistoryPane(Cursor& cursor) {
  auto* pane = new RowPane(cursor, "history", RowPane::Shape::List, momentHeads() + QStringList{"Line", "Value"},
                           {12, 13, 7, 20, 0});
  const auto subject = std::make_shared<Subject>();
  const auto list = [pane, subject] {
    const QString typed = pane->findChild<QLineEdit*>("historyOf")->text().trimmed();
    if (typed != subject->expression) *subject = pane->cursor.subject(typed);
    pane->search(historyFeed(*subject, pane->findChild<QLineEdit*>("historyCondition")->text().trimmed()),
                 "It has no such write.");
  };
  QLineEdit* object = pane->addBox("historyOf", "The writes to: an expression", 1, list);
  QLineEdit* condition = pane->addBox("historyCondition", "If: a condition, as in $new < $old", 1, list);
  pane->body->addWidget(new Plot(*pane), 1);
  pane->setFocusProxy(object);
  pane->setEmptyText("Choose a variable and press Ctrl+H, to see each write to it.");
  QObject::connect(&cursor, &Cursor::moved, pane, [pane] { pane->markCurrent(); });
  QObject::connect(pane->model, &RowModel::fed, pane, [pane] {
    constexpr int kMostRowsUnasked = 200'000;  // the plot wants them all
    if (!pane->view->hasFocus() || !pane->view->currentIndex().isValid()) pane->markCurrent();
    if (pane->model->rowCount() < kMostRowsUnasked) pane->model->fetchMore({});
  });
  QObject::connect(&cursor, &Cursor::inspected, pane, [=](Cursor::Aspect aspect, const Subject& chosen) {
    if (aspect != Cursor::Aspect::History) return;
    *subject = chosen;
    object->setText(chosen.expression);
    condition->clear();
    list();
  });
  return pane;
}

QWidget* newOriginPane(Cursor& cursor) {
  auto* pane =
      new RowPane(cursor, "origin", RowPane::Shape::Tree, {"Value", "Step", "Line", "Source"}, {42, 11, 19, 0});
  const auto list = [pane](const Subject& subject) { pane->search(originFeed(subject), {}); };
  QLineEdit* object =
      pane->addBox("originOf", "Where did this come from: an expression; empty for why this line ran", 1,
                   [=] { list(pane->cursor.subject(pane->findChild<QLineEdit*>("originOf")->text().trimmed())); });
  pane->setFocusProxy(object);
  pane->setEmptyText("Choose a variable and press Ctrl+Y, to follow its value back to where it came from.");
  QObject::connect(pane->model, &RowModel::fed, pane, [pane] {
    qobject_cast<QTreeView*>(pane->view)->expandAll();
    pane->view->setCurrentIndex(pane->model->index(0, 0));
    pane->view->setFocus();
  });
  QObject::connect(&cursor, &Cursor::inspected, pane, [=](Cursor::Aspect aspect, const Subject& chosen) {
    if (aspect == Cursor::Aspect::Origin) object->setText(chosen.expression), list(chosen);
  });
  return pane;
}

}  // namespace reel::viewer
