// Threads run in parallel while they are recorded, so a lost update still happens, and the recording shows where.
#include "engine.h"
#include "support.h"

namespace reel::test {
namespace {

using namespace replay;

TEST(LostUpdate, TheWritesInOrderExplainTheFinalBalance) {
  const Workshop workshop;
  // The threads must meet between two lines, which on a busy machine takes some tries.
  const std::string output =
      workshop.shell(fmt::format("reel-c++ -O2 -pthread '{}' -o program && for try in $(seq 200); do reel record -o "
                                 "run.reel ./program > said 2>&1 || break; done; cat said",
                                 projectFile("tests/programs/lost_update.cpp").string()));
  ASSERT_THAT(output, testing::StartsWith("LOST"));
  const auto recording = workshop.open("run.reel");
  const std::uint64_t address =
      State::at(*recording, recording->end())->evaluate("account.balance_")->address.value_or(0);

  const Engine& engine = recording->engine();
  std::int64_t balance = 0;
  std::int64_t seen = 0;
  std::int64_t lost = 0;
  std::int64_t unexplained = 0;
  engine.index->forEachSegment([&](const Segment& segment, const DecodedChunk* chunk) {
    for (const Event& event : chunk != nullptr ? eventsOf(segment, *chunk) : std::span<const Event>()) {
      if (event.address != address || event.site == kNoSite) continue;
      const auto value = static_cast<std::int64_t>(event.data);
      const std::string_view function = engine.program->locationOf(event.site).function;
      if (event.kind == EventKind::Read) {
        unexplained += value != balance ? 1 : 0;
        seen = value;
      } else if (function == "Account::set") {
        unexplained += value != seen + 1 ? 1 : 0;
        lost += std::exchange(balance, value) - seen;
      } else {
        unexplained += value - balance != 1 && value - balance != 10 ? 1 : 0;
        balance = value;
      }
    }
  });
  EXPECT_EQ(unexplained, 0);
  EXPECT_THAT(output, testing::StartsWith(fmt::format("LOST {}: balance {},", lost, balance)));
  EXPECT_EQ(shown(*recording, recording->end(), "account.balance_"), std::to_string(balance));
}

}  // namespace
}  // namespace reel::test
