// From each bug's symptom to its cause, by mouse and keys alone.
#include <QDockWidget>

#include "window_driver.h"

namespace reel::test {
namespace {

using testing::HasSubstr;

struct Hunts {
  const char* name;
  const char* folder;
  const char* overrun;
  const char* staleRead;
  const char* discount;
  const char* complaint;
};

std::ostream& operator<<(std::ostream& out, const Hunts& hunts) { return out << hunts.name; }

class Hunt : public WindowDriver, public testing::WithParamInterface<Hunts> {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(projectFile(GetParam().folder))) GTEST_SKIP() << "the outside programs are not there";
    WindowDriver::SetUp();
  }
  void start(const char* file) { record(projectFile(GetParam().folder) / file), open(); }
  void followOrigin(const char* name, const char* cause) {
    click("variables", variable(name));
    press(Qt::CTRL | Qt::Key_Y);
    photograph(QString("%1 %2").arg(GetParam().name, name));
    click("origin", rowWith("origin", 3, cause));
    EXPECT_THAT(currentLine(), HasSubstr(cause));
  }
};

TEST_P(Hunt, FromACrashToAnOverrun) {
  start("off_by_one.c");
  EXPECT_THAT(label("account"), HasSubstr("SIGSEGV"));
  EXPECT_EQ(valueOf("out"), "nullptr");
  followOrigin("out", GetParam().overrun);
}

TEST_P(Hunt, FromAShortBalanceToAStaleRead) {
  start("lost_update.cpp");
  EXPECT_THAT(label("account"), HasSubstr("SIGABRT"));
  press(Qt::ALT | Qt::Key_4);
  type("account.balance_");
  typeIn("historyCondition", "$new < $old");
  click("history", row("history", 0));
  const long stored = std::stol(valueOf("v"));
  followOrigin("v", GetParam().staleRead);
  EXPECT_THAT(cell(find("origin").currentIndex(), 0), HasSubstr(fmt::format("seen = {}", stored - 1)));
}

TEST_P(Hunt, FromAWrongTotalToASkippedErase) {
  start("wrong_total.cpp");
  press(Qt::ALT | Qt::Key_9);
  click("output", rowWith("output", 4, GetParam().complaint));
  followOrigin("got", GetParam().discount);
  const replay::Moment stored = now().moment;
  press(Qt::ALT | Qt::Key_8);
  press(Qt::Key_Down);
  press(Qt::Key_Return);
  EXPECT_THAT(currentLine(), HasSubstr("throw"));
  EXPECT_LT(now().moment.step - stored.step, 40) << "it is thrown in the call that stored the discount";
}

INSTANTIATE_TEST_SUITE_P(Of, Hunt,
                         testing::Values(Hunts{"samples", "samples/hunts", "job->title[length] = 0",
                                               "seen = account.read()", "vouchers_[card] = voucher", "trip"},
                                         Hunts{"outside", "../shared/hunts", "s->name[n] =", "seen = account.get()",
                                               "pending_[r.customer] =", "MISMATCH"}),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace reel::test
