#pragma once

#include <QMainWindow>

#include "reel/viewer/cursor.h"

namespace reel::viewer {

/// The panes round one cursor, which must outlive the window.
class MainWindow : public QMainWindow {
 public:
  MainWindow(Cursor& cursor, const QString& title);

 private:
  void addSteppingActions();
  void addStatus();
  QDockWidget* addPane(const QString& title, QWidget* pane);

  Cursor& cursor_;
};

}  // namespace reel::viewer
