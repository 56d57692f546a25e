// The panes that list something of the whole recording.
#include <QPushButton>
#include <QShortcut>
#include <QTreeView>

#include "reel/viewer/feeds.h"
#include "widgets/panes.h"
#include "widgets/row_pane.h"

namespace reel::viewer {
namespace {

using Shape = RowPane::Shape;

constexpr const char* kWithoutLoop = "In a loop, this lists each round, with the variables that it changes.";

RowPane* newList(Cursor& cursor, const QString& name, const QStringList& heads, const QList<int>& widths) {
  auto* pane = new RowPane(cursor, name, Shape::List, momentHeads() + heads, QList{12, 13, 7} + widths);
  QObject::connect(&cursor, &Cursor::moved, pane, [pane] { pane->markCurrent(); });
  QObject::connect(pane->model, &RowModel::fed, pane, [pane] {
    if (!pane->view->currentIndex().isValid()) pane->markCurrent();
  });
  return pane;
}

/// Commas inside brackets or quotes divide nothing.
QStringList expressionsIn(const QString& text) {
  QStringList parts{""};
  int depth = 0;
  QChar quote;
  for (const QChar letter : text) {
    if (quote.isNull() ? letter == '"' || letter == '\'' : letter == quote) quote = quote.isNull() ? letter : QChar();
    if (quote.isNull()) depth += letter == '(' || letter == '[' ? 1 : letter == ')' || letter == ']' ? -1 : 0;
    letter == ',' && depth == 0 && quote.isNull() ? parts.append("") : void(parts.back() += letter);
  }
  for (QString& part : parts) part = part.trimmed();
  parts.removeAll("");
  return parts;
}

class HitsPane : public RowPane {
 public:
  explicit HitsPane(Cursor& cursor) : RowPane(cursor, "hits", Shape::List, momentHeads(), kWidths) {
    const auto accept = [this] { list(); };
    place_ = addBox("hitsPlace", "file:line or function; empty for this line", 3, accept);
    condition_ = addBox("hitsCondition", "If: a condition", 3, accept);
    printed_ = addBox("hitsPrinted", "Print: expressions, with commas", 3, accept);
    setFocusProxy(place_);
    setEmptyText("A log statement, added afterwards. Press Enter in a box above to list the hits of a line.");
    connect(&cursor, &Cursor::moved, this, [this] { hits_ ? markHit() : markCurrent(); });
  }

 private:
  static inline const QList<int> kWidths{12, 13, 7};

  void list() {
    const Snapshot* now = cursor.snapshot();
    if (place_->text().trimmed().isEmpty() && now != nullptr && now->frame < now->frames.size())
      place_->setText(now->frames[now->frame].place);
    const QStringList expressions = expressionsIn(printed_->text());
    model->setHeads(momentHeads() + expressions);
    setWidths(kWidths);
    hits_.reset();
    request_ = {};
    if (!condition_->text().trimmed().isEmpty())
      return search(hitFeed(place_->text().trimmed(), condition_->text(), expressions), "It holds at no hit.");
    // Their count is known, so any row can be had at once.
    model->setRows({});
    request_ = cursor.ask([this, expressions, place = place_->text().trimmed().toStdString()](const Inquiry& inquiry) {
      inquiry.queue.answer([this, expressions, hits = replay::hitsOf(inquiry.recording, place)] {
        if (!hits) return setEmptyText(toQString(hits.error().message));
        hits_ = std::make_shared<const replay::Hits>(*hits);
        model->setPages(hits->count(), hitPages(*hits, expressions));
        markHit();
      });
    });
  }

  void markHit() {
    whenVisible([this] {
      request_ = cursor.askNow([this, hits = hits_](const Inquiry& inquiry) {
        const std::uint64_t count = hits ? hits->countBefore({inquiry.state->moment().step + 1}) : 0;
        inquiry.queue.answer([=, this] {
          view->setCurrentIndex(model->index(static_cast<int>(std::clamp<std::uint64_t>(count, 1, INT_MAX) - 1), 0));
        });
      });
    });
  }

