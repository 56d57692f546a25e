#pragma once

#include <QMainWindow>

#include "reel/viewer/bookmarks.h"

class QLabel;
class QProgressBar;

namespace reel::viewer {

/// The panes round one cursor, or a welcome while no dump is open.
class MainWindow : public QMainWindow {
 public:
  MainWindow();
  MainWindow(const MainWindow&) = delete;
  MainWindow& operator=(const MainWindow&) = delete;
  ~MainWindow() override;

  /// An empty `where` is the crash, or else the start. The end of a large dump shows while its index is built.
  void open(const std::filesystem::path& dump, const replay::OpenOptions& options = {}, const QString& where = {});
  /// That which the panes follow; null on the welcome.
  [[nodiscard]] Cursor* shown() const { return shown_.get(); }
  [[nodiscard]] bool isBusy() const { return opening_ || (shown_ && shown_->isBusy()); }

  /// Checked in each dump that it opens.
  std::filesystem::path rules;
  /// Also gets each error.
  std::function<void(const Error&)> onFailure;

 protected:
  void closeEvent(QCloseEvent* event) override;
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dropEvent(QDropEvent* event) override;

 private:
  // main_window.cpp
  void addDocks();
  void addStatus();
  void follow(std::unique_ptr<Cursor> cursor);
  void removePanes();
  void resetLayout();
  void showWelcome(const QString& complaint);
  void showPane(const QString& name);
  void fail(const Error& error);
  void chooseDump();

  // menus.cpp
  void addFileMenu();
  void addGoMenu();
  void addViewMenu();

  std::filesystem::path dump_;
  replay::OpenOptions options_;
  std::unique_ptr<Cursor> opening_;
  std::unique_ptr<Cursor> preview_;
  std::unique_ptr<Cursor> shown_;
  Bookmarks* bookmarks_ = nullptr;
  QList<QDockWidget*> docks_;
  QProgressBar* progress_ = nullptr;
  QLabel* now_ = nullptr;
};

}  // namespace reel::viewer
