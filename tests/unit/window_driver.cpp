#include "window_driver.h"

#include <QAbstractItemModelTester>
#include <QApplication>
#include <QLineEdit>
#include <QSettings>
#include <QTest>

namespace reel::test {

void WindowDriver::SetUp() {
  QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, (workshop / "settings").c_str());
  showNewWindow();
}

void WindowDriver::showNewWindow() {
  window = std::make_unique<viewer::MainWindow>();
  window->show();
  window->activateWindow();
  ASSERT_TRUE(QTest::qWaitForWindowActive(window.get()));
}

void WindowDriver::record(const std::filesystem::path& source) {
  workshop.shell(fmt::format(
      "{} -O2 -pthread '{}' -o program && for i in $(seq 20); do reel record -o run.reel ./program | grep -qx ok || "
      "break; done",
      source.extension() == ".c" ? "reel-cc" : "reel-c++", source.string()));
}

void WindowDriver::open(const QString& where) {
  window->open(workshop / "run.reel", {}, where);
  settle();
  ASSERT_NE(window->shown(), nullptr);
}

void WindowDriver::checkModels() {
  for (const QAbstractItemView* view : window->findChildren<QAbstractItemView*>()) {
    if (view->objectName().isEmpty()) continue;
    auto* tester = new QAbstractItemModelTester(view->model(), QAbstractItemModelTester::FailureReportingMode::Fatal,
                                                view->model());
    tester->setUseFetchMore(false);  // pointers lead on without end
  }
}

void WindowDriver::settle() {
  // A pane asks only when it is painted, and an answer can lead to a question.
  for (int quiet = 0; quiet < 3; quiet = window->isBusy() ? 0 : quiet + 1) {
    ASSERT_TRUE(QTest::qWaitFor([this] { return !window->isBusy(); }, 60'000));
    QTest::qWait(2);
  }
}

void WindowDriver::photograph(const QString& name) {
  settle();
  const QString folder = qEnvironmentVariable("REEL_SCREENSHOTS");
  EXPECT_TRUE(folder.isEmpty() || window->grab().save(folder + "/" + name + ".png"));
}

std::string WindowDriver::currentLine() {
  return find<QsciScintilla>("source").text(static_cast<int>(now().location.line) - 1).toStdString();
}

void WindowDriver::press(QKeyCombination keys) {
  QWidget* focus = QApplication::focusWidget();
  QTest::keyClick(focus != nullptr ? focus : window.get(), keys.key(), keys.keyboardModifiers());
  settle();
}

void WindowDriver::type(const QString& text) {
  QWidget* box = QApplication::focusWidget();
  QTest::keyClick(box, Qt::Key_A, Qt::ControlModifier);
  QTest::keyClick(box, Qt::Key_Backspace);
  QTest::keyClicks(box, text);
  QTest::keyClick(box, Qt::Key_Return);
  settle();
}

void WindowDriver::typeIn(const char* box, const QString& text) {
  click(&find<QWidget>(box));
  find<QWidget>(box).setFocus();
  type(text);
}

void WindowDriver::click(QWidget* widget, QPoint point) {
  ASSERT_FALSE(widget->visibleRegion().isEmpty());
  QTest::mouseClick(window->windowHandle(), Qt::LeftButton, {},
                    widget->mapTo(window.get(), point.isNull() ? widget->rect().center() : point));
  settle();
}

void WindowDriver::click(const char* view, const QModelIndex& row) {
  ASSERT_TRUE(row.isValid()) << view;
  find(view).scrollTo(row);
  settle();
  click(find(view).viewport(), find(view).visualRect(row).center());
}

QPoint WindowDriver::pointInSource(const char* text) {
  auto& source = find<QsciScintilla>("source");
  const long position = source.text().toUtf8().indexOf(text);
  EXPECT_GE(position, 0) << text;
  source.ensureLineVisible(static_cast<int>(source.SendScintilla(QsciScintilla::SCI_LINEFROMPOSITION, position)));
  const auto along = [&](unsigned message) { return static_cast<int>(source.SendScintilla(message, 0UL, position)); };
  if (along(QsciScintilla::SCI_POINTYFROMPOSITION) < 0 ||
      along(QsciScintilla::SCI_POINTYFROMPOSITION) + source.textHeight(0) > source.viewport()->height())
    source.setFirstVisibleLine(static_cast<int>(source.SendScintilla(QsciScintilla::SCI_LINEFROMPOSITION, position)));
  return {along(QsciScintilla::SCI_POINTXFROMPOSITION) + 2, along(QsciScintilla::SCI_POINTYFROMPOSITION) + 4};
}

QModelIndex WindowDriver::variable(const QString& name, const QModelIndex& parent) {
  const QAbstractItemModel& model = *find("variables").model();
  return model.match(model.index(0, 0, parent), Qt::DisplayRole, name, 1, Qt::MatchExactly).value(0);
}

void WindowDriver::expand(const char* view, const QModelIndex& row) {
  click(view, row);
  press(Qt::Key_Right);
}

QModelIndex WindowDriver::rowWith(const char* view, int column, const QString& text) {
  const QAbstractItemModel& model = *find(view).model();
  QModelIndexList waiting{QModelIndex()};
  while (!waiting.isEmpty()) {
    const QModelIndex one = waiting.takeFirst();
    if (one.siblingAtColumn(column).data().toString().contains(text)) return one;
    for (int i = 0; i < model.rowCount(one); ++i) waiting << model.index(i, 0, one);
  }
  return {};
}

}  // namespace reel::test

int main(int argc, char** argv) {
  const QApplication application(argc, argv);
  QApplication::setOrganizationName("reel");
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
