// Each pane follows the cursor, and moves it. It is made once the cursor is open, and before its first snapshot. Tests
// find its controls by their object names.
#pragma once

#include <QWidget>

#include <functional>

#include "reel/viewer/bookmarks.h"

namespace reel::viewer {

/// The account of the end, the source, and a choice of file, of the line's hit and of the loop's round.
QWidget* newSourcePane(Cursor& cursor);
/// The frames, and a choice of thread.
QWidget* newStackPane(Cursor& cursor);
QWidget* newVariablesPane(Cursor& cursor);
QWidget* newMemoryPane(Cursor& cursor);
QWidget* newTimelinePane(Cursor& cursor, Bookmarks& bookmarks, std::function<void(std::uint32_t pid)> openProcess);
QWidget* newHistoryPane(Cursor& cursor);
QWidget* newOriginPane(Cursor& cursor);
QWidget* newLoopPane(Cursor& cursor);
QWidget* newHitsPane(Cursor& cursor);
QWidget* newCallsPane(Cursor& cursor);
QWidget* newProfilePane(Cursor& cursor);
QWidget* newExceptionsPane(Cursor& cursor);
QWidget* newOutputPane(Cursor& cursor);
QWidget* newEventsPane(Cursor& cursor);
/// It checks the file at once, if one is given.
QWidget* newRulesPane(Cursor& cursor, const std::filesystem::path& rules);
QWidget* newBookmarksPane(Cursor& cursor, Bookmarks& bookmarks);

/// Goes to a file, a function or any moment, by a few of its letters. The cursor may be null.
QWidget* newGoToBox(std::function<Cursor*()> cursor);

/// `complaint` says why the last dump did not open. An empty path asks for the dialog.
QWidget* newWelcome(const QString& complaint, const std::function<void(const QString& path)>& open);
QStringList recentDumps();
void noteRecentDump(const QString& path);

QString textOfStep(replay::Stride stride, replay::Direction direction);
QKeyCombination keysOfStep(replay::Stride stride, replay::Direction direction);

/// The questions about an object, with keys that work while `widget` has the focus, and in its context menu.
QList<QAction*> addObjectActions(QWidget* widget, Cursor& cursor,
                                 const std::function<std::optional<Subject>()>& subject);

}  // namespace reel::viewer
