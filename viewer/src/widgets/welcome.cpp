#include <QBoxLayout>
#include <QLabel>
#include <QListWidget>
#include <QPushButton>
#include <QSettings>

#include "widgets/panes.h"
#include "widgets/theme.h"

namespace reel::viewer {

QStringList recentDumps() { return QSettings().value("recent").toStringList(); }

void noteRecentDump(const QString& path) {
  constexpr qsizetype kMostDumps = 10;
  QStringList paths = recentDumps();
  paths.removeAll(path);
  QSettings().setValue("recent", (QStringList(path) + paths).mid(0, kMostDumps));
}

QWidget* newWelcome(const QString& complaint, const std::function<void(const QString& path)>& open) {
  auto* column = new QWidget;
  column->setFixedWidth(560);
  auto* layout = new QVBoxLayout(column);
  layout->setSpacing(12);
  auto* title = new QLabel("Reel");
  title->setFont(QFont(title->font().family(), 2 * title->font().pointSize(), QFont::Bold));
  layout->addWidget(title);
  layout->addWidget(new QLabel("Drop a dump here, or open one. <code>reel record -- PROGRAM</code> makes it."));
  if (!complaint.isEmpty()) {
    auto* label = new QLabel(complaint);
    label->setObjectName("complaint");
    label->setTextFormat(Qt::PlainText);
    label->setWordWrap(true);
    label->setStyleSheet("color: " + Theme::current().danger.name());
    layout->addWidget(label);
  }
  auto* button = new QPushButton("Open a dump…");
  QObject::connect(button, &QPushButton::clicked, column, [open] { open({}); });
  layout->addWidget(button, 0, Qt::AlignLeft);
  if (const QStringList paths = recentDumps(); !paths.isEmpty()) {
    auto* recent = new QListWidget;
    recent->setObjectName("recent");
    recent->addItems(paths);
    recent->setTextElideMode(Qt::ElideLeft);
    recent->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    QObject::connect(recent, &QListWidget::itemActivated, column,
                     [open](const QListWidgetItem* item) { open(item->text()); });
    layout->addWidget(new QLabel("Recent"));
    layout->addWidget(recent);
  }
  auto* page = new QWidget;
  (new QHBoxLayout(page))->addWidget(column, 0, Qt::AlignCenter);
  return page;
}

}  // namespace reel::viewer
