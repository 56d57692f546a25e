#include "reel/viewer/bookmarks.h"

#include <QFile>
#include <QJsonArray>
#include <QJsonDocument>
#include <QSaveFile>

namespace reel::viewer {

Bookmarks::Bookmarks(Cursor& cursor, const std::filesystem::path& dump)
    : QObject(&cursor), cursor_(cursor), path_(QFile::decodeName(dump.c_str()) + ".bookmarks") {}

Result<QJsonObject> Bookmarks::read() const {
  QFile file(path_);
  if (!file.exists()) return QJsonObject();
  if (!file.open(QIODevice::ReadOnly))
    return badInput("cannot read {}: {}", path_.toStdString(), file.errorString().toStdString());
  QJsonParseError error;
  const QJsonDocument document = QJsonDocument::fromJson(file.readAll(), &error);
  if (document.isObject()) return document.object();
  return badInput("{} is damaged, and stays as it is: {}", path_.toStdString(), error.errorString().toStdString());
}

void Bookmarks::load() {
  if (cursor_.isPreview()) return;
  const replay::Summary& summary = cursor_.recording()->summary();
  key_ = QString("process %1 of %2").arg(summary.processes[summary.process].pid).arg(summary.startOfDayNs);
  const auto saved = read();
  if (!saved) return emit cursor_.failed(saved.error());
  for (const auto& mark : saved->value(key_).toArray()) {
    const QJsonObject fields = mark.toObject();
    marks_[{static_cast<std::uint64_t>(fields["step"].toInteger())}] = {
        fields["note"].toString(), fields["place"].toString(),
        static_cast<std::uint64_t>(fields["time_ns"].toInteger())};
  }
  emit changed();
}

void Bookmarks::add(const QString& note) {
  const Snapshot* now = cursor_.snapshot();
  if (now == nullptr || cursor_.isPreview()) return;
  marks_[now->moment] = {note, now->frames.empty() ? "" : now->frames.front().place, now->timeNs};
  save();
}

void Bookmarks::remove(replay::Moment moment) {
  if (marks_.erase(moment) != 0) save();
}

void Bookmarks::save() {
  emit changed();
  auto saved = read();
  if (!saved) return emit cursor_.failed(saved.error());
  QJsonArray list;
  for (const auto& [moment, mark] : marks_)
    list.append(QJsonObject{{"step", static_cast<qint64>(moment.step)},
                            {"time_ns", static_cast<qint64>(mark.timeNs)},
                            {"place", mark.place},
                            {"note", mark.note}});
  saved->insert(key_, list);
  QSaveFile file(path_);
  if (!file.open(QIODevice::WriteOnly) || !file.setPermissions(QFile::ReadOwner | QFile::WriteOwner) ||
      file.write(QJsonDocument(*saved).toJson()) < 0 || !file.commit())
    emit cursor_.failed(badInput("cannot save {}: {}", path_.toStdString(), file.errorString().toStdString()).error());
}

}  // namespace reel::viewer
