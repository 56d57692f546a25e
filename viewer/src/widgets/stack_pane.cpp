#include <QBoxLayout>
#include <QComboBox>
#include <QHeaderView>
#include <QTreeView>

#include "reel/viewer/stack_model.h"
#include "widgets/panes.h"

namespace reel::viewer {
namespace {

QComboBox* newThreadChoice(Cursor& cursor) {
  auto* threads = new QComboBox;
  threads->setObjectName("threads");
  threads->hide();
  QObject::connect(&cursor, &Cursor::opened, threads, [=, &cursor] {
    for (const replay::ThreadSummary& thread : cursor.recording()->summary().threads) {
      threads->addItem(QString("Thread %1: %2").arg(thread.number).arg(toQString(thread.name)), thread.number);
    }
    threads->setVisible(threads->count() > 1);
  });
  QObject::connect(&cursor, &Cursor::moved, threads,
                   [=, &cursor] { threads->setCurrentIndex(threads->findData(cursor.snapshot()->thread)); });
  QObject::connect(threads, &QComboBox::activated, &cursor,
                   [=, &cursor] { cursor.selectThread(threads->currentData().toUInt()); });
  return threads;
}

}  // namespace

QWidget* newStackPane(Cursor& cursor) {
  auto* pane = new QWidget;
  auto* view = new QTreeView;
  view->setObjectName("stack");
  view->setModel(new StackModel(cursor, view));
  view->setRootIsDecorated(false);
  view->setUniformRowHeights(true);
  view->header()->setStretchLastSection(false);
  view->header()->setSectionResizeMode(StackModel::Call, QHeaderView::Stretch);
  view->header()->setSectionResizeMode(StackModel::Place, QHeaderView::ResizeToContents);
  QObject::connect(&cursor, &Cursor::moved, view, [=, &cursor] {
    view->setCurrentIndex(view->model()->index(static_cast<int>(cursor.snapshot()->frame), 0));
  });
  QObject::connect(view->selectionModel(), &QItemSelectionModel::currentRowChanged, &cursor,
                   [&cursor](const QModelIndex& row) {
                     if (row.isValid() && std::cmp_not_equal(row.row(), cursor.snapshot()->frame))
                       cursor.selectFrame(row.row());
                   });

  auto* layout = new QVBoxLayout(pane);
  layout->setContentsMargins(0, 0, 4, 0);
  layout->addWidget(newThreadChoice(cursor));
  layout->addWidget(view);
  return pane;
}

}  // namespace reel::viewer
