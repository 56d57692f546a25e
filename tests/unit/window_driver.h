// The viewer's real window, worked as a user does: by mouse and keys.
#pragma once

#include <Qsci/qsciscintilla.h>

#include <QAbstractItemView>
#include <QLabel>

#include "reel/viewer/main_window.h"
#include "support.h"

namespace reel::test {

class WindowDriver : public testing::Test {
 protected:
  void SetUp() override;

  void showNewWindow();
  /// Builds a program at -O2 and records it as run.reel, again while it says "ok".
  void record(const std::filesystem::path& source);
  void open(const QString& where = {});
  /// Against Qt's rules, from now on. It reads every row at each change.
  void checkModels();
  /// Until every pane has its answer.
  void settle();
  /// Saves the window in the folder that REEL_SCREENSHOTS names, if it names one.
  void photograph(const QString& name);

  template <class Widget = QAbstractItemView>
  Widget& find(const char* name) {
    return *window->findChild<Widget*>(name);
  }
  [[nodiscard]] const viewer::Snapshot& now() const { return *window->shown()->snapshot(); }
  std::string currentLine();
  std::string label(const char* name) { return find<QLabel>(name).text().toStdString(); }

  /// To the widget that has the focus.
  void press(QKeyCombination keys);
  /// Replaces the text of the box that has the focus, and presses Enter.
  void type(const QString& text);
  void typeIn(const char* box, const QString& text);
  void click(QWidget* widget, QPoint point = {});
  void click(const char* view, const QModelIndex& row);
  /// At the start of the first place that has the text.
  QPoint pointInSource(const char* text);
  void clickSource(const char* text) { click(find<QsciScintilla>("source").viewport(), pointInSource(text)); }

  QModelIndex variable(const QString& name, const QModelIndex& parent = {});
  std::string valueOf(const QString& name, const QModelIndex& parent = {}) { return cell(variable(name, parent), 1); }
  void expand(const char* view, const QModelIndex& row);
  int rowCount(const char* view) { return find(view).model()->rowCount(); }
  QModelIndex row(const char* view, int number) { return find(view).model()->index(number, 0); }
  /// The first, at any depth, with the text in that column.
  QModelIndex rowWith(const char* view, int column, const QString& text);
  static std::string cell(const QModelIndex& row, int column) {
    return row.siblingAtColumn(column).data().toString().toStdString();
  }

  Workshop workshop;
  std::unique_ptr<viewer::MainWindow> window;
};

}  // namespace reel::test
