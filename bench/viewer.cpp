// Times the viewer's window on a dump, from each key or click until the panes in view are painted with their answers.
// After the dump come a line with many hits and, if there is one, a long container. It prints JSON, in milliseconds.
#include <QAbstractItemView>
#include <QApplication>
#include <QLineEdit>
#include <QTest>
#include <QTimer>

#include <random>

#include "reel/viewer/main_window.h"
#include "times.h"

// NOLINTNEXTLINE(bugprone-exception-escape)
int main(int argc, char** argv) {
  using reel::bench::Times;
  const QApplication application(argc, argv);
  reel::viewer::MainWindow window;
  window.resize(1920, 1080);
  window.show();
  window.activateWindow();
  if (argc < 3 || !QTest::qWaitForWindowActive(&window)) return 2;
  const auto settle = [&] {
    do {
      while (window.isBusy())
        QApplication::processEvents(QEventLoop::WaitForMoreEvents), QApplication::sendPostedEvents();
      QApplication::processEvents();
    } while (window.isBusy());
  };
  QTimer wake;  // a job may end without an answer
  wake.start(1);
  const auto press = [&](QWidget* widget, QKeyCombination keys) {
    QTest::keyClick(widget, keys.key(), keys.keyboardModifiers());
    settle();
  };
  const auto enter = [&](const char* name, const char* text) {
    window.findChild<QLineEdit*>(name)->setText(text);
    press(window.findChild<QLineEdit*>(name), Qt::Key_Return);
  };

  Times opening;
  opening.add([&] { window.open(argv[1]), settle(); });
  if (window.shown() == nullptr) return 2;
  auto* timeline = window.findChild<QAbstractScrollArea*>("timeline");
  std::mt19937 random(1);
  Times clicks;
  Times steps;
  Times zooms;
  Times paints;
  for (int round = 0; round < 100; ++round) {
    const QPoint point(150 + static_cast<int>(random() % (timeline->viewport()->width() - 160)), 5);
    clicks.add([&] { QTest::mouseClick(timeline->viewport(), Qt::LeftButton, {}, point), settle(); });
    for (const QKeyCombination keys :
         {QKeyCombination(Qt::Key_F11), QKeyCombination(Qt::Key_F10), Qt::CTRL | Qt::Key_F11})
      steps.add([&] { press(&window, keys); });
    for (int level = 0; round % 10 == 0 && level <= 14; ++level) {
      zooms.add([&] { press(timeline, level < 14 ? Qt::Key_Plus : Qt::Key_0); });
      paints.add([&] { timeline->viewport()->repaint(); });
    }
  }

  Times hits;
  press(&window, Qt::ALT | Qt::Key_6);
  hits.add([&] { enter("hitsPlace", argv[2]); });
  Times container;
  if (auto* variables = window.findChild<QAbstractItemView*>("variables"); argc > 3) {
    container.add([&] {
      enter("watch", argv[3]);
      variables->setCurrentIndex(variables->model()->index(0, 0));
      press(variables, Qt::Key_Right);
    });
  }
  fmt::print("{{");
  opening.print("window");
  clicks.print("click");
  steps.print("step");
  zooms.print("zoom");
  paints.print("paint");
  hits.print("hit list");
  container.print("container");
  fmt::print(R"("hit rows": {}}})", window.findChild<QAbstractItemView*>("hits")->model()->rowCount());
}
