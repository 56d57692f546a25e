#include "reel/viewer/main_window.h"

#include <QDockWidget>
#include <QLabel>
#include <QProgressBar>
#include <QStatusBar>
#include <QToolBar>

#include "widgets/panes.h"

namespace reel::viewer {

using replay::Direction;
using replay::Stride;

MainWindow::MainWindow(Cursor& cursor, const QString& title) : cursor_(cursor) {
  setWindowTitle(title + " – Reel");
  setContextMenuPolicy(Qt::NoContextMenu);
  resize(1366, 768);
  addSteppingActions();
  addStatus();
  setCentralWidget(newSourcePane(cursor));

  auto* time = new QToolBar("Time", this);
  time->setMovable(false);
  time->addWidget(newTimePane(cursor));
  addToolBar(Qt::BottomToolBarArea, time);

  QDockWidget* variables = addPane("Variables", newVariablesPane(cursor));
  QDockWidget* stack = addPane("Call stack", newStackPane(cursor));
  resizeDocks({variables}, {width() * 2 / 5}, Qt::Horizontal);
  resizeDocks({variables, stack}, {height() * 3 / 5, height() * 3 / 10}, Qt::Vertical);
}

QDockWidget* MainWindow::addPane(const QString& title, QWidget* pane) {
  auto* dock = new QDockWidget(title, this);
  dock->setFeatures(QDockWidget::DockWidgetMovable);
  dock->setWidget(pane);
  addDockWidget(Qt::RightDockWidgetArea, dock);
  return dock;
}

void MainWindow::addSteppingActions() {
  QToolBar* bar = addToolBar("Stepping");
  bar->setMovable(false);
  const auto add = [&](const QString& text, const QString& meaning, const QKeySequence& keys, auto act) {
    QAction* action = bar->addAction(text, this, act);
    action->setShortcut(keys);
    action->setToolTip(QString("%1 (%2)").arg(meaning, keys.toString(QKeySequence::NativeText)));
  };
  const auto stepping = [this](Stride stride, Direction direction) {
    return [=, this] { cursor_.step(stride, direction); };
  };
  add("Start", "Go to the first step", Qt::ALT | Qt::Key_Home, [this] { cursor_.goTo(QString("start")); });
  bar->addSeparator();
  add("◀ Out", "Step back to where this function was called", Qt::CTRL | Qt::SHIFT | Qt::Key_F11,
      stepping(Stride::Out, Direction::Backward));
  add("◀ Over", "Step back, over calls", Qt::CTRL | Qt::Key_F10, stepping(Stride::Over, Direction::Backward));
  add("◀ Into", "Step back, into calls", Qt::CTRL | Qt::Key_F11, stepping(Stride::Into, Direction::Backward));
  bar->addSeparator();
  add("Into ▶", "Step, into calls", Qt::Key_F11, stepping(Stride::Into, Direction::Forward));
  add("Over ▶", "Step, over calls", Qt::Key_F10, stepping(Stride::Over, Direction::Forward));
  add("Out ▶", "Step until this function has returned", Qt::SHIFT | Qt::Key_F11,
      stepping(Stride::Out, Direction::Forward));
  bar->addSeparator();
  add("End", "Go to the end, or the crash", Qt::ALT | Qt::Key_End, [this] { cursor_.goTo(QString("end")); });
}

void MainWindow::addStatus() {
  auto* account = new QLabel(this);
  account->setObjectName("account");
  account->setTextFormat(Qt::PlainText);
  auto* progress = new QProgressBar(this);
  progress->setFormat("Indexing: %p%");
  statusBar()->addPermanentWidget(progress);
  statusBar()->addPermanentWidget(account);
  connect(&cursor_, &Cursor::progressed, progress, &QProgressBar::setValue);
  connect(&cursor_, &Cursor::moved, statusBar(), &QStatusBar::clearMessage);
  connect(&cursor_, &Cursor::failed, this,
          [this](const Error& error) { statusBar()->showMessage(toQString(error.message)); });
  connect(&cursor_, &Cursor::opened, this, [=, this] {
    const replay::Summary& summary = cursor_.recording()->summary();
    const auto counted = [](std::size_t count, const char* one, const char* more) {
      return count == 0 ? QString() : QString(", %L1 %2").arg(count).arg(count == 1 ? one : more);
    };
    const QString gaps = counted(summary.gaps.size(), "gap", "gaps") +
                         counted(summary.switchedOff.size(), "function off at times", "functions off at times");
    progress->hide();
    account->setText(QString("%L1 steps%2. Ended by %3").arg(summary.steps).arg(gaps, toQString(summary.ending())));
  });
}

}  // namespace reel::viewer
