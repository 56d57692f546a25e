#include <QComboBox>
#include <QTreeView>

#include "widgets/panes.h"
#include "widgets/row_pane.h"

namespace reel::viewer {

QWidget* newStackPane(Cursor& cursor) {
  auto* pane = new RowPane(cursor, "stack", RowPane::Shape::Tree, {"Function", "Line"}, {0, 21});
  qobject_cast<QTreeView*>(pane->view)->setRootIsDecorated(false);
  pane->setEmptyText("This thread is in no recorded function now.");
  auto* threads = new QComboBox;
  threads->setObjectName("threads");
  for (const replay::ThreadSummary& thread : cursor.recording()->summary().threads)
    threads->addItem(QString("Thread %1: %2").arg(thread.number).arg(toQString(thread.name)), thread.number);
  pane->bar->addWidget(threads);
  threads->setVisible(threads->count() > 1);
  QObject::connect(threads, &QComboBox::activated, &cursor,
                   [=, &cursor] { cursor.selectThread(threads->currentData().toUInt()); });

  QObject::connect(&cursor, &Cursor::moved, pane, [=, &cursor] {
    const Snapshot& now = *cursor.snapshot();
    Rows rows;
    for (const FrameRow& frame : now.frames) rows.push_back({{frame.call, frame.place}});
    if (now.depth > now.frames.size())
      rows.push_back({{QString("and %L1 outer frames").arg(now.depth - now.frames.size())}});
    pane->model->setRows(std::move(rows));
    pane->view->setCurrentIndex(pane->model->index(static_cast<int>(now.frame), 0));
    threads->setCurrentIndex(threads->findData(now.thread));
  });
  QObject::connect(
      pane->view->selectionModel(), &QItemSelectionModel::currentRowChanged, &cursor,
      [&cursor](const QModelIndex& row) {
        const Snapshot& now = *cursor.snapshot();
        if (row.isValid() && std::cmp_not_equal(row.row(), now.frame) && std::cmp_less(row.row(), now.frames.size()))
          cursor.selectFrame(row.row());
      });
  return pane;
}

}  // namespace reel::viewer
