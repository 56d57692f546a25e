#include <QAbstractItemView>
#include <QCompleter>
#include <QLineEdit>
#include <QRegularExpression>
#include <QStringListModel>

#include "widgets/panes.h"

namespace reel::viewer {
namespace {

constexpr std::size_t kMostChoices = 12;

/// Lower is better: the letters are close together, and the name is short. Nothing unless it has them all, in order.
std::optional<qsizetype> distanceOf(const QString& letters, const QString& name) {
  if (const qsizetype at = name.lastIndexOf(letters, -1, Qt::CaseInsensitive); at >= 0)
    return name.size() + (at == 0 || !name[at - 1].isLetter() ? 0 : 100);
  qsizetype distance = 1000 + name.size();
  for (qsizetype at = -1; const QChar letter : letters) {
    const qsizetype next = name.indexOf(letter, at + 1, Qt::CaseInsensitive);
    if (next < 0) return std::nullopt;
    distance += at < 0 ? 0 : 4 * (next - at - 1);
    at = next;
  }
  return distance;
}

/// What follows a name, such as ":12" or "#last", stays on each choice.
QStringList choicesFor(const Cursor& cursor, const QString& typed) {
  const qsizetype split = typed.indexOf(QRegularExpression("(?<!:):(?!:)|#"));
  const QString letters = typed.left(split).trimmed();
  const QString rest = split < 0 ? "" : typed.mid(split);
  if (letters.isEmpty() || letters[0].isDigit() || letters[0] == '@') return {};
  std::vector<std::pair<qsizetype, QString>> ranked;
  const auto consider = [&](const QString& name) {
    if (const auto distance = distanceOf(letters, name)) ranked.emplace_back(*distance, name + rest);
  };
  if (!rest.startsWith(':')) {
    for (const std::string_view name : cursor.recording()->functionNames()) consider(toQString(name));
    for (const char* word : {"start", "end", "crash"}) consider(word);
  }
  for (const replay::Source* source :
       rest.startsWith('#') ? std::vector<const replay::Source*>() : cursor.recording()->sources())
    consider(cursor.nameOf(source));
  std::ranges::sort(ranked);
  QStringList choices;
  for (std::size_t i = 0; i < std::min(ranked.size(), kMostChoices); ++i) choices << ranked[i].second;
  return choices;
}

}  // namespace

QWidget* newGoToBox(std::function<Cursor*()> cursor) {
  auto* box = new QLineEdit;
  box->setObjectName("where");
  box->setPlaceholderText("Go to a function, file:line#2, 12.5ms or @step (Ctrl+G)");
  box->setMaximumWidth(box->fontMetrics().horizontalAdvance(box->placeholderText()) * 5 / 4);
  auto* choices = new QStringListModel(box);
  auto* completer = new QCompleter(choices, box);
  completer->setCompletionMode(QCompleter::UnfilteredPopupCompletion);
  completer->setMaxVisibleItems(kMostChoices);
  box->setCompleter(completer);
  QObject::connect(box, &QLineEdit::textEdited, box, [=](const QString& typed) {
    choices->setStringList(cursor() != nullptr ? choicesFor(*cursor(), typed) : QStringList());
  });
  QObject::connect(box, &QLineEdit::returnPressed, box, [=, cursor = std::move(cursor)] {
    if (cursor() == nullptr || box->text().isEmpty()) return;
    const QString where = choicesFor(*cursor(), box->text()).value(0, box->text());
    const auto sources = cursor()->recording()->sources();
    const auto file =
        std::ranges::find(sources, where, [&](const replay::Source* source) { return cursor()->nameOf(source); });
    file != sources.end() ? emit cursor() -> sourceWanted(*file) : cursor()->goTo(where);
    completer->popup()->hide();
    box->selectAll();
  });
  return box;
}

}  // namespace reel::viewer
