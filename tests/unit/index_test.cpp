// `verify` gives the rules of certainty every event in order, and a query gives them what the index finds. They must
// agree.
#include <random>

#include "engine.h"
#include "support.h"

namespace reel::test {
namespace {

using namespace replay;

class Index : public testing::TestWithParam<const char*> {};

TEST_P(Index, FindsAllThatDecidesAByte) {
  const Workshop workshop;
  workshop.shell(
      fmt::format("{} -O2 -w '{}' -pthread -lm -lz -lsqlite3 -o program && reel record -o run.reel ./program",
                  std::string_view(GetParam()).ends_with(".c") ? "reel-cc" : "reel-c++ -std=c++20",
                  projectFile("tests/cases").append(GetParam()).string()));
  const auto recording = workshop.open("run.reel");
  Engine& engine = recording->engine();
  const std::uint64_t stride = engine.index->segments().back().tick / 300 + 1;
  ShadowMemory inOrder = engine.memory->newShadow();
  std::vector<std::uint64_t> touched;
  std::mt19937_64 random(1);
  int compared = 0;
  for (const Segment& segment : engine.index->segments()) {
    inOrder.begin(segment);
    if (segment.chunk == kNoChunk) continue;
    const auto chunk = engine.index->decoded(segment.chunk);
    for (const Event& event : eventsOf(segment, *chunk)) {
      if (hasRange(event.kind) && event.size != 0) touched.push_back(event.address + random() % event.size);
      if (!touched.empty() && random() % stride == 0) {
        const std::uint64_t address =
            touched[touched.size() - 1 -
                    random() % (random() % 2 == 0 ? touched.size() : std::min<std::size_t>(touched.size(), 20))];
        Byte found;
        engine.memory->read(
            {static_cast<std::uint32_t>(&segment - engine.index->segments().data()), inOrder.now(), inOrder.now()},
            address, {&found, 1});
        const Byte expected = inOrder.at(address);
        // A query also looks ahead, for races.
        const bool racesAhead = engine.memory->racesAhead(segment, Range::at(address, 1)) != 0;
        EXPECT_TRUE(racesAhead || found.mark.certainty == expected.mark.certainty)
            << nameOf(found.mark.certainty) << " for " << nameOf(expected.mark.certainty) << " at tick "
            << inOrder.now();
        EXPECT_TRUE(expected.mark.certainty != Certainty::Exact || found.value == expected.value)
            << "at tick " << inOrder.now();
        ++compared;
      }
      inOrder.apply(event);
    }
  }
  EXPECT_GT(compared, 30);
}

INSTANTIATE_TEST_SUITE_P(Cases, Index,
                         testing::Values("cxx_statements.cpp", "cxx_printers.cpp", "cpp_thread_workers.cpp",
                                         "chunk_boundaries.c", "lifetimes.c", "prebuilt_sqlite.c", "prebuilt_zlib.c",
                                         "race_on_purpose.c", "signal_handlers.c", "thread_primitives.c"));

}  // namespace
}  // namespace reel::test
