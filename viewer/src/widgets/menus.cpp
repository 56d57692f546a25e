// The window's commands, each in a menu and with its keys.
#include <QApplication>
#include <QClipboard>
#include <QDockWidget>
#include <QFile>
#include <QInputDialog>
#include <QMenuBar>
#include <QSettings>
#include <QStatusBar>
#include <QToolBar>

#include "reel/viewer/main_window.h"
#include "widgets/panes.h"
#include "widgets/theme.h"

namespace reel::viewer {

using replay::Direction;
using replay::Stride;

QString textOfStep(Stride stride, Direction direction) {
  return QString(direction == Direction::Backward ? "Step back " : "Step ") + (stride == Stride::Into   ? "into"
                                                                               : stride == Stride::Over ? "over"
                                                                                                        : "out");
}

QKeyCombination keysOfStep(Stride stride, Direction direction) {
  return QKeyCombination((direction == Direction::Backward ? Qt::ControlModifier : Qt::NoModifier) |
                             (stride == Stride::Out ? Qt::ShiftModifier : Qt::NoModifier),
                         stride == Stride::Over ? Qt::Key_F10 : Qt::Key_F11);
}

void MainWindow::addFileMenu() {
  QMenu* menu = menuBar()->addMenu("&File");
  menu->addAction("&Open…", QKeySequence::Open, this, &MainWindow::chooseDump);
  QMenu* recent = menu->addMenu("Open &recent");
  connect(recent, &QMenu::aboutToShow, this, [this, recent] {
    recent->clear();
    for (const QString& path : recentDumps())
      recent->addAction(QString(path).replace("&", "&&"), this,
                        [=, this] { open(QFile::encodeName(path).toStdString()); });
  });
  menu->addSeparator();
  menu->addAction("&Quit", Qt::CTRL | Qt::Key_Q, this, &QWidget::close);
}

void MainWindow::addGoMenu() {
  QMenu* menu = menuBar()->addMenu("&Go");
  QToolBar* bar = addToolBar("Moves");
  bar->setObjectName("moves");
  bar->setMovable(false);
  bar->setIconSize({20, 20});
  bar->toggleViewAction()->setVisible(false);
  const auto add = [&](const QIcon& icon, const QString& text, const QKeySequence& keys,
                       const std::function<void(Cursor&)>& act) {
    QAction* action = menu->addAction(icon, text, keys, this, [this, act] {
      if (shown_ && shown_->snapshot() != nullptr) act(*shown_);
    });
    action->setToolTip(QString("%1 (%2)").arg(action->iconText(), keys.toString(QKeySequence::NativeText)));
    if (!icon.isNull()) bar->addAction(action);
  };
  const auto separate = [&] { menu->addSeparator(), bar->addSeparator(); };
  const auto addStep = [&](Stride stride, bool isBackward) {
    const Direction direction = isBackward ? Direction::Backward : Direction::Forward;
    add(iconOf(stride == Stride::Into   ? Glyph::Into
               : stride == Stride::Over ? Glyph::Over
                                        : Glyph::Out,
               isBackward),
        textOfStep(stride, direction), keysOfStep(stride, direction),
        [=](Cursor& cursor) { cursor.step(stride, direction); });
  };
  add(iconOf(Glyph::Retrace, true), "&Back", Qt::ALT | Qt::Key_Left,
      [](Cursor& cursor) { cursor.retrace(Direction::Backward); });
  add(iconOf(Glyph::Retrace), "&Forward", Qt::ALT | Qt::Key_Right,
      [](Cursor& cursor) { cursor.retrace(Direction::Forward); });
  separate();
  add(iconOf(Glyph::Edge, true), "To the &start", Qt::ALT | Qt::Key_Home,
      [](Cursor& cursor) { cursor.goTo(QString("start")); });
  for (const Stride stride : {Stride::Out, Stride::Into, Stride::Over}) addStep(stride, true);
  separate();
  for (const Stride stride : {Stride::Over, Stride::Into, Stride::Out}) addStep(stride, false);
  add(iconOf(Glyph::Edge), "To the &end", Qt::ALT | Qt::Key_End, [](Cursor& cursor) { cursor.goTo(QString("end")); });
  separate();
  const auto toHit = [](Direction direction) {
    return [direction](Cursor& cursor) {
      if (const replay::Location here = cursor.snapshot()->location; here.source != nullptr)
        cursor.goToLine(here.source, here.line, direction, false);
    };
  };
  add({}, "&Next hit of the line", Qt::Key_F8, toHit(Direction::Forward));
  add({}, "&Previous hit of the line", Qt::SHIFT | Qt::Key_F8, toHit(Direction::Backward));
  add({}, "First hit of the line", Qt::CTRL | Qt::SHIFT | Qt::Key_F8, [](Cursor& cursor) { cursor.goToHit(1); });
  add({}, "Last hit of the line", Qt::CTRL | Qt::Key_F8, [](Cursor& cursor) { cursor.goToHit(UINT64_MAX); });
  add({}, "&Why did this line run?", Qt::CTRL | Qt::SHIFT | Qt::Key_Y,
      [](Cursor& cursor) { emit cursor.inspected(Cursor::Aspect::Origin, cursor.subject({})); });
  menu->addSeparator();
  add(iconOf(Glyph::Bookmark), "Book&mark this moment…", Qt::CTRL | Qt::Key_B, [this](Cursor& cursor) {
    auto* dialog = new QInputDialog(this);
    const auto old = bookmarks_->all().find(cursor.snapshot()->moment);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle("Bookmark");
    dialog->setLabelText("A note for this moment:");
    dialog->setTextValue(old != bookmarks_->all().end() ? old->second.note : "");
    connect(dialog, &QInputDialog::textValueSelected, bookmarks_, &Bookmarks::add);
    dialog->open();
  });
  add({}, "&Copy the moment, for --at", Qt::CTRL | Qt::SHIFT | Qt::Key_C, [this](Cursor& cursor) {
    if (!cursor.isPreview()) QApplication::clipboard()->setText(QString("@%1").arg(cursor.snapshot()->moment.step));
    statusBar()->showMessage(cursor.isPreview() ? "Steps have their numbers once the index is built"
                                                : "Copied " + QApplication::clipboard()->text());
  });
  bar->addSeparator();
  QWidget* box = newGoToBox([this] { return shown_.get(); });
  bar->addWidget(box);
  menu->addAction("&Go to…", Qt::CTRL | Qt::Key_G, box, [box] { box->setFocus(Qt::ShortcutFocusReason); });
}

void MainWindow::addViewMenu() {
  QMenu* menu = menuBar()->addMenu("&View");
  menu->addAction("Source", Qt::ALT | Qt::Key_0, this, [this] { centralWidget()->setFocus(Qt::ShortcutFocusReason); });
  constexpr std::array kKeys{Qt::Key_T, Qt::Key_1, Qt::Key_M, Qt::Key_2, Qt::Key_3, Qt::Key_4, Qt::Key_5, Qt::Key_6,
                             Qt::Key_7, Qt::Key_8, Qt::Key_9, Qt::Key_E, Qt::Key_P, Qt::Key_R, Qt::Key_B};
  for (qsizetype i = 0; i < docks_.size(); ++i)
    menu->addAction(docks_[i]->windowTitle(), Qt::ALT | kKeys.at(i), this,
                    [this, name = docks_[i]->objectName()] { showPane(name); });
  menu->addSeparator();
  menu->addAction("&Reset the layout", this, [this] {
    if (shown_) resetLayout();
  });
  QAction* dark = menu->addAction("&Dark", Qt::CTRL | Qt::SHIFT | Qt::Key_D);
  dark->setCheckable(true);
  Theme::applyChosen();
  dark->setChecked(Theme::current().isDark);
  connect(dark, &QAction::toggled, this, [](bool isDark) {
    QSettings().setValue("dark", isDark);
    Theme::apply(isDark);
  });
}

QList<QAction*> addObjectActions(QWidget* widget, Cursor& cursor,
                                 const std::function<std::optional<Subject>()>& subject) {
  const auto add = [&](const QString& text, const QKeySequence& keys, const QString& meaning,
                       const std::function<void(const Subject&)>& act) {
    QAction* action = widget->addAction(text, keys, widget, [=] {
      if (const auto chosen = subject()) act(*chosen);
    });
    action->setShortcutContext(Qt::WidgetWithChildrenShortcut);
    action->setToolTip(QString("%1 (%2)").arg(meaning, keys.toString(QKeySequence::NativeText)));
    return action;
  };
  const auto inspect = [&cursor](Cursor::Aspect aspect) {
    return [&cursor, aspect](const Subject& chosen) { emit cursor.inspected(aspect, chosen); };
  };
  widget->setContextMenuPolicy(Qt::ActionsContextMenu);
  return {
      add("Origin", Qt::CTRL | Qt::Key_Y, "Show where the value came from", inspect(Cursor::Aspect::Origin)),
      add("History", Qt::CTRL | Qt::Key_H, "List and plot its writes", inspect(Cursor::Aspect::History)),
      add("Last write", Qt::CTRL | Qt::Key_L, "Go to the step that wrote it last",
          [&cursor](const Subject& chosen) { cursor.goToWrite(chosen, Direction::Backward); }),
      add("Next write", Qt::CTRL | Qt::SHIFT | Qt::Key_L, "Go to the step that writes it next",
          [&cursor](const Subject& chosen) { cursor.goToWrite(chosen, Direction::Forward); }),
      add("Bytes", Qt::CTRL | Qt::Key_M, "Show its bytes, or those that it points to", inspect(Cursor::Aspect::Memory)),
      add("Watch", Qt::CTRL | Qt::Key_W, "Keep it at the top of the variables",
          [&cursor](const Subject& chosen) { cursor.setWatches(cursor.watches() + QStringList(chosen.expression)); })};
}

}  // namespace reel::viewer
