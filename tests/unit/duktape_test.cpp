// A real program of 100,000 lines, built at -O2, whose binary and sources are gone by the time its dump is opened.
#include <random>

#include "engine.h"
#include "reel/replay/verify.h"
#include "support.h"

namespace reel::test {
namespace {

using namespace replay;
using testing::MatchesRegex;

class Duktape : public testing::Test {
 protected:
  struct Run {
    Run() {
      workshop.shell(fmt::format("mkdir src && cp /usr/share/duktape/* '{}' src",
                                 projectFile("bench/workloads/js_engine.c").string()));
      plainOutput = workshop.shell("cc src/js_engine.c -lm -o plain && ./plain 10");
      buildOutput = workshop.shell("reel-cc -O2 src/js_engine.c -lm -o hooked");
      output = workshop.shell("reel record -o run.reel -- ./hooked 10 && ./hooked 10 && rm -r src hooked plain");
      recording = workshop.open("run.reel");
    }
    Workshop workshop;
    std::string plainOutput;
    std::string buildOutput;
    std::string output;
    std::unique_ptr<Recording> recording;
  };

  static const Run& run() {
    static const Run kRun;
    return kRun;
  }
};

TEST_F(Duktape, BuildsWholeAndPrintsTheSame) {
  EXPECT_EQ(run().buildOutput, "");
  EXPECT_EQ(run().output, run().plainOutput + run().plainOutput);
  EXPECT_TRUE(run().recording->summary().unrewritten.empty());
  EXPECT_TRUE(run().recording->summary().gaps.empty());
}

TEST_F(Duktape, ShowsArgumentsGlobalsAndTheHeapInsideTheInterpreter) {
  const Recording& recording = *run().recording;
  const Moment sorting = momentOf(recording, "duk__array_sort_compare#5000");
  EXPECT_EQ(shown(recording, sorting, "thr->heap->heap_thread == thr"), "true");
  EXPECT_THAT(shown(recording, sorting, "idx1"), MatchesRegex("[0-9]+"));
  EXPECT_EQ(
      shown(recording, sorting, "((duk_hnatfunc *)thr->callstack_curr->func)->func == duk_bi_array_prototype_sort"),
      "true");
  EXPECT_EQ(shown(recording, sorting, "(char *)(thr->strs[5] + 1)"), "\"Function\"");
  EXPECT_EQ(shown(recording, sorting, "duk_lc_digits[10]"), "97 'a'");
  EXPECT_THAT(shown(recording, sorting, "script"), testing::StartsWith("\"function fib(n)"));

  const auto state = State::at(recording, sorting);
  const std::vector<Frame> frames = state->frames();
  EXPECT_EQ(frames.back().location.function, "main");
  EXPECT_EQ(state->show(*state->evaluate("scale", frames.size() - 1)).text, "10");
  EXPECT_THAT(std::string(frames.front().location.source->text),
              testing::HasSubstr("duk__array_sort_compare(duk_hthread"));
}

TEST_F(Duktape, EveryReadIsPredicted) {
  const Verdict verdict = verify(*run().recording);
  EXPECT_EQ(verdict.wrong, 0U);
  EXPECT_GE(static_cast<double>(verdict.exact), 0.999 * static_cast<double>(verdict.reads));
}

/// Each local that is exact in the whole dump must have the same value. One in memory may be marked as stale.
void expectSameLocals(const State& whole, const State& part, int& compared) {
  const std::vector<NamedValue> expected = whole.locals(0);
  const std::vector<NamedValue> found = part.locals(0);
  ASSERT_EQ(found.size(), expected.size());
  for (std::size_t i = 0; i < found.size(); ++i) {
    const Type& type = *expected[i].value.type;
    if (type.isArray() || type.isRecord()) continue;
    // What a pointer leads to is not the frame's.
    const std::string name = (type.isPointer() ? "(void *)" : "") + expected[i].name;
    const Shown before = whole.show(*whole.evaluate(name));
    const Shown after = part.show(*part.evaluate(name));
    if (before.certainty != Certainty::Exact) continue;
    EXPECT_EQ(found[i].value.address ? after.text.substr(0, after.text.find(" <stale")) : after.text, before.text)
        << name << " at @" << whole.moment().step;
    ++compared;
  }
}

TEST_F(Duktape, EveryChunkStandsAlone) {
  std::mt19937 random(1);
  std::vector<std::uint32_t> kept;
  run().workshop.copyDump("run.reel", "holes.reel", [&](const format::ChunkEntry& chunk) {
    if (random() % 3 == 0) return false;
    kept.push_back(chunk.sequence);
    return true;
  });
  std::ranges::sort(kept);
  const Recording& whole = *run().recording;
  const auto holes = run().workshop.open("holes.reel");
  ASSERT_EQ(holes->summary().chunks, kept.size());
  EXPECT_TRUE(holes->summary().damage.empty());
  EXPECT_GT(holes->summary().gaps.size(), kept.size() / 10);

  int compared = 0;
  for (std::uint32_t chunk = 0; chunk < kept.size(); ++chunk) {
    const auto expected = whole.engine().index->decoded(kept[chunk]);
    const auto found = holes->engine().index->decoded(chunk);
    ASSERT_TRUE(std::ranges::equal(found->steps, expected->steps, {}, &Step::site, &Step::site))
        << "chunk " << kept[chunk];
    if (found->steps.empty()) continue;
    const std::uint32_t step = random() % found->steps.size();
    expectSameLocals(*State::at(whole, whole.engine().index->timeline().momentOf(kept[chunk], step)),
                     *State::at(*holes, holes->engine().index->timeline().momentOf(chunk, step)), compared);
  }
  EXPECT_GT(compared, kept.size());
  RecordProperty("chunks", static_cast<int>(kept.size()));
  RecordProperty("locals", compared);
}

}  // namespace
}  // namespace reel::test
