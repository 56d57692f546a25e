// `reel view` runs this program.
#include <QApplication>
#include <QCommandLineParser>
#include <QLoggingCategory>
#include <QTimer>

#include <cstdio>
#include <cstdlib>

#include "reel/viewer/main_window.h"

namespace {

int complain(const reel::Error& error) {
  fmt::print(stderr, "reel: {}\n", error.message);
  return static_cast<int>(error.kind);
}

void saveWhenLoaded(reel::viewer::MainWindow& window, const QString& path) {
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
  parser.addOptions({{"at", "", "WHERE"}, {"pid", "", "PID"}, {"screenshot", "", "PNG"}, {"symbols", "", "PATH"}});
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

  reel::viewer::MainWindow window;
  if (!screenshot.isEmpty()) window.onFailure = [](const reel::Error& error) { std::quick_exit(complain(error)); };
  window.show();
  reel::replay::OpenOptions options;
  if (parser.isSet("pid")) options.pid = parser.value("pid").toUInt();
  for (const QString& place : parser.values("symbols")) options.symbols.emplace_back(place.toStdString());
  // As bytes, since a path need not be text.
  if (!parser.positionalArguments().isEmpty()) window.open(argv[argc - 1], options, parser.value("at"));
  if (!screenshot.isEmpty()) saveWhenLoaded(window, screenshot);
  return QApplication::exec();
}
