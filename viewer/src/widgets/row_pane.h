// What the panes of rows share.
#pragma once

#include <QBoxLayout>
#include <QLabel>
#include <QLineEdit>

#include "reel/viewer/row_model.h"

class QAbstractItemView;

namespace reel::viewer {

/// Fetches more rows whenever the last of a list, at any depth, comes into view.
void growWithScrolling(QAbstractItemView* view);

/// A bar of controls over a list or a tree. A click or Enter on a row goes to its moment, and the rows that are still
/// to come at the cursor are dimmed.
class RowPane : public QWidget {
 public:
  enum class Shape : std::uint8_t { List, Tree };

  /// The view has `name` for its object name. `widths` are those of the columns in letters; the one with 0 stretches.
  RowPane(Cursor& cursor, const QString& name, Shape shape, const QStringList& heads, const QList<int>& widths);

  /// Enter in it calls `accept`.
  QLineEdit* addBox(const QString& name, const QString& hint, int stretch, const std::function<void()>& accept);
  /// Runs now if the pane can be seen, or else once it can; only the latest does.
  void whenVisible(std::function<void()> work);
  /// Shows while the list is empty.
  void setEmptyText(const QString& text);
  /// Says that the search has begun, and then how it went.
  void search(Feed feed, const QString& ifNone);
  void setWidths(const QList<int>& widths);
  /// The last row that is not after the cursor.
  void markCurrent();

  Cursor& cursor;
  RowModel* model;
  QAbstractItemView* view;
  QHBoxLayout* bar = new QHBoxLayout;
  QHBoxLayout* body = new QHBoxLayout;

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  QLabel* empty_ = new QLabel;
  QLabel* remark_ = new QLabel;
  QString ifNone_;
  std::function<void()> waiting_;
};

}  // namespace reel::viewer
