#include <QBoxLayout>
#include <QLabel>
#include <QLineEdit>
#include <QProxyStyle>
#include <QShortcut>
#include <QSlider>

#include <cmath>

#include "widgets/panes.h"

namespace reel::viewer {
namespace {

constexpr std::uint64_t kMostPositions = 1'000'000;

/// A click on the groove goes there, and not one page that way.
class JumpingStyle : public QProxyStyle {
 public:
  int styleHint(StyleHint hint, const QStyleOption* option, const QWidget* widget,
                QStyleHintReturn* data) const override {
    return hint == SH_Slider_AbsoluteSetButtons ? int{Qt::LeftButton}
                                                : QProxyStyle::styleHint(hint, option, widget, data);
  }
};

/// It is even in steps, not in time, so that a program's waits take no room.
QSlider* newSlider(Cursor& cursor) {
  auto* slider = new QSlider(Qt::Horizontal);
  auto* style = new JumpingStyle;
  style->setParent(slider);
  slider->setStyle(style);
  slider->setObjectName("slider");
  const auto stepsPerPosition = [=, &cursor] {
    return static_cast<double>(cursor.recording()->end().step) / std::max(slider->maximum(), 1);
  };
  QObject::connect(&cursor, &Cursor::opened, slider, [=, &cursor] {
    const QSignalBlocker quiet(slider);
    slider->setMaximum(static_cast<int>(std::min(cursor.recording()->end().step, kMostPositions)));
    slider->setPageStep(std::max(slider->maximum() / 20, 1));
  });
  QObject::connect(&cursor, &Cursor::moved, slider, [=, &cursor] {
    const QSignalBlocker quiet(slider);
    if (!slider->isSliderDown())
      slider->setValue(static_cast<int>(
          std::lround(static_cast<double>(cursor.snapshot()->moment.step) / std::max(stepsPerPosition(), 1.0))));
  });
  QObject::connect(slider, &QSlider::valueChanged, &cursor, [=, &cursor](int position) {
    if (cursor.recording() != nullptr)
      cursor.goTo(replay::Moment{static_cast<std::uint64_t>(std::llround(position * stepsPerPosition()))});
  });
  return slider;
}

}  // namespace

QWidget* newTimePane(Cursor& cursor) {
  auto* pane = new QWidget;
  auto* now = new QLabel;
  now->setObjectName("now");
  now->setTextInteractionFlags(Qt::TextSelectableByMouse);
  now->setMinimumWidth(now->fontMetrics().horizontalAdvance("000.000000ms   @0000000000"));
  QObject::connect(&cursor, &Cursor::moved, now, [=, &cursor] {
    now->setText(QString("%1   @%2")
                     .arg(toQString(replay::formatTime(cursor.snapshot()->timeNs)))
                     .arg(cursor.snapshot()->moment.step));
  });

  auto* where = new QLineEdit;
  where->setObjectName("where");
  where->setPlaceholderText("Go to 12.5ms, @step, file:line#2, function (Ctrl+G)");
  where->setFixedWidth(where->fontMetrics().horizontalAdvance(where->placeholderText() + "000"));
  QObject::connect(where, &QLineEdit::returnPressed, &cursor, [=, &cursor] {
    cursor.goTo(where->text());
    where->selectAll();
  });
  QObject::connect(new QShortcut(Qt::CTRL | Qt::Key_G, pane), &QShortcut::activated, where,
                   [=] { where->setFocus(Qt::ShortcutFocusReason); });

  auto* layout = new QHBoxLayout(pane);
  layout->setContentsMargins(4, 2, 4, 2);
  layout->addWidget(now);
  layout->addWidget(newSlider(cursor), 1);
  layout->addWidget(where);
  pane->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
  return pane;
}

}  // namespace reel::viewer
