// Each pane follows the cursor, and moves it. Tests find their controls by object name.
#pragma once

#include <QWidget>

#include "reel/viewer/cursor.h"

namespace reel::viewer {

/// The source with hit counts, a choice of file, and a choice of the line's hits.
QWidget* newSourcePane(Cursor& cursor);
/// The frames, and a choice of thread.
QWidget* newStackPane(Cursor& cursor);
QWidget* newVariablesPane(Cursor& cursor);
/// The slider, and the box in which a moment is typed.
QWidget* newTimePane(Cursor& cursor);

}  // namespace reel::viewer
