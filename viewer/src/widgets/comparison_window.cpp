#include "reel/viewer/comparison_window.h"

#include <QFile>
#include <QMenuBar>
#include <QSplitter>
#include <QStatusBar>
#include <QTabWidget>

#include "reel/replay/comparison.h"
#include "widgets/panes.h"
#include "widgets/row_pane.h"
#include "widgets/theme.h"

namespace reel::viewer {
namespace {

constexpr std::size_t kMostDifferences = 20;

QString nameOf(const std::filesystem::path& dump) { return QFile::decodeName(dump.filename().c_str()); }

}  // namespace

ComparisonWindow::ComparisonWindow() : rows_(new QSplitter(Qt::Vertical)), runs_(new QSplitter) {
  resize(1366, 768);
  Theme::applyChosen();
  rows_->addWidget(runs_);
  setCentralWidget(rows_);
  for (std::size_t side = 0; side < cursors_.size(); ++side) runs_->addWidget(new QWidget);
  menuBar()->addMenu("&File")->addAction("&Quit", Qt::CTRL | Qt::Key_Q, this, &QWidget::close);
  QMenu* menu = menuBar()->addMenu("&Go");
  for (const auto direction : {replay::Direction::Forward, replay::Direction::Backward}) {
    for (const auto stride : {replay::Stride::Over, replay::Stride::Into, replay::Stride::Out}) {
      menu->addAction(textOfStep(stride, direction) + " in both", keysOfStep(stride, direction), this, [=, this] {
        for (Cursor& cursor : cursors_) cursor.step(stride, direction);
      });
    }
  }
}

// The panes must go before their cursors.
ComparisonWindow::~ComparisonWindow() { delete takeCentralWidget(); }

void ComparisonWindow::open(const std::filesystem::path& good, const std::filesystem::path& bad,
                            const replay::OpenOptions& options) {
  setWindowTitle(QString("%1 and %2 – Reel").arg(nameOf(good), nameOf(bad)));
  const replay::OpenOptions ofGood{.symbols = options.symbols};
  for (Cursor& cursor : cursors_) {
    connect(&cursor, &Cursor::failed, this, &ComparisonWindow::fail);
    connect(&cursor, &Cursor::progressed, this,
            [this](int percent) { statusBar()->showMessage(QString("Indexing: %1%").arg(percent)); });
    connect(&cursor, &Cursor::moved, statusBar(), &QStatusBar::clearMessage);
  }
  connect(cursors_.data(), &Cursor::opened, this, [=, this] { addRun(0, good), cursors_[1].open(bad, options, {}); });
  connect(&cursors_[1], &Cursor::opened, this, [=, this] { addRun(1, bad), addDifferences(good, ofGood); });
  cursors_[0].open(good, ofGood, {});
}

void ComparisonWindow::addRun(std::size_t side, const std::filesystem::path& dump) {
  Cursor& cursor = cursors_.at(side);
  QStringList figures;
  for (const replay::Figure& figure : replay::figuresOf(cursor.recording()->summary()))
    figures << toQString(figure.name) + " " + toQString(figure.text);
  auto* title = new QLabel(QString("%1: %2   %3").arg(side == 0 ? "Good" : "Bad", nameOf(dump), figures.join(", ")));
  title->setTextFormat(Qt::PlainText);
  title->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  title->setIndent(4);
  auto* state = new QSplitter;
  state->addWidget(newVariablesPane(cursor));
  auto* tabs = new QTabWidget;
  tabs->addTab(newStackPane(cursor), "Call stack");
  // In the order of Cursor::Aspect.
  tabs->addTab(newHistoryPane(cursor), "History");
  tabs->addTab(newOriginPane(cursor), "Origin");
  tabs->addTab(newMemoryPane(cursor), "Memory");
  connect(&cursor, &Cursor::inspected, tabs,
          [tabs](Cursor::Aspect aspect) { tabs->setCurrentIndex(1 + std::to_underlying(aspect)); });
  state->addWidget(tabs);
  state->setSizes({2000, 3000});
  auto* panes = new QSplitter(Qt::Vertical);
  panes->addWidget(newSourcePane(cursor));
  panes->addWidget(state);
  panes->setSizes({3000, 2000});
  auto* layout = new QVBoxLayout(runs_->widget(static_cast<int>(side)));
  layout->setContentsMargins(0, 4, 0, 0);
  layout->addWidget(title);
  layout->addWidget(panes, 1);
  runs_->setSizes({1000, 1000});
}

void ComparisonWindow::addDifferences(const std::filesystem::path& good, const replay::OpenOptions& options) {
  auto* pane = new RowPane(cursors_[1], "differences", RowPane::Shape::Tree,
                           {"Line", "The runs part in", "Good", "Bad"}, {24, 34, 40, 0});
  pane->setEmptyText("Comparing…");
  rows_->addWidget(pane);
  rows_->setSizes({4000, 1000});
  const auto list = [this, pane](const Rows& rows, const std::vector<replay::Difference>& differences) {
    pane->model->setRows(rows);
    pane->setEmptyText("The runs do not part.");
    connect(pane->view->selectionModel(), &QItemSelectionModel::currentRowChanged, this,
            [=, this](const QModelIndex& row) {
              if (!row.isValid()) return;
              const replay::Difference& chosen = differences[row.row()];
              if (chosen.good.moment) cursors_[0].goTo(*chosen.good.moment);
              if (chosen.bad.moment) cursors_[1].goTo(*chosen.bad.moment);
            });
    pane->view->setCurrentIndex(pane->model->index(0, 0));
    pane->view->setFocus();
  };
  // Only its own thread may ask a cursor's recording, so the comparison opens the good run once more.
  request_ = cursors_[1].ask([=, this](const Inquiry& inquiry) {
    const auto other = replay::Recording::open(good, options);
    if (!other) return inquiry.queue.answer([this, error = other.error()] { fail(error); });
    const auto differences = replay::compare(**other, inquiry.recording, kMostDifferences);
    Rows rows;
    for (const replay::Difference& one : differences) {
      const QString place =
          one.bad.moment ? toQString(inquiry.recording.placeOf(inquiry.recording.locationOf(*one.bad.moment))) : "";
      rows.push_back({{place, toQString(one.subject), toQString(one.good.text), toQString(one.bad.text)}});
    }
    inquiry.queue.answer([=] { list(rows, differences); });
  });
}

void ComparisonWindow::fail(const Error& error) {
  statusBar()->showMessage(toQString(error.message));
  if (onFailure) onFailure(error);
}

}  // namespace reel::viewer
