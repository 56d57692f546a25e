#pragma once

#include <QJsonObject>

#include <filesystem>
#include <map>

#include "reel/viewer/cursor.h"

namespace reel::viewer {

/// Moments with notes, kept in DUMP.bookmarks. That file may also have those of other processes, and of an earlier dump
/// of that name, and keeps them.
class Bookmarks : public QObject {
  Q_OBJECT

 public:
  struct Mark {
    QString note;
    QString place;
    std::uint64_t timeNs = 0;
  };

  Bookmarks(Cursor& cursor, const std::filesystem::path& dump);

  /// Once the cursor is open.
  void load();
  [[nodiscard]] const std::map<replay::Moment, Mark>& all() const { return marks_; }
  /// At the cursor; it replaces one that is there.
  void add(const QString& note);
  void remove(replay::Moment moment);

 signals:
  void changed();

 private:
  [[nodiscard]] Result<QJsonObject> read() const;
  void save();

  Cursor& cursor_;
  QString path_;
  QString key_;
  std::map<replay::Moment, Mark> marks_;
};

}  // namespace reel::viewer
