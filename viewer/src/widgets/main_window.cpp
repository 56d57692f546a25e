#include "reel/viewer/main_window.h"

#include <QBoxLayout>
#include <QDockWidget>
#include <QDragEnterEvent>
#include <QFileDialog>
#include <QLabel>
#include <QMimeData>
#include <QProgressBar>
#include <QSettings>
#include <QStatusBar>
#include <QTabWidget>
#include <QTimer>

#include "widgets/panes.h"

namespace reel::viewer {
namespace {

constexpr std::array kPanes{"Timeline", "Variables",  "Memory", "Call stack", "Origin",  "History", "Loop",     "Hits",
                            "Calls",    "Exceptions", "Output", "Events",     "Profile", "Rules",   "Bookmarks"};

/// Asks for a share of the window. Docks follow such hints until the user moves a divider.
class Share : public QWidget {
 public:
  Share(QWidget* pane, const QWidget& window, QSize percent) : window_(window), percent_(percent) {
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(pane);
    setFocusProxy(pane);
  }
  [[nodiscard]] QSize sizeHint() const override {
    return {window_.width() * percent_.width() / 100, window_.height() * percent_.height() / 100};
  }

 private:
  const QWidget& window_;
  QSize percent_;
};

}  // namespace

MainWindow::MainWindow() {
  setWindowTitle("Reel");
  setAcceptDrops(true);
  resize(1366, 768);
  addDocks();
  addFileMenu();
  addGoMenu();
  addViewMenu();
  addStatus();
  const QSettings settings;
  restoreGeometry(settings.value("geometry").toByteArray());
  showWelcome({});
}

MainWindow::~MainWindow() { removePanes(); }

/// They must go before their cursor.
void MainWindow::removePanes() {
  delete takeCentralWidget();
  for (const QDockWidget* dock : docks_) delete dock->widget();
}

void MainWindow::addDocks() {
  setCorner(Qt::BottomRightCorner, Qt::RightDockWidgetArea);
  setTabPosition(Qt::AllDockWidgetAreas, QTabWidget::North);
  setDockNestingEnabled(true);
  setDockOptions(dockOptions() | GroupedDragging);
  for (const char* name : kPanes) {
    auto* dock = docks_.emplace_back(new QDockWidget(name, this));
    dock->setObjectName(name);
    addDockWidget(Qt::BottomDockWidgetArea, dock);
    // A tab says what a title would, and can be dragged as well.
    const auto retitle = [this, dock] {
      const bool needsTitle = dock->isFloating() || tabifiedDockWidgets(dock).isEmpty();
      if (needsTitle == (dock->titleBarWidget() == nullptr)) return;
      if (needsTitle) dock->titleBarWidget()->deleteLater();
      dock->setTitleBarWidget(needsTitle ? nullptr : new QWidget);
    };
    connect(dock, &QDockWidget::visibilityChanged, this, retitle, Qt::QueuedConnection);
    connect(dock, &QDockWidget::topLevelChanged, this, retitle, Qt::QueuedConnection);
  }
}

void MainWindow::addStatus() {
  now_ = new QLabel;
  now_->setObjectName("now");
  now_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  progress_ = new QProgressBar;
  progress_->setFormat("Indexing: %p%");
  progress_->setMaximumWidth(240);
  statusBar()->addPermanentWidget(progress_);
  statusBar()->addPermanentWidget(now_);
  progress_->hide();
}

void MainWindow::open(const std::filesystem::path& dump, const replay::OpenOptions& options, const QString& where) {
  showWelcome({});
  dump_ = dump;
  options_ = options;
  setWindowTitle(QFile::decodeName(dump.filename().c_str()) + " – Reel");
  auto* waiting = new QLabel("Opening " + QFile::decodeName(dump.filename().c_str()) + "…");
  waiting->setTextFormat(Qt::PlainText);
  waiting->setAlignment(Qt::AlignCenter);
  setCentralWidget(waiting);
  progress_->setValue(0);
  progress_->show();

  opening_ = std::make_unique<Cursor>();
  connect(opening_.get(), &Cursor::progressed, progress_, &QProgressBar::setValue);
  connect(opening_.get(), &Cursor::failed, this, [this](const Error& error) {
    if (opening_) QTimer::singleShot(0, this, [=, this] { showWelcome(toQString(error.message)), fail(error); });
  });
  connect(opening_.get(), &Cursor::opened, this, [this] {
    // In one thread, the steps at the end are the same in both.
    const Snapshot* previewed =
        shown_ && shown_->recording()->summary().threads.size() == 1 ? shown_->snapshot() : nullptr;
    const std::uint64_t stepsBack = previewed != nullptr ? shown_->recording()->end().step - previewed->moment.step : 0;
    if (stepsBack != 0 && opening_->recording()->summary().threads.size() == 1)
      opening_->goTo(replay::Moment{opening_->recording()->end().step - stepsBack});
    if (shown_) opening_->setWatches(shown_->watches());
    progress_->hide();
    preview_.reset();
    noteRecentDump(QFile::decodeName(std::filesystem::absolute(dump_).c_str()));
    follow(std::move(opening_));
  });
  if (where.isEmpty() || where == "crash" || where == "end") {
    preview_ = std::make_unique<Cursor>();
    connect(preview_.get(), &Cursor::opened, this, [this, where] {
      if (where == "end" || preview_->recording()->summary().endsOfNote()) follow(std::move(preview_));
    });
    replay::OpenOptions onlyEnd = options;
    onlyEnd.onlyEnd = true;
    preview_->open(dump, onlyEnd, where);
  }
  opening_->open(dump, options, where);
}

void MainWindow::follow(std::unique_ptr<Cursor> next) {
  const bool isFirst = !shown_;
  removePanes();
  shown_ = std::move(next);
  Cursor& cursor = *shown_;
  bookmarks_ = new Bookmarks(cursor, dump_);
  const auto openProcess = [this](std::uint32_t pid) {
    QTimer::singleShot(0, this, [=, this, dump = dump_] { open(dump, {pid, nullptr, options_.symbols}); });
  };
  setCentralWidget(newSourcePane(cursor));
  const QList<QWidget*> panes{newTimelinePane(cursor, *bookmarks_, openProcess),
                              newVariablesPane(cursor),
                              newMemoryPane(cursor),
                              newStackPane(cursor),
                              newOriginPane(cursor),
                              newHistoryPane(cursor),
                              newLoopPane(cursor),
                              newHitsPane(cursor),
                              newCallsPane(cursor),
                              newExceptionsPane(cursor),
                              newOutputPane(cursor),
                              newEventsPane(cursor),
                              newProfilePane(cursor),
                              newRulesPane(cursor, cursor.isPreview() ? "" : rules),
                              newBookmarksPane(cursor, *bookmarks_)};
  for (qsizetype i = 0; i < panes.size(); ++i)
    docks_[i]->setWidget(new Share(panes[i], *this, {33, i == 0 ? 16 : i < 3 ? 40 : i == 3 ? 14 : 23}));
  if (isFirst && !restoreState(QSettings().value("layout").toByteArray())) resetLayout();
  if (!rules.empty()) showPane("Rules");
  centralWidget()->setFocus();

  connect(&cursor, &Cursor::failed, this, &MainWindow::fail);
  connect(&cursor, &Cursor::inspected, this, [this](Cursor::Aspect aspect) {
    showPane(aspect == Cursor::Aspect::History ? "History" : aspect == Cursor::Aspect::Origin ? "Origin" : "Memory");
  });
  connect(&cursor, &Cursor::moved, this, [this, &cursor] {
    const Snapshot& now = *cursor.snapshot();
    statusBar()->clearMessage();
    now_->setText(QString("%1   thread %2   %3")
                      .arg(toQString(replay::formatTime(now.timeNs)))
                      .arg(now.thread)
                      .arg(cursor.isPreview()
                               ? "only the end so far"
                               : QString("@%1 of %L2").arg(now.moment.step).arg(cursor.recording()->end().step)));
  });
  bookmarks_->load();
}

void MainWindow::resetLayout() {
  QDockWidget* timeline = docks_[0];
  QDockWidget* variables = docks_[1];
  QDockWidget* memory = docks_[2];
  QDockWidget* stack = docks_[3];
  QDockWidget* lists = docks_[4];
  for (QDockWidget* dock : docks_) dock->setFloating(false), removeDockWidget(dock);
  addDockWidget(Qt::TopDockWidgetArea, timeline);
  addDockWidget(Qt::RightDockWidgetArea, variables);
  addDockWidget(Qt::RightDockWidgetArea, stack);
  addDockWidget(Qt::BottomDockWidgetArea, lists);
  tabifyDockWidget(variables, memory);
  for (QDockWidget* dock : docks_.mid(5)) tabifyDockWidget(lists, dock);
  for (QDockWidget* dock : docks_) dock->show();
  variables->raise();
  lists->raise();
}

void MainWindow::showWelcome(const QString& complaint) {
  if (shown_) QSettings().setValue("layout", saveState());
  removePanes();
  setCentralWidget(newWelcome(complaint, [this](const QString& path) {
    QTimer::singleShot(0, this,
                       [=, this] { path.isEmpty() ? chooseDump() : open(QFile::encodeName(path).toStdString()); });
  }));
  for (QDockWidget* dock : docks_) dock->hide();
  opening_.reset();
  preview_.reset();
  shown_.reset();
  progress_->hide();
  now_->clear();
}

void MainWindow::showPane(const QString& name) {
  auto* dock = findChild<QDockWidget*>(name);
  if (dock->widget() == nullptr) return;
  dock->show();
  dock->raise();
  dock->widget()->setFocus(Qt::ShortcutFocusReason);
}

void MainWindow::fail(const Error& error) {
  if (shown_) statusBar()->showMessage(toQString(error.message));
  if (onFailure) onFailure(error);
}

void MainWindow::chooseDump() {
  const QString path =
      QFileDialog::getOpenFileName(this, "Open a dump", recentDumps().value(0), "Reel dumps (*.reel);;All files (*)");
  if (!path.isEmpty()) open(QFile::encodeName(path).toStdString());
}

void MainWindow::closeEvent(QCloseEvent* event) {
  QSettings settings;
  settings.setValue("geometry", saveGeometry());
  if (shown_) settings.setValue("layout", saveState());
  QMainWindow::closeEvent(event);
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
  if (event->mimeData()->urls().value(0).isLocalFile()) event->acceptProposedAction();
}

void MainWindow::dropEvent(QDropEvent* event) {
  open(QFile::encodeName(event->mimeData()->urls().value(0).toLocalFile()).toStdString());
}

}  // namespace reel::viewer
