#pragma once

#include <Qsci/qsciscintilla.h>

#include "reel/viewer/cursor.h"

namespace reel::viewer {

/// One file, with the cursor's line marked. A click on a line goes to its next hit, and so does Enter.
class SourceView : public QsciScintilla {
 public:
  explicit SourceView(Cursor& cursor);

  void showSource(const replay::Source* source);

 protected:
  void mouseReleaseEvent(QMouseEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  void markLine();
  void showCounts(const Cursor::HitCounts& counts);

  Cursor& cursor_;
  const replay::Source* source_ = nullptr;
};

}  // namespace reel::viewer
