#pragma once

#include <Qsci/qsciscintilla.h>

#include "reel/replay/call_story.h"
#include "reel/viewer/cursor.h"

namespace reel::viewer {

/// One file, with the cursor's line marked, and the values of this call beside its lines.
class SourceView : public QsciScintilla {
 public:
  explicit SourceView(Cursor& cursor);

  void showSource(const replay::Source* source);
  /// What stands beside a line, which counts from 1.
  [[nodiscard]] QString valuesAt(std::uint32_t line) const;
  [[nodiscard]] bool isDimmed(std::uint32_t line) const;

 protected:
  bool event(QEvent* event) override;
  bool viewportEvent(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  void applyTheme();
  void follow();
  void markLine();
  void revealCaret(int first);
  void showCounts(const std::map<std::uint32_t, std::uint64_t>& counts);
  void goToLine(std::uint32_t line);
  void hover(QPoint point);
  [[nodiscard]] std::uint32_t caretLine() const;
  /// The selection, or the name at a position with the members and indices that lead to it.
  [[nodiscard]] QString expressionAt(long position) const;
  [[nodiscard]] const replay::LineStory* storyOf(std::uint32_t line) const;

  Cursor& cursor_;
  const replay::Source* source_ = nullptr;
  std::map<std::uint32_t, replay::LineStory> story_;
  bool isScrolledAway_ = false;
  Request counts_;
  Request storyRequest_;
  Request hover_;
};

}  // namespace reel::viewer
