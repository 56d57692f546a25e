#pragma once

#include <QMainWindow>

#include <array>

#include "reel/viewer/cursor.h"

class QSplitter;

namespace reel::viewer {

/// Two runs side by side, each with a cursor of its own, over the list of their differences.
class ComparisonWindow : public QMainWindow {
 public:
  ComparisonWindow();
  ComparisonWindow(const ComparisonWindow&) = delete;
  ComparisonWindow& operator=(const ComparisonWindow&) = delete;
  ~ComparisonWindow() override;

  /// Once. Both go to the first difference.
  void open(const std::filesystem::path& good, const std::filesystem::path& bad,
            const replay::OpenOptions& options = {});
  [[nodiscard]] const Cursor& good() const { return cursors_[0]; }
  [[nodiscard]] const Cursor& bad() const { return cursors_[1]; }
  [[nodiscard]] bool isBusy() const {
    return good().isBusy(JobQueue::Urgency::Idle) || bad().isBusy(JobQueue::Urgency::Idle);
  }

  /// Also gets each error.
  std::function<void(const Error&)> onFailure;

 private:
  void addRun(std::size_t side, const std::filesystem::path& dump);
  void addDifferences(const std::filesystem::path& good, const replay::OpenOptions& options);
  void fail(const Error& error);

  std::array<Cursor, 2> cursors_;
  QSplitter* rows_;
  QSplitter* runs_;
  Request request_;
};

}  // namespace reel::viewer
