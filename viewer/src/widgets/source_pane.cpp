#include <QAction>
#include <QBoxLayout>
#include <QComboBox>
#include <QDoubleSpinBox>
#include <QLabel>

#include <algorithm>

#include "reel/replay/hits.h"
#include "widgets/panes.h"
#include "widgets/source_view.h"

namespace reel::viewer {
namespace {

/// "Hit 3 of 20", where the number can be typed or stepped. A line can have more hits than an int counts.
class Picker : public QWidget {
 public:
  Picker(const QString& title, const std::function<void(std::uint64_t)>& choose) {
    box_->setObjectName(title.toLower());
    box_->setDecimals(0);
    box_->setKeyboardTracking(false);
    box_->setAlignment(Qt::AlignRight);
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(8, 0, 0, 0);
    layout->addWidget(new QLabel(title));
    layout->addWidget(box_);
    layout->addWidget(total_);
    connect(box_, &QDoubleSpinBox::valueChanged, this,
            [choose](double number) { choose(static_cast<std::uint64_t>(number)); });
    hide();
  }

  void set(std::uint64_t number, std::uint64_t count) {
    const QSignalBlocker quiet(box_);
    total_->setText(QString("of %L1").arg(count));
    box_->setRange(number == 0 ? 0 : 1, static_cast<double>(count));
    box_->setValue(static_cast<double>(number));
    setVisible(count != 0);
  }
  void stepBy(int steps) { isVisible() ? box_->stepBy(steps) : void(); }

 private:
  QDoubleSpinBox* box_ = new QDoubleSpinBox;
  QLabel* total_ = new QLabel;
};

QComboBox* newFileChoice(Cursor& cursor, SourceView* view) {
  auto* files = new QComboBox;
  files->setObjectName("files");
  files->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  files->setMinimumContentsLength(18);
  const auto sources = cursor.recording()->sources();
  for (const replay::Source* source : sources) files->addItem(cursor.nameOf(source));
  const auto choose = [=](const replay::Source* source) {
    files->setCurrentIndex(static_cast<int>(std::ranges::find(sources, source) - sources.begin()));
  };
  QObject::connect(&cursor, &Cursor::moved, files, [=, &cursor] { choose(cursor.snapshot()->location.source); });
  QObject::connect(&cursor, &Cursor::sourceWanted, files,
                   [=](const replay::Source* source) { choose(source), view->showSource(source), view->setFocus(); });
  QObject::connect(files, &QComboBox::activated, view, [=](int index) { view->showSource(sources[index]); });
  return files;
}

Picker* newHitPicker(Cursor& cursor) {
  auto* picker = new Picker("Hit", [&cursor](std::uint64_t number) { cursor.goToHit(number); });
  picker->setToolTip("The hit of this line, in all calls and threads (F8, Shift+F8)");
  QObject::connect(&cursor, &Cursor::moved, picker, [picker, &cursor, request = std::make_shared<Request>()] {
    const replay::Location here = cursor.snapshot()->location;
    if (here.source == nullptr || cursor.isPreview()) return *request = {}, picker->set(0, 0);
    *request = cursor.askNow([=](const Inquiry& inquiry) {
      const auto hits = replay::Hits::ofLine(inquiry.recording, *here.source, here.line);
      inquiry.queue.answer([picker, number = hits.countBefore({inquiry.state->moment().step + 1}),
                            count = hits.count()] { picker->set(number, count); });
    });
  });
  return picker;
}

Picker* newRoundPicker(Cursor& cursor, QWidget* pane) {
  struct Shown {
    Request request;
    std::optional<replay::Loop> loop;
  };
  const auto shown = std::make_shared<Shown>();
  auto* picker = new Picker("Round", [&cursor, shown = shown.get()](std::uint64_t number) {
    cursor.goBy([loop = shown->loop, number](const Inquiry&, replay::Moment, std::uint32_t) {
      return loop->sameLineIn(number - 1);
    });
  });
  QObject::connect(&cursor, &Cursor::moved, picker, [=, &cursor] {
    shown->request = cursor.askNearFirst([picker, shown = shown.get()](const Inquiry& inquiry, replay::Effort effort) {
      const auto [loop, isWhole] = replay::Loop::at(*inquiry.state, inquiry.frame, effort);
      inquiry.queue.answer([=] {
        shown->loop = loop;
        loop ? picker->set(loop->current() + 1, loop->count()) : picker->set(0, 0);
      });
      return isWhole;
    });
  });
  picker->setToolTip("The round of the innermost loop (F7, Shift+F7)");
  pane->addAction("Next round", Qt::Key_F7, picker, [picker] { picker->stepBy(1); });
  pane->addAction("Previous round", Qt::SHIFT | Qt::Key_F7, picker, [picker] { picker->stepBy(-1); });
  return picker;
}

QLabel* newAccount(Cursor& cursor, Request& request) {
  auto* account = new QLabel;
  account->setObjectName("account");
  account->setTextFormat(Qt::PlainText);
  account->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  account->setFont(QFont(account->font().family(), account->font().pointSize(), QFont::DemiBold));
  request = cursor.ask(
      [account, isPreview = cursor.isPreview()](const Inquiry& inquiry) {
        const replay::Recording& recording = inquiry.recording;
        const replay::Summary& summary = recording.summary();
        const auto end = replay::State::at(recording, recording.end());
        const auto frames = end && summary.endsOfNote() ? end->frames(1) : std::vector<replay::Frame>();
        QString text = "Ended by " + toQString(summary.ending());
        for (const replay::Frame& frame : frames)
          text += QString(", in %1 at %2")
                      .arg(toQString(frame.location.function), toQString(recording.placeOf(frame.location)));
        const auto counted = [](std::size_t count, const char* one, const char* more) {
          return count == 0 ? QString() : QString("; %L1 %2").arg(count).arg(count == 1 ? one : more);
        };
        if (!isPreview)
          text += counted(summary.gaps.size(), "gap", "gaps") +
                  counted(summary.switchedOff.size(), "function off at times", "functions off at times");
        inquiry.queue.answer([account, text] { account->setText(text), account->setToolTip(plainToolTip(text)); });
      },
      JobQueue::Urgency::Moment);
  return account;
}

class SourcePane : public QWidget {
 public:
  explicit SourcePane(Cursor& cursor) {
    auto* view = new SourceView(cursor);
    auto* bar = new QHBoxLayout;
    bar->addWidget(newFileChoice(cursor, view));
    bar->addStretch();
    bar->addWidget(newRoundPicker(cursor, this));
    bar->addWidget(newHitPicker(cursor));
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(4, 0, 2, 0);
    layout->setSpacing(3);
    layout->addWidget(newAccount(cursor, account_));
    layout->addLayout(bar);
    layout->addWidget(view);
    setFocusProxy(view);
  }

 private:
  Request account_;
};

}  // namespace

QWidget* newSourcePane(Cursor& cursor) { return new SourcePane(cursor); }

}  // namespace reel::viewer
