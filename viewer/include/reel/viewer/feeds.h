// Replay's answers as rows.
#pragma once

#include "reel/replay/call_story.h"
#include "reel/replay/hits.h"
#include "reel/viewer/row_model.h"

namespace reel::viewer {

/// The heads of the cells that each row of a list begins with.
QStringList momentHeads();

/// Then the line and the value.
Feed historyFeed(const Subject& subject, const QString& condition);
/// The origin, its step, its line and that line's text. A subject without an expression stands for its line.
Feed originFeed(const Subject& subject);
/// Then the value of each expression.
Feed hitFeed(const QString& place, const QString& condition, const QStringList& expressions);
RowModel::Pages hitPages(const replay::Hits& hits, const QStringList& expressions);
/// The call, its result, its duration and its step. With neither a thread nor a pattern, a row for each thread.
Feed callFeed(replay::Moment from, std::uint32_t thread, const QString& pattern);
/// Then the line, the catch, the type and the message.
Feed exceptionFeed();
/// Then the line and the text.
Feed outputFeed(const QString& wanted);
/// Then the name and the value.
Feed eventFeed();
/// Then the line and the rule, with the events that led there as children.
Feed violationFeed(const std::filesystem::path& rules);
/// The round, its step, and each of the variables as it begins.
RowModel::Pages loopPages(const replay::Loop& loop, const QStringList& variables);

}  // namespace reel::viewer
