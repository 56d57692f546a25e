// Each pane and habit of the window.
#include <QApplication>
#include <QClipboard>
#include <QDockWidget>
#include <QDragEnterEvent>
#include <QHeaderView>
#include <QInputDialog>
#include <QMimeData>
#include <QStatusBar>
#include <QTableView>
#include <QTest>
#include <QToolTip>

#include "reel/viewer/comparison_window.h"
#include "reel/viewer/variables_model.h"
#include "widgets/source_view.h"
#include "widgets/timeline_view.h"
#include "window_driver.h"

namespace reel::test {
namespace {

using testing::HasSubstr;

class Viewer : public WindowDriver {
 protected:
  void SetUp() override {
    WindowDriver::SetUp();
    record(projectFile("samples/session_cache.c"));
    open();
    checkModels();
  }
  void goTo(const QString& where) { press(Qt::CTRL | Qt::Key_G), type(where); }
  std::string status() { return window->statusBar()->currentMessage().toStdString(); }
};

TEST_F(Viewer, LeadsFromAViolationToItsCause) {
  workshop.write("my.rules",
                 "rule <b>gone</b>: call serve(who = user) implies not previously call log_out(who = user)");
  press(Qt::ALT | Qt::Key_R);
  type(QString((workshop / "missing").c_str()));
  EXPECT_THAT(label("violationsEmpty"), HasSubstr("cannot read"));
  typeIn("rulesFile", (workshop / "my.rules").c_str());
  EXPECT_THAT(cell(row("violations", 0), 4), HasSubstr("<b>gone</b>: broken for who = "));
  click("violations", rowWith("violations", 4, "after call log_out"));
  photograph("rules");
  EXPECT_EQ(now().location.function, "log_out");
}

TEST_F(WindowDriver, ShowsTwoRunsWhereTheyPart) {
  workshop.shell(
      fmt::format("for n in 500 501; do sed \"s/% 500/% $n/\" '{}' > main.cpp && reel-c++ main.cpp && reel record -o "
                  "$n.reel ./a.out; done",
                  projectFile("samples/hunts/wrong_total.cpp").string()));
  viewer::ComparisonWindow both;
  both.show();
  both.open(workshop / "500.reel", workshop / "501.reel");
  const auto settled = [&] { return both.bad().snapshot() != nullptr && !both.isBusy(); };
  ASSERT_TRUE(QTest::qWaitFor(settled, 60'000));
  EXPECT_EQ(cell(both.findChild<QAbstractItemView*>("differences")->currentIndex(), 1), "the result of zonesOf");
  for (const viewer::Cursor* cursor : {&both.good(), &both.bad()})
    EXPECT_EQ(cursor->snapshot()->frames.front().call, "zonesOf(trip=508)");
  both.activateWindow();
  ASSERT_TRUE(QTest::qWaitForWindowActive(&both));
  QTest::keyClick(&both, Qt::Key_F11, Qt::ShiftModifier);
  ASSERT_TRUE(QTest::qWaitFor(settled, 60'000));
  for (const viewer::Cursor* cursor : {&both.good(), &both.bad()})
    EXPECT_EQ(cursor->snapshot()->location.function, "main");
}

TEST_F(Viewer, LeadsFromTheCrashToTheLineThatFreed) {
  EXPECT_THAT(label("account"), HasSubstr("SIGSEGV"));
  EXPECT_THAT(currentLine(), HasSubstr("session->account->balance -= price"));
  const std::string user = valueOf("user");
  expand("variables", variable("session"));
  const QModelIndex account = variable("account", variable("session"));
  EXPECT_THAT(cell(account, 1), HasSubstr("<freed @"));

  click("variables", account);
  QTest::mouseDClick(find("variables").viewport(), Qt::LeftButton, {}, find("variables").visualRect(account).center());
  settle();
  EXPECT_THAT(currentLine(), HasSubstr("free(session)"));
  typeIn("watch", "cache->latest == session");
  EXPECT_EQ(valueOf("cache->latest == session"), "true");
  EXPECT_EQ(valueOf("user"), user);

  click("stack", row("stack", 1));
  EXPECT_THAT(currentLine(), HasSubstr("log_out(cache, user)"));
  EXPECT_EQ(valueOf("action"), "LOG_OUT");
}

TEST_F(Viewer, StepsBothWaysAndKeepsRowsOpen) {
  goTo("serve#3");
  const replay::Moment start = now().moment;
  expand("variables", variable("cache"));
  EXPECT_EQ(valueOf("size", variable("cache")), "2");
  press(Qt::Key_F10);
  EXPECT_THAT(currentLine(), HasSubstr("int price"));
  EXPECT_EQ(valueOf("size", variable("cache")), "3");
  EXPECT_TRUE(variable("size", variable("cache")).data(viewer::VariablesModel::IsChangedRole).toBool());
  EXPECT_FALSE(variable("user").data(viewer::VariablesModel::IsChangedRole).toBool());
  press(Qt::CTRL | Qt::Key_F10);
  EXPECT_EQ(now().moment, start);
  press(Qt::Key_F11);
  EXPECT_EQ(now().location.function, "find_or_log_in");
  press(Qt::CTRL | Qt::SHIFT | Qt::Key_F11);
  EXPECT_EQ(now().moment, start);
  press(Qt::ALT | Qt::Key_Left);
  EXPECT_EQ(now().location.function, "find_or_log_in");
  press(Qt::ALT | Qt::Key_Right);
  EXPECT_EQ(now().moment, start);
}

TEST_F(Viewer, AClickOnALineGoesToItsHitsAndRounds) {
  press(Qt::ALT | Qt::Key_Home);
  clickSource("accounts[user].balance = 10000");
  EXPECT_EQ(valueOf("user"), "0");
  press(Qt::Key_Return);
  press(Qt::Key_F8);
  EXPECT_EQ(valueOf("user"), "2");
  press(Qt::Key_F7);
  EXPECT_EQ(valueOf("user"), "3");
  press(Qt::CTRL | Qt::Key_F5);
  EXPECT_EQ(valueOf("user"), "2");
  typeIn("round", "40");
  EXPECT_EQ(valueOf("user"), "39");
  EXPECT_THAT(currentLine(), HasSubstr("balance = 10000"));
  press(Qt::ALT | Qt::Key_5);
  EXPECT_EQ(rowCount("rounds"), 500);
  EXPECT_EQ(find("rounds").currentIndex().row(), 39);
  click("rounds", row("rounds", 41));
  EXPECT_EQ(valueOf("user"), "41");
  clickSource("accounts[user].balance = 10000");
  press(Qt::CTRL | Qt::Key_F8);
  EXPECT_EQ(valueOf("user"), "499");
  clickSource("sessions are open");
  EXPECT_THAT(status(), HasSubstr("no statement of line"));
}

TEST_F(Viewer, GoesToFuzzyNamesTimesAndSteps) {
  goTo("fndlogin#2");
  EXPECT_EQ(now().location.function, "find_or_log_in");
  const viewer::Snapshot there = now();
  press(Qt::CTRL | Qt::SHIFT | Qt::Key_C);
  press(Qt::ALT | Qt::Key_End);
  goTo(QApplication::clipboard()->text());
  EXPECT_EQ(now().moment, there.moment);
  press(Qt::ALT | Qt::Key_End);
  goTo(viewer::toQString(replay::formatTime(there.timeNs)));
  EXPECT_EQ(now().timeNs, there.timeNs);
  goTo("<b>nowhere");
  EXPECT_THAT(status(), HasSubstr("no function '<b>nowhere'"));
  EXPECT_EQ(now().timeNs, there.timeNs);
}

TEST_F(Viewer, TheTimelineScrubsAndZoomsToOneCall) {
  auto& timeline = static_cast<viewer::TimelineView&>(find<QWidget>("timeline"));
  const auto steps = static_cast<double>(window->shown()->recording()->summary().steps);
  QWidget* chart = timeline.viewport();
  QTest::mousePress(chart, Qt::LeftButton, {}, {chart->width() - 20, 5});
  settle();
  const replay::Moment late = now().moment;
  QTest::mouseMove(chart, {chart->width() * 3 / 4, 5});
  QTest::mouseRelease(chart, Qt::LeftButton, {}, {chart->width() * 3 / 4, 5});
  settle();
  EXPECT_GT(static_cast<double>(late.step), steps / 2);
  EXPECT_LT(now().moment, late);
  goTo("log_out#100");
  press(Qt::ALT | Qt::Key_T);
  while (timeline.spanNs() > 2000) press(Qt::Key_Plus);
  EXPECT_THAT(timeline.flames().lanes.at(0).blocks,
              testing::Contains(testing::Field(&replay::Flames::Block::function, "log_out")));
  photograph("zoomed");
}

TEST_F(Viewer, TheProfileSortsByAnyColumn) {
  press(Qt::ALT | Qt::Key_P);
  ASSERT_TRUE(QTest::qWaitFor([this] { return rowCount("profile") != 0; }, 60'000));
  QHeaderView* header = find<QTableView>("profile").horizontalHeader();
  click(header->viewport(), {header->sectionViewportPosition(2) + 20, 5});
  if (header->sortIndicatorOrder() == Qt::AscendingOrder)
    click(header->viewport(), {header->sectionViewportPosition(2) + 40, 5});
  EXPECT_EQ(cell(row("profile", 0), 0), "main");
  photograph("profile");
  click("profile", rowWith("profile", 0, "log_out"));
  EXPECT_EQ(now().location.function, "log_out");
}

TEST_F(Viewer, BookmarksAndPanesAreThereTheNextTime) {
  goTo("serve#7");
  const replay::Moment marked = now().moment;
  press(Qt::CTRL | Qt::Key_B);
  auto* dialog = window->findChild<QInputDialog*>();
  QTest::keyClicks(dialog->focusWidget(), "<i>look");
  QTest::keyClick(dialog->focusWidget(), Qt::Key_Return);
  find<QDockWidget>("Call stack").close();
  window->close();
  showNewWindow();
  QTest::keyClick(&find("recent"), Qt::Key_Down);
  QTest::keyClick(&find("recent"), Qt::Key_Return);
  settle();
  EXPECT_FALSE(find<QDockWidget>("Call stack").isVisible());
  press(Qt::ALT | Qt::Key_B);
  EXPECT_EQ(cell(row("bookmarks", 0), 3), "<i>look");
  click("bookmarks", row("bookmarks", 0));
  EXPECT_EQ(now().moment, marked);
  press(Qt::Key_Delete);
  EXPECT_EQ(rowCount("bookmarks"), 0);
}

TEST_F(Viewer, ADroppedFileOpensOrGetsAPlainMessage) {
  const auto drop = [this](const char* name) {
    QMimeData files;
    files.setUrls({QUrl::fromLocalFile((workshop / name).c_str())});
    QDragEnterEvent enter({}, Qt::CopyAction, &files, Qt::LeftButton, {});
    QDropEvent release({}, Qt::CopyAction, &files, Qt::LeftButton, {});
    QApplication::sendEvent(window.get(), &enter);
    QApplication::sendEvent(window.get(), &release);
    settle();
  };
  drop("program");
  EXPECT_THAT(label("complaint"), HasSubstr("not a Reel dump"));
  photograph("welcome");
  workshop.shell("cp run.reel 'déjà vu.reel'");
  drop("déjà vu.reel");
  EXPECT_THAT(currentLine(), HasSubstr("session->account->balance -= price"));
}

TEST_F(Viewer, AWrongMomentOpensAtTheCrashAndSaysWhy) {
  open("nowhere");
  EXPECT_TRUE(now().isCrash);
  EXPECT_THAT(status(), HasSubstr("no function 'nowhere'"));
}

TEST_F(WindowDriver, ShowsWhatACallDidBesideItsLines) {
  workshop.write("main.c", R"(#include <stdlib.h>
int half(int n) {
  int result = n / 2;
  if (n % 2)
    result = -1;
  return result;
}
int main(void) {
  int* many = malloc(1000000 * sizeof *many);
  static int table[1000000];
  for (int i = 0; i < 1000000; i++)
    table[i] = half(i);
  abort();
})");
  record(workshop / "main.c");
  open("main.c:6#9");
  auto& source = static_cast<viewer::SourceView&>(find<QWidget>("source"));
  EXPECT_EQ(source.valuesAt(3), "result = 4");
  EXPECT_TRUE(source.isDimmed(5));
  EXPECT_FALSE(source.isDimmed(4));
  QHelpEvent hover(QEvent::ToolTip, pointInSource("n % 2"), {});
  QApplication::sendEvent(source.viewport(), &hover);
  settle();
  EXPECT_THAT(QToolTip::text().toStdString(), HasSubstr("8"));

  press(Qt::ALT | Qt::Key_6);
  typeIn("hitsPrinted", "n, result");
  EXPECT_EQ(rowCount("hits"), 1'000'000);
  press(Qt::CTRL | Qt::Key_End);
  EXPECT_EQ(cell(row("hits", 999'999), 3), "999999");
  typeIn("hitsCondition", "result == 21");
  ASSERT_EQ(rowCount("hits"), 1);
  click("hits", row("hits", 0));
  EXPECT_EQ(valueOf("n"), "42");
  click("variables", variable("result"));
  press(Qt::CTRL | Qt::Key_L);
  EXPECT_THAT(currentLine(), HasSubstr("int result = n / 2"));

  press(Qt::ALT | Qt::Key_End);
  expand("variables", variable("table"));
  EXPECT_EQ(valueOf("[8]", variable("table")), "4");
  click("variables", variable("table"));
  press(Qt::CTRL | Qt::Key_M);
  EXPECT_EQ(rowCount("memory"), 500'000);
  EXPECT_EQ(cell(row("memory", 1), 1), "01 00 00 00 ff ff ff ff ");
}

TEST_F(WindowDriver, CountsTheRoundsOfALongLoopInARecursiveFunction) {
  workshop.write("main.c", R"(int total;
void spin(int count) {
  for (int i = 0; i < count; i++) {
    total += i % 7;
    if (i % 1000 == 999) spin(3);
  }
  if (count == 3)
    total--;
}
int main(void) { spin(3000000); })");
  record(workshop / "main.c");
  open("main.c:4#1003001");
  press(Qt::ALT | Qt::Key_5);
  for (const int round : {1'000'000, 1'000'001}) {
    ASSERT_TRUE(QTest::qWaitFor([this] { return !window->shown()->isBusy(viewer::JobQueue::Urgency::Idle); }, 60'000));
    EXPECT_EQ(valueOf("i"), std::to_string(round));
    EXPECT_EQ(rowCount("rounds"), 3'000'000);
    EXPECT_EQ(find("rounds").currentIndex().row(), round);
    EXPECT_TRUE(static_cast<viewer::SourceView&>(find<QWidget>("source")).isDimmed(8));
    press(Qt::Key_F7);
  }
}

// With REEL_SCREENSHOTS, these are the pictures to look at after a change.
TEST_F(WindowDriver, EachPaneHasItsRowsAtBothSizesAndInBothThemes) {
  record(projectFile("tests/programs/kitchen.cpp"));
  open("cook#30");
  checkModels();
  press(Qt::CTRL | Qt::Key_B);
  window->findChild<QInputDialog*>()->setTextValue("the last good order");
  window->findChild<QInputDialog*>()->accept();
  window->activateWindow();
  ASSERT_TRUE(QTest::qWaitForWindowActive(window.get()));
  clickSource("minutes +=");
  press(Qt::Key_F7);
  expand("variables", variable("order"));
  for (const Qt::Key key : {Qt::Key_Y, Qt::Key_H, Qt::Key_M}) {
    press(Qt::ALT | Qt::Key_1);
    click("variables", variable("minutes"));
    press(Qt::CTRL | key);
  }
  typeIn("memoryOf", "order");
  press(Qt::ALT | Qt::Key_4);
  type("takings");
  press(Qt::ALT | Qt::Key_6);
  typeIn("hitsPrinted", "order.table, dish, minutes");
  for (const QSize size : {QSize(1366, 768), QSize(1920, 1080)}) {
    window->resize(size);
    for (const char* theme : {"light", "dark"}) {
      for (const auto& [key, view] : {std::pair{Qt::Key_M, "memory"},
                                      {Qt::Key_1, "variables"},
                                      {Qt::Key_3, "origin"},
                                      {Qt::Key_4, "history"},
                                      {Qt::Key_5, "rounds"},
                                      {Qt::Key_6, "hits"},
                                      {Qt::Key_7, "calls"},
                                      {Qt::Key_8, "exceptions"},
                                      {Qt::Key_9, "output"},
                                      {Qt::Key_E, "events"},
                                      {Qt::Key_B, "bookmarks"}}) {
        press(Qt::ALT | key);
        EXPECT_GT(rowCount(view), 0) << view;
        EXPECT_GT(find(view).visibleRegion().boundingRect().height(), 5 * window->fontMetrics().height()) << view;
        EXPECT_GT(find<QWidget>("source").height(), size.height() / 4);
        photograph(QString("%1 %2 %3").arg(size.width()).arg(theme, view));
      }
      EXPECT_EQ(window->size(), size);
      press(Qt::CTRL | Qt::SHIFT | Qt::Key_D);
    }
  }
}

}  // namespace
}  // namespace reel::test
