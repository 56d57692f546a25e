#include "reel/viewer/stack_model.h"

namespace reel::viewer {

QString plainToolTip(const QString& text) { return "<p style='white-space:pre-wrap'>" + text.toHtmlEscaped() + "</p>"; }

StackModel::StackModel(Cursor& cursor, QObject* parent) : QAbstractTableModel(parent) {
  connect(&cursor, &Cursor::moved, this, [this, &cursor] {
    beginResetModel();
    rows_ = cursor.snapshot()->frames;
    endResetModel();
  });
}

int StackModel::rowCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(rows_.size());
}
int StackModel::columnCount(const QModelIndex& parent) const { return parent.isValid() ? 0 : ColumnCount; }

QVariant StackModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  const QString& text = index.column() == Call ? rows_[index.row()].call : rows_[index.row()].place;
  if (role == Qt::ToolTipRole) return plainToolTip(text);
  return role == Qt::DisplayRole ? text : QVariant();
}

QVariant StackModel::headerData(int section, Qt::Orientation orientation, int role) const {
  if (orientation != Qt::Horizontal || role != Qt::DisplayRole) return {};
  return section == Call ? "Function" : "Line";
}

}  // namespace reel::viewer
