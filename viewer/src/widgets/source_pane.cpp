#include <QAction>
#include <QBoxLayout>
#include <QComboBox>
#include <QDoubleSpinBox>
#include <QLabel>
#include <QToolButton>

#include <algorithm>

#include "widgets/panes.h"
#include "widgets/source_view.h"

namespace reel::viewer {
namespace {

QComboBox* newFileChoice(Cursor& cursor, SourceView* view) {
  auto* files = new QComboBox;
  files->setObjectName("files");
  files->setSizeAdjustPolicy(QComboBox::AdjustToContents);
  QObject::connect(&cursor, &Cursor::opened, files, [=, &cursor] {
    for (const replay::Source* source : cursor.recording()->sources())
      files->addItem(toQString(cursor.recording()->shortNameOf(*source)));
  });
  QObject::connect(&cursor, &Cursor::moved, files, [=, &cursor] {
    const auto sources = cursor.recording()->sources();
    files->setCurrentIndex(
        static_cast<int>(std::ranges::find(sources, cursor.snapshot()->location.source) - sources.begin()));
  });
  QObject::connect(files, &QComboBox::activated, view,
                   [=, &cursor](int index) { view->showSource(cursor.recording()->sources()[index]); });
  return files;
}

void addHitChoice(Cursor& cursor, QHBoxLayout* bar) {
  auto* line = new QLabel;
  auto* total = new QLabel;
  auto* hit = new QDoubleSpinBox;  // a line can have more hits than an int counts
  hit->setObjectName("hit");
  hit->setDecimals(0);
  hit->setKeyboardTracking(false);
  hit->setButtonSymbols(QAbstractSpinBox::NoButtons);
  hit->setAlignment(Qt::AlignRight);
  bar->addWidget(line);
  bar->addWidget(hit);
  bar->addWidget(total);
  QObject::connect(hit, &QDoubleSpinBox::valueChanged, &cursor,
                   [&cursor](double number) { cursor.goToHit(static_cast<std::uint64_t>(number)); });
  QObject::connect(&cursor, &Cursor::moved, hit, [=, &cursor] {
    const Snapshot& snapshot = *cursor.snapshot();
    const QSignalBlocker quiet(hit);
    line->setText(QString("Line %1, hit").arg(snapshot.location.line));
    total->setText(QString("of %L1").arg(snapshot.hitCount));
    hit->setRange(snapshot.hit == 0 ? 0 : 1, static_cast<double>(snapshot.hitCount));
    hit->setValue(static_cast<double>(snapshot.hit));
  });

  const auto addButton = [&](const QString& text, const QKeySequence& keys, std::uint64_t (*target)(const Snapshot&)) {
    auto* button = new QToolButton;
    auto* action = new QAction(text, button);
    action->setShortcut(keys);
    action->setToolTip(QString("%1 hit of this line (%2)").arg(text, keys.toString(QKeySequence::NativeText)));
    button->setDefaultAction(action);
    button->setObjectName(text.toLower() + "Hit");
    bar->addWidget(button);
    QObject::connect(action, &QAction::triggered, &cursor, [=, &cursor] {
      if (cursor.snapshot() != nullptr) cursor.goToHit(target(*cursor.snapshot()));
    });
  };
  addButton("First", Qt::CTRL | Qt::SHIFT | Qt::Key_F8, [](const Snapshot&) -> std::uint64_t { return 1; });
  addButton("Previous", Qt::SHIFT | Qt::Key_F8, [](const Snapshot& now) { return now.hit - 1; });
  addButton("Next", Qt::Key_F8, [](const Snapshot& now) { return now.hit + 1; });
  addButton("Last", Qt::CTRL | Qt::Key_F8, [](const Snapshot& now) { return now.hitCount; });
}

}  // namespace

QWidget* newSourcePane(Cursor& cursor) {
  auto* pane = new QWidget;
  auto* view = new SourceView(cursor);
  auto* bar = new QHBoxLayout;
  bar->addWidget(newFileChoice(cursor, view));
  bar->addStretch();
  addHitChoice(cursor, bar);
  auto* layout = new QVBoxLayout(pane);
  layout->setContentsMargins(4, 4, 0, 0);
  layout->addLayout(bar);
  layout->addWidget(view);
  pane->setFocusProxy(view);
  return pane;
}

}  // namespace reel::viewer