  QLineEdit* place_;
  QLineEdit* condition_;
  QLineEdit* printed_;
  std::shared_ptr<const replay::Hits> hits_;  // where the rows are all of them
  Request request_;
};

}  // namespace

QWidget* newHitsPane(Cursor& cursor) { return new HitsPane(cursor); }

QWidget* newCallsPane(Cursor& cursor) {
  auto* pane = new RowPane(cursor, "calls", Shape::Tree, {"Call", "Result", "Duration", "Step"}, {0, 16, 10, 12});
  const auto list = [pane] {
    const auto& threads = pane->cursor.recording()->summary().threads;
    const QString pattern = pane->findChild<QLineEdit*>("callsPattern")->text().trimmed();
    pane->search(callFeed({}, threads.size() == 1 ? threads.front().number : 0, pattern), "No such call was recorded.");
  };
  pane->addBox("callsPattern", "Only these functions, as in parse_*; empty for the whole tree", 1, list);
  auto* here = new QPushButton("From the cursor on");
  pane->bar->addWidget(here);
  QObject::connect(here, &QPushButton::clicked, pane, [pane] {
    if (const Snapshot* now = pane->cursor.snapshot())
      pane->search(callFeed(now->moment, now->thread, pane->findChild<QLineEdit*>("callsPattern")->text().trimmed()),
                   "No call follows.");
  });
  // The first thread opens, and an only call as far as a few levels.
  QObject::connect(pane->model, &RowModel::rowsInserted, pane, [pane](const QModelIndex& parent, int first, int last) {
    const QModelIndex row = pane->model->index(0, 0, parent);
    const bool isThread = !pane->model->rowAt(row)->moment;
    if (first == 0 && (isThread || last == 0) && !parent.parent().parent().isValid())
      qobject_cast<QTreeView*>(pane->view)->expand(row);
  });
  pane->whenVisible(list);
  return pane;
}

QWidget* newExceptionsPane(Cursor& cursor) {
  RowPane* pane = newList(cursor, "exceptions", {"Thrown at", "Caught at", "Type", "Message"}, {20, 20, 18, 0});
  pane->whenVisible([pane] { pane->search(exceptionFeed(), "Nothing was thrown."); });
  return pane;
}

QWidget* newOutputPane(Cursor& cursor) {
  RowPane* pane = newList(cursor, "output", {"Line", "Text"}, {20, 0});
  const auto list = [pane] {
    const QString wanted = pane->findChild<QLineEdit*>("outputText")->text();
    pane->search(outputFeed(wanted),
                 wanted.isEmpty() ? "The program wrote nothing to stdout or stderr." : "No line has that text.");
  };
  pane->addBox("outputText", "Only the lines that have this text", 1, list);
  pane->whenVisible(list);
  return pane;
}

QWidget* newEventsPane(Cursor& cursor) {
  RowPane* pane = newList(cursor, "events", {"Name", "Value"}, {24, 0});
  pane->whenVisible(
      [pane] { pane->search(eventFeed(), "The program noted no event. reel_event() of reel.h does that."); });
  return pane;
}

QWidget* newBookmarksPane(Cursor& cursor, Bookmarks& bookmarks) {
  auto* pane = new RowPane(cursor, "bookmarks", Shape::List, {"Step", "Time", "Line", "Note"}, {12, 13, 22, 0});
  pane->setEmptyText("Ctrl+B bookmarks the moment, with a note. Delete removes one.");
  QObject::connect(&bookmarks, &Bookmarks::changed, pane, [pane, &bookmarks] {
    Rows rows;
    for (const auto& [moment, mark] : bookmarks.all())
      rows.push_back(
          {{QString("@%1").arg(moment.step), toQString(replay::formatTime(mark.timeNs)), mark.place, mark.note},
           moment});
    pane->model->setRows(std::move(rows));
    pane->markCurrent();
  });
  QObject::connect(new QShortcut(QKeySequence::Delete, pane->view, nullptr, nullptr, Qt::WidgetShortcut),
                   &QShortcut::activated, pane, [pane, &bookmarks] {
                     if (const Row* row = pane->model->rowAt(pane->view->currentIndex()))
                       bookmarks.remove(*row->moment);
                   });
  return pane;
}

QWidget* newLoopPane(Cursor& cursor) {
  struct Shown {
    Request request;
    std::optional<replay::Moment> first;
  };
  auto* pane = new RowPane(cursor, "rounds", Shape::List, {"Round", "Step"}, {});
  const auto show = [pane](Shown& shown, const std::optional<replay::Loop>& loop, std::optional<replay::Moment> first) {
    if (std::exchange(shown.first, first) != first && loop) {
      QStringList variables;
      for (const std::string& name : loop->variables()) variables << toQString(name);
      pane->model->setHeads(QStringList{"Round", "Step"} + variables);
      pane->setWidths({10, 12});
      pane->model->setPages(loop->count(), loopPages(*loop, variables));
    }
    loop ? pane->view->setCurrentIndex(
               pane->model->index(static_cast<int>(std::min<std::uint64_t>(loop->current(), INT_MAX)), 0))
         : pane->model->setRows({});
  };
  pane->setEmptyText(kWithoutLoop);
  QObject::connect(&cursor, &Cursor::moved, pane, [pane, show, shown = std::make_shared<Shown>()] {
    pane->whenVisible([=] {
      shown->request =
          pane->cursor.askNearFirst([pane, show, shown = shown.get()](const Inquiry& inquiry, replay::Effort effort) {
            const auto [loop, isWhole] = replay::Loop::at(*inquiry.state, inquiry.frame, effort);
            inquiry.queue.answer([=, first = loop ? std::optional(loop->rounds(0, 1).at(0)) : std::nullopt] {
              show(*shown, loop, first);
              pane->setEmptyText(isWhole ? kWithoutLoop : "Counting the rounds…");
            });
            return isWhole;
          });
    });
  });
  return pane;
}

}  // namespace reel::viewer
