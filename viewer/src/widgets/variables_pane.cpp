#include <QBoxLayout>
#include <QHeaderView>
#include <QLineEdit>
#include <QShortcut>
#include <QStyledItemDelegate>
#include <QToolBar>
#include <QTreeView>

#include "reel/viewer/variables_model.h"
#include "widgets/panes.h"
#include "widgets/row_pane.h"
#include "widgets/theme.h"

namespace reel::viewer {
namespace {

class VariableDelegate : public QStyledItemDelegate {
 public:
  using QStyledItemDelegate::QStyledItemDelegate;

 protected:
  void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override {
    QStyledItemDelegate::initStyleOption(option, index);
    if (index.column() == VariablesModel::Name)
      option->font.setItalic(index.data(VariablesModel::IsWatchRole).toBool());
    if (index.column() == VariablesModel::Type)
      option->palette.setColor(QPalette::Text, option->palette.color(QPalette::PlaceholderText));
    if (index.column() != VariablesModel::Value) return;
    if (index.data(VariablesModel::IsChangedRole).toBool()) option->backgroundBrush = Theme::current().changed;
    if (index.data(VariablesModel::IsDoubtfulRole).toBool())
      option->palette.setColor(QPalette::Text, Theme::current().doubt);
  }
};

/// Rows that were open or chosen stay so when the cursor moves, and a long list grows as its end comes into view.
class VariablesView : public QTreeView {
 public:
  explicit VariablesView(Cursor& cursor) {
    auto* variables = new VariablesModel(cursor, this);
    setObjectName("variables");
    QTreeView::setModel(variables);
    setItemDelegate(new VariableDelegate(this));
    setUniformRowHeights(true);
    setIndentation(14);
    setAlternatingRowColors(true);
    const int letter = fontMetrics().averageCharWidth();
    header()->setStretchLastSection(false);
    header()->resizeSection(VariablesModel::Name, 16 * letter);
    header()->setSectionResizeMode(VariablesModel::Value, QHeaderView::Stretch);
    header()->resizeSection(VariablesModel::Type, 15 * letter);
    connect(this, &QTreeView::expanded, this, [this](const QModelIndex& row) { openPaths_.insert(pathOf(row)); });
    connect(this, &QTreeView::collapsed, this, [this](const QModelIndex& row) { openPaths_.remove(pathOf(row)); });
    connect(selectionModel(), &QItemSelectionModel::currentChanged, this, [this](const QModelIndex& row) {
      if (row.isValid()) currentPath_ = pathOf(row.siblingAtColumn(0));
    });
    connect(variables, &QAbstractItemModel::modelReset, this, [this] { reopen({}, 0); });
    connect(variables, &QAbstractItemModel::rowsInserted, this,
            [this](const QModelIndex& parent, int first) { reopen(parent, first); });
    growWithScrolling(this);
    connect(this, &QTreeView::doubleClicked, &cursor, [&cursor](const QModelIndex& row) {
      if (const QVariant since = row.data(VariablesModel::SinceRole); since.isValid())
        cursor.goTo(replay::Moment{since.toULongLong()});
    });
  }

 private:
  static QString pathOf(const QModelIndex& row) { return row.data(VariablesModel::PathRole).toString(); }

  void reopen(const QModelIndex& parent, int first) {
    for (int i = first; i < model()->rowCount(parent); ++i) {
      const QModelIndex row = model()->index(i, 0, parent);
      if (pathOf(row) == currentPath_) setCurrentIndex(row);
      if (!openPaths_.contains(pathOf(row))) continue;
      expand(row);
      if (model()->canFetchMore(row)) model()->fetchMore(row);
    }
  }

  QSet<QString> openPaths_;
  QString currentPath_;
};

}  // namespace

QWidget* newVariablesPane(Cursor& cursor) {
  auto* pane = new QWidget;
  auto* view = new VariablesView(cursor);
  auto* watch = new QLineEdit;
  watch->setObjectName("watch");
  watch->setPlaceholderText("Watch an expression; Delete removes it");
  QObject::connect(watch, &QLineEdit::returnPressed, &cursor, [=, &cursor] {
    if (!watch->text().trimmed().isEmpty()) cursor.setWatches(cursor.watches() + QStringList(watch->text().trimmed()));
    watch->clear();
  });
  const auto removeWatch = [=, &cursor] {
    QStringList watches = cursor.watches();
    if (!view->currentIndex().data(VariablesModel::IsWatchRole).toBool() ||
        view->currentIndex().row() >= watches.size())
      return;
    watches.removeAt(view->currentIndex().row());
    cursor.setWatches(watches);
  };
  QObject::connect(new QShortcut(QKeySequence::Delete, view, nullptr, nullptr, Qt::WidgetShortcut),
                   &QShortcut::activated, &cursor, removeWatch);

  auto* bar = new QToolBar;
  bar->addActions(addObjectActions(
      view, cursor, [view] { return static_cast<VariablesModel*>(view->model())->subjectAt(view->currentIndex()); }));
  pane->setFocusProxy(view);

  auto* layout = new QVBoxLayout(pane);
  layout->setContentsMargins(2, 0, 2, 0);
  layout->setSpacing(2);
  layout->addWidget(bar);
  layout->addWidget(view);
  layout->addWidget(watch);
  return pane;
}

}  // namespace reel::viewer
