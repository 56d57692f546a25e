#include <QFile>
#include <QFileDialog>
#include <QPushButton>
#include <QTreeView>

#include "reel/viewer/feeds.h"
#include "widgets/panes.h"
#include "widgets/row_pane.h"

namespace reel::viewer {

QWidget* newRulesPane(Cursor& cursor, const std::filesystem::path& rules) {
  auto* pane = new RowPane(cursor, "violations", RowPane::Shape::Tree, momentHeads() + QStringList{"Line", "Violation"},
                           {16, 13, 7, 22, 0});
  const auto check = [pane] {
    const QString path = pane->findChild<QLineEdit*>("rulesFile")->text();
    pane->search(violationFeed(QFile::encodeName(path).toStdString()), "No rule is broken.");
  };
  QLineEdit* box = pane->addBox("rulesFile", "A file of rules; Enter checks it again", 1, check);
  auto* choose = new QPushButton("Choose…");
  pane->bar->addWidget(choose);
  QObject::connect(choose, &QPushButton::clicked, pane, [=] {
    if (const QString path = QFileDialog::getOpenFileName(pane, "Check a file of rules", box->text()); !path.isEmpty())
      box->setText(path), check();
  });
  QObject::connect(pane->model, &RowModel::rowsInserted, pane, [pane](const QModelIndex& parent, int first) {
    if (!parent.isValid() && first == 0) qobject_cast<QTreeView*>(pane->view)->expand(pane->model->index(0, 0));
  });
  pane->setEmptyText(
      "Checks rules over calls, returns, throws and events, and lists each violation with what led to it.");
  pane->setFocusProxy(box);
  box->setText(QFile::decodeName(rules.c_str()));
  if (!rules.empty()) check();
  return pane;
}

}  // namespace reel::viewer
