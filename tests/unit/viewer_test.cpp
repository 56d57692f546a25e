// Drives the real window by mouse and keys, from the sample's crash to its cause.
#include <Qsci/qsciscintilla.h>

#include <QAbstractItemModelTester>
#include <QApplication>
#include <QLabel>
#include <QLineEdit>
#include <QSlider>
#include <QStatusBar>
#include <QTest>
#include <QToolButton>
#include <QTreeView>

#include "reel/viewer/main_window.h"
#include "reel/viewer/variables_model.h"
#include "support.h"

namespace reel::test {
namespace {

using testing::HasSubstr;
using viewer::VariablesModel;

class Viewer : public testing::Test {
 protected:
  void SetUp() override {
    workshop.shell(fmt::format("reel-cc -O2 '{}' -o program && ! reel record -o run.reel ./program",
                               projectFile("samples/session_cache.c").string()));
    window.show();
    window.activateWindow();
    ASSERT_TRUE(QTest::qWaitForWindowActive(&window));
    cursor.open(workshop / "run.reel", {}, "");
    settle();
  }

  void settle() {
    ASSERT_TRUE(QTest::qWaitFor([this] { return !cursor.isBusy(); }, 60'000));
  }
  template <class Widget>
  Widget& find(const char* name) {
    return *window.findChild<Widget*>(name);
  }

  void press(Qt::Key key, Qt::KeyboardModifiers modifiers = {}) {
    QTest::keyClick(&window, key, modifiers);
    settle();
  }
  void type(const char* box, const QString& text) {
    QTest::keyClicks(&find<QLineEdit>(box), text);
    QTest::keyClick(&find<QLineEdit>(box), Qt::Key_Return);
    settle();
  }
  void click(QWidget* widget, QPoint point = {}) {
    QTest::mouseClick(widget, Qt::LeftButton, {}, point);
    settle();
  }
  void clickLine(const char* text) {
    auto& source = find<QsciScintilla>("source");
    const int line = static_cast<int>(source.text().left(source.text().indexOf(text)).count('\n'));
    source.ensureLineVisible(line);
    click(source.viewport(), {source.width() / 2, (line - source.firstVisibleLine()) * source.textHeight(0) + 4});
  }
  std::string currentLine() {
    return find<QsciScintilla>("source").text(static_cast<int>(cursor.snapshot()->location.line) - 1).toStdString();
  }

  QTreeView& variables() { return find<QTreeView>("variables"); }
  QModelIndex row(const QString& name, const QModelIndex& parent = {}) {
    return variables()
        .model()
        ->match(variables().model()->index(0, 0, parent), Qt::DisplayRole, name, 1, Qt::MatchExactly)
        .value(0);
  }
  static std::string valueOf(const QModelIndex& row) {
    return row.siblingAtColumn(VariablesModel::Value).data().toString().toStdString();
  }
  void expand(const QModelIndex& index) {
    variables().setCurrentIndex(index);
    QTest::keyClick(&variables(), Qt::Key_Right);
    settle();
  }

  Workshop workshop;
  viewer::Cursor cursor;
  viewer::MainWindow window{cursor, "run.reel"};
};

TEST_F(Viewer, LeadsFromTheCrashToTheLineThatFreed) {
  EXPECT_THAT(find<QLabel>("account").text().toStdString(), HasSubstr("SIGSEGV"));
  EXPECT_THAT(currentLine(), HasSubstr("session->account->balance -= price"));
  const std::string user = valueOf(row("user"));
  expand(row("session"));
  const QModelIndex account = row("account", row("session"));
  EXPECT_THAT(valueOf(account), HasSubstr("<freed @"));

  const QPoint point = variables().visualRect(account).center();
  QTest::mouseClick(variables().viewport(), Qt::LeftButton, {}, point);
  QTest::mouseDClick(variables().viewport(), Qt::LeftButton, {}, point);
  settle();
  EXPECT_THAT(currentLine(), HasSubstr("free(session)"));
  type("watch", "cache->latest == session");
  EXPECT_EQ(valueOf(row("cache->latest == session")), "true");
  EXPECT_EQ(valueOf(row("user")), user);

  auto& stack = find<QTreeView>("stack");
  click(stack.viewport(), stack.visualRect(stack.model()->index(1, 0)).center());
  EXPECT_THAT(currentLine(), HasSubstr("log_out(cache, user)"));
  EXPECT_EQ(valueOf(row("action")), "LOG_OUT");
}

TEST_F(Viewer, StepsBothWaysAndKeepsRowsOpen) {
  type("where", "serve#3");
  const replay::Moment start = cursor.snapshot()->moment;
  expand(row("cache"));
  EXPECT_EQ(valueOf(row("size", row("cache"))), "2");
  press(Qt::Key_F10);
  EXPECT_THAT(currentLine(), HasSubstr("int price"));
  EXPECT_EQ(valueOf(row("size", row("cache"))), "3");
  press(Qt::Key_F10, Qt::ControlModifier);
  EXPECT_EQ(cursor.snapshot()->moment, start);
  press(Qt::Key_F11);
  EXPECT_EQ(cursor.snapshot()->location.function, "find_or_log_in");
  press(Qt::Key_F11, Qt::ControlModifier | Qt::ShiftModifier);
  EXPECT_EQ(cursor.snapshot()->moment, start);
}

TEST_F(Viewer, AClickOnALineGoesToItsHits) {
  press(Qt::Key_Home, Qt::AltModifier);
  clickLine("accounts[user].balance = 10000");
  EXPECT_EQ(valueOf(row("user")), "0");
  QTest::keyClick(&find<QsciScintilla>("source"), Qt::Key_Return);
  settle();
  press(Qt::Key_F8);
  EXPECT_EQ(valueOf(row("user")), "2");
  click(&find<QToolButton>("lastHit"));
  EXPECT_EQ(valueOf(row("user")), "499");
  clickLine("sessions are open");
  EXPECT_THAT(window.statusBar()->currentMessage().toStdString(), HasSubstr("no statement of line"));
}

TEST_F(Viewer, TheSliderAndATypedTimeMoveTheCursor) {
  const auto steps = static_cast<double>(cursor.recording()->summary().steps);
  click(&find<QSlider>("slider"));
  EXPECT_NEAR(static_cast<double>(cursor.snapshot()->moment.step), steps / 2, steps / 20);
  const viewer::Snapshot middle = *cursor.snapshot();
  press(Qt::Key_End, Qt::AltModifier);
  type("where", viewer::toQString(replay::formatTime(middle.timeNs)));
  EXPECT_EQ(cursor.snapshot()->timeNs, middle.timeNs);
  type("where", "<b>nowhere");
  EXPECT_THAT(window.statusBar()->currentMessage().toStdString(), HasSubstr("no function '<b>nowhere'"));
  EXPECT_EQ(cursor.snapshot()->timeNs, middle.timeNs);
}

TEST_F(Viewer, ModelsKeepQtsRules) {
  QAbstractItemModelTester stackTester(find<QTreeView>("stack").model(),
                                       QAbstractItemModelTester::FailureReportingMode::Fatal);
  QAbstractItemModelTester variablesTester(variables().model(), QAbstractItemModelTester::FailureReportingMode::Fatal);
  variablesTester.setUseFetchMore(false);  // pointers lead on without end
  type("where", "log_out#2");
  expand(row("Globals"));
  expand(row("accounts", row("Globals")));
  EXPECT_EQ(variables().model()->rowCount(row("accounts", row("Globals"))), 100);
  press(Qt::Key_F11);
  EXPECT_THAT(valueOf(row("[7]", row("accounts", row("Globals")))), HasSubstr("name = \"user7\""));
}

}  // namespace
}  // namespace reel::test

int main(int argc, char** argv) {
  const QApplication application(argc, argv);
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
