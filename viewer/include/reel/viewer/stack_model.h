#pragma once

#include <QAbstractTableModel>

#include "reel/viewer/cursor.h"

namespace reel::viewer {

/// The frames at the cursor, innermost first.
class StackModel : public QAbstractTableModel {
 public:
  enum Column : std::uint8_t { Call, Place, ColumnCount };

  explicit StackModel(Cursor& cursor, QObject* parent = nullptr);

  [[nodiscard]] int rowCount(const QModelIndex& parent) const override;
  [[nodiscard]] int columnCount(const QModelIndex& parent) const override;
  [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override;
  [[nodiscard]] QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

 private:
  std::vector<FrameRow> rows_;
};

/// A tooltip that shows recorded text as it is, whatever markup is in it.
QString plainToolTip(const QString& text);

}  // namespace reel::viewer
