// Each question takes a shortcut through the index. Its answer must be that of a plain replay from front to back.
#include <random>

#include "reel/replay/history.h"
#include "reel/replay/hit_log.h"
#include "reel/replay/why.h"
#include "support.h"
#include "trail/accesses.h"

namespace reel::test {
namespace {

using namespace replay;

constexpr int kSamples = 12;

class Questions : public testing::TestWithParam<const char*> {
 protected:
  struct PlainEvent {
    Tick tick;
    Range range;
    EventKind kind;
  };

  void SetUp() override {
    workshop.shell(fmt::format("{} -O2 -w '{}' -pthread -lm -o program && reel record -o run.reel ./program",
                               std::string_view(GetParam()).ends_with(".c") ? "reel-cc" : "reel-c++ -std=c++20",
                               projectFile(GetParam()).string()));
    recording = workshop.open("run.reel");
    recording->engine().index->forEachSegment([&](const Segment& segment, const DecodedChunk* chunk) {
      if (chunk == nullptr) return;
      for (Tick tick = segment.tick; const Event& event : eventsOf(segment, *chunk)) {
        if (hasRange(event.kind) && event.size != 0) events.push_back({tick, event.range(), event.kind});
        ++tick;
      }
      for (const Step& step : std::span(chunk->steps).subspan(segment.firstStep, segment.stepCount))
        steps.push_back(step);
    });
  }

  void checkAccesses() {
    const Range some = events[random() % events.size()].range;
    const RangeSet bytes({Range::at(some.begin + random() % some.size(), 1 + random() % 16)});
    const Tick split = events[random() % events.size()].tick;
    for (const Touch touch : {kReads, kWrites, kLives}) {
      std::optional<Tick> last;
      std::vector<Tick> later;
      for (const auto& [tick, range, kind] : events) {
        const bool counts = touch == kReads    ? kind == EventKind::Read
                            : touch == kWrites ? isWrite(kind)
                                               : givesNewContent(kind);
        if (counts && bytes.overlaps(range)) tick < split ? void(last = tick) : later.push_back(tick);
      }
      const auto found = lastAccess(*recording->engine().index, bytes, touch, split);
      EXPECT_EQ(found ? std::optional(found->instant.tick) : std::nullopt, last);
      std::vector<Tick> visited;
      forEachAccess(*recording->engine().index, bytes, touch, split,
                    [&](const Access& access) { return visited.push_back(access.instant.tick), true; });
      EXPECT_EQ(visited, later);
    }
  }

  void checkHits(const State& state) {
    const Location line = recording->locationOf(state.moment());
    const Hits hits = Hits::ofLine(*recording, *line.source, line.line);
    std::vector<Moment> expected;
    for (std::uint64_t i = 0; i < steps.size(); ++i) {
      if (std::ranges::binary_search(hits.counters(), steps[i].site)) expected.push_back({i});
    }
    ASSERT_EQ(hits.count(), expected.size());
    EXPECT_EQ(hitCounts(*recording, *line.source)[line.line], expected.size());
    LogOptions options;
    const auto first = State::at(*recording, expected.front());
    for (const auto& values : {first->locals(0), first->globals(0)}) {
      for (const NamedValue& value : std::span(values).first(std::min<std::size_t>(values.size(), 4)))
        options.expressions.push_back(value.name);
    }
    std::vector<Moment> visited;
    std::vector<LoggedHit> sample;
    const auto done = logHits(*recording, hits, options, [&](const LoggedHit& hit) {
      if (random() % expected.size() < 4) sample.push_back(hit);
      return visited.push_back(hit.moment), visited.size() < kMostHits;
    });
    ASSERT_TRUE(done) << done.error().message;
    expected.resize(std::min(expected.size(), kMostHits));
    EXPECT_EQ(visited, expected) << "line " << line.line;
    for (const LoggedHit& hit : sample) {
      const auto then = State::at(*recording, hit.moment);
      for (std::size_t i = 0; i < hit.values.size(); ++i) {
        const auto value = then->evaluate(options.expressions[i]);
        const Shown shown = value ? then->show(*value, options.scalars) : Shown{.certainty = Certainty::NotRecorded};
        // What a line reads of freed or uninitialised memory shows in a log.
        if (shown.certainty <= Certainty::Racy) {
          EXPECT_EQ(hit.values[i].text, shown.text) << options.expressions[i] << " at @" << hit.moment.step;
        }
      }
    }
  }

  /// The last write in an object's history before a moment gave it the value that it has then.
  void checkHistory(const State& state, const NamedValue& object) {
    const Shown now = state.show(object.value);
    if (!object.value.type->isInteger() || now.certainty != Certainty::Exact) return;
    const auto origin = whyValue(state, 0, object, {1});
    ASSERT_TRUE(origin);
    EXPECT_THAT(origin->note, testing::Not(testing::HasSubstr("this value")))
        << object.name << " at @" << state.moment().step;
    if (object.value.address) return;
    std::optional<Write> last;
    ASSERT_TRUE(history(state, 0, object.value, {.to = state.moment()}, [&](const Write& write) {
      if (write.moment < state.moment() || !last) last = write;
      return true;
    }));
    ASSERT_TRUE(last) << object.name << " at @" << state.moment().step;
    EXPECT_EQ(last->value.text, now.text) << object.name << " at @" << state.moment().step;
    EXPECT_LE(origin->moment, last->moment);
  }

  void checkCancelling() {
    const auto state = State::at(*recording, {steps.size() / 2});
    const auto whole = whyHere(*state, 0);
    for (int allowed = 0;; allowed = 2 * allowed + 1) {
      recording->setWatcher([left = allowed](std::optional<double>) mutable { return left-- > 0; });
      try {
        EXPECT_EQ(whyHere(*state, 0)->inputs.size(), whole->inputs.size());
        EXPECT_GT(allowed, 0);
        return recording->setWatcher(nullptr);
      } catch (const Cancelled&) {
        continue;
      }
    }
  }

  static constexpr std::size_t kMostHits = 20'000;
  Workshop workshop;
  std::unique_ptr<Recording> recording;
  std::vector<PlainEvent> events;
  std::vector<Step> steps;
  std::mt19937_64 random{1};
};

TEST_P(Questions, AgreeWithAPlainReplay) {
  checkCancelling();
  for (int i = 0; i < kSamples; ++i) {
    checkAccesses();
    // Most steps are in a few loops, and the ends have the rest.
    const std::uint64_t near = random() % std::min<std::size_t>(steps.size(), 200);
    const auto state = State::at(*recording, {i % 3 == 0   ? random() % steps.size()
                                              : i % 3 == 1 ? near
                                                           : steps.size() - 1 - near});
    ASSERT_TRUE(state);
    checkHits(*state);
    for (const NamedValue& local : state->locals(0)) checkHistory(*state, local);
  }
}

INSTANTIATE_TEST_SUITE_P(Programs, Questions,
                         testing::Values("tests/programs/trails.c", "tests/cases/chunk_boundaries.c",
                                         "tests/cases/lifetimes.c", "tests/cases/signal_handlers.c",
                                         "tests/cases/thread_primitives.c", "tests/cases/cxx_statements.cpp",
                                         "tests/cases/cpp_thread_workers.cpp", "samples/hunts/wrong_total.cpp"));

}  // namespace
}  // namespace reel::test
