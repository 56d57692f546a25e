#include "reel/replay/navigation.h"

#include <fmt/chrono.h>

#include "reel/replay/hits.h"
#include "support.h"

namespace reel::test {
namespace {

using replay::Direction;
using replay::Stride;
using testing::ElementsAre;

constexpr std::string_view kProgram = R"(#include <unistd.h>
int add(int sum, int i) {
  sum += i;
  return sum;
}
int main(void) {
  int sum = 0;
  for (int i = 0; i < 100000; i++)
    sum = add(sum, i % 3);
  usleep(50000);
  if (sum < 0)
    sum = 0;
  return sum < 0;
})";

class Navigation : public testing::Test {
 protected:
  static const replay::Recording& recording() {
    static const Workshop kWorkshop;
    static const auto kRecording = kWorkshop.record(kProgram);
    return *kRecording;
  }
  static std::string errorOf(std::string_view where) {
    return replay::resolveMoment(recording(), where).error().message;
  }
  static std::vector<unsigned> linesFrom(std::string_view where, Stride stride, Direction direction, std::size_t most) {
    std::vector<unsigned> lines;
    for (std::optional at = momentOf(recording(), where);
         lines.size() < most && (at = step(recording(), *at, stride, direction));) {
      lines.push_back(recording().locationOf(*at).line);
    }
    return lines;
  }
};

TEST_F(Navigation, HitsCountAcrossChunks) {
  ASSERT_GT(recording().summary().chunks, 3U);
  for (const int hit : {1, 2, 14'000, 99'999}) {
    EXPECT_EQ(shown(recording(), momentOf(recording(), fmt::format("main.c:9#{}", hit)), "i"), std::to_string(hit - 1));
    EXPECT_EQ(momentOf(recording(), fmt::format("add#{}", hit)),
              momentOf(recording(), fmt::format("main.c:3#{}", hit)));
  }
  const auto hits = replay::Hits::ofFunction(recording(), "add");
  EXPECT_EQ(hits.count(), 100'000U);
  EXPECT_EQ(hits.countBefore(hits.at(77'777)), 77'777U);
  EXPECT_EQ(momentOf(recording(), "add#last"), hits.at(99'999));
}

TEST_F(Navigation, StepsGoBothWays) {
  EXPECT_THAT(linesFrom("start", Stride::Into, Direction::Forward, 6), ElementsAre(8, 9, 3, 4, 8, 9));
  EXPECT_THAT(linesFrom("start", Stride::Over, Direction::Forward, 4), ElementsAre(8, 9, 8, 9));
  EXPECT_THAT(linesFrom("add#2", Stride::Out, Direction::Forward, 9), ElementsAre(8));
  EXPECT_THAT(linesFrom("add#2", Stride::Into, Direction::Backward, 9), ElementsAre(9, 8, 4, 3, 9, 8, 8, 7));
  EXPECT_THAT(linesFrom("main.c:13", Stride::Over, Direction::Backward, 4), ElementsAre(11, 10, 8, 9));
  EXPECT_THAT(linesFrom("main.c:4#50000", Stride::Out, Direction::Backward, 9), ElementsAre(9));
}

TEST_F(Navigation, ATimeInsideAWaitIsTheLineThatWaits) {
  const std::uint64_t asleepNs = recording().timeNsOf(momentOf(recording(), "main.c:11")) - 25'000'000;
  EXPECT_EQ(momentOf(recording(), replay::formatTime(asleepNs)), momentOf(recording(), "main.c:10"));
  const std::uint64_t ofDayNs = recording().summary().startOfDayNs + asleepNs;
  const std::string ofDay = fmt::format(
      "{:%FT%T}.{:09}Z", fmt::gmtime(static_cast<std::time_t>(ofDayNs / 1'000'000'000)), ofDayNs % 1'000'000'000);
  EXPECT_EQ(momentOf(recording(), ofDay), momentOf(recording(), "main.c:10"));
}

TEST_F(Navigation, AMomentThatDoesNotExistSaysWhy) {
  EXPECT_EQ(errorOf("main.c:12"), "main.c:12 never ran; the nearest that ran: line 11 and line 13");
  EXPECT_EQ(errorOf("mian.c:3"), "the recording has no file 'mian.c'; did you mean main.c?");
  EXPECT_EQ(errorOf("ad"), "the recording has no function 'ad'; did you mean add?");
  EXPECT_EQ(errorOf("main#2"), "main has only 1 hit");
  EXPECT_EQ(errorOf("crash"), "the program did not crash; its end: exit status 0");
  EXPECT_THAT(errorOf("99s"), testing::HasSubstr("outside the recording"));
  EXPECT_THAT(errorOf("main.c"), testing::HasSubstr("is no moment"));
}

}  // namespace
}  // namespace reel::test
