// `reel view` runs this program.
#include <QApplication>
#include <QCommandLineParser>
#include <QLoggingCategory>
#include <QTimer>

#include <cstdio>
#include <cstdlib>

#include "reel/viewer/comparison_window.h"
#include "reel/viewer/main_window.h"

namespace {

int complain(const reel::Error& error) {
  fmt::print(stderr, "reel: {}\n", error.message);
  return static_cast<int>(error.kind);
}

/// With a path, it saves the window there once that is loaded, and exits.
template <class Window>
void show(Window& window, const QString& path) {
  window.show();
  if (path.isEmpty()) return;
  window.onFailure = [](const reel::Error& error) { std::quick_exit(complain(error)); };
  auto* timer = new QTimer(&window);
  QObject::connect(timer, &QTimer::timeout, &window, [&, path] {
    if (window.isBusy()) return;
    QApplication::exit(
        window.grab().save(path, "PNG") ? 0 : complain(reel::badInput("cannot write {}", path.toStdString()).error()));
  });
  timer->start(std::chrono::milliseconds(20));
}

}  // namespace

int main(int argc, char** argv) {
  QCommandLineParser parser;
  parser.addOptions({{"at", "", "WHERE"},
                     {"good", "", "DUMP"},
                     {"pid", "", "PID"},
                     {"rules", "", "FILE"},
                     {"screenshot", "", "PNG"},
                     {"symbols", "", "PATH"}});
  if (!parser.parse({argv, argv + argc}) || parser.positionalArguments().size() > 1) {
    return complain(reel::badInput("run the viewer as `reel view DUMP`").error());
  }
  const QString screenshot = parser.value("screenshot");
  if (qEnvironmentVariableIsEmpty("DISPLAY") && qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY") &&
      qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM")) {
    if (screenshot.isEmpty())
      return complain(
          reel::badInput("there is no display; use `reel print` and `reel stack`, or --screenshot").error());
    qputenv("QT_QPA_PLATFORM", "offscreen");
    QLoggingCategory::setFilterRules("*.warning=false");  // about all that a screen would have
  }
  int qtArguments = 1;
  const QApplication application(qtArguments, argv);
  QApplication::setOrganizationName("reel");
  QApplication::setApplicationName("viewer");

  reel::replay::OpenOptions options;
  if (parser.isSet("pid")) options.pid = parser.value("pid").toUInt();
  for (const QString& place : parser.values("symbols")) options.symbols.emplace_back(place.toStdString());
  const char* dump = argv[argc - 1];  // as bytes, since a path need not be text
  if (!parser.value("good").isEmpty()) {
    reel::viewer::ComparisonWindow window;
    show(window, screenshot);
    window.open(parser.value("good").toStdString(), dump, options);
    return QApplication::exec();
  }
  reel::viewer::MainWindow window;
  window.rules = parser.value("rules").toStdString();
  show(window, screenshot);
  if (!parser.positionalArguments().isEmpty()) window.open(dump, options, parser.value("at"));
  return QApplication::exec();
}
