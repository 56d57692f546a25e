#include "fuzz_support.h"

#include <fstream>
#include <tuple>

#include "reel/replay/calls.h"
#include "reel/replay/exceptions.h"
#include "reel/replay/history.h"
#include "reel/replay/named_events.h"
#include "reel/replay/navigation.h"
#include "reel/replay/output.h"
#include "reel/replay/verify.h"
#include "reel/replay/why.h"

namespace reel::fuzz {
namespace {

/// Of frames, calls, events and scalars.
constexpr std::size_t kFew = 4;

void showAll(const replay::State& state, const std::vector<replay::NamedValue>& variables, std::size_t frame) {
  for (const auto& [name, value] : variables) {
    std::ignore = state.show(value, kFew);
    if (state.childCount(value) == 0) continue;
    const replay::NamedValue child = state.child(value, 0);
    std::ignore = state.show(child.value, kFew);
    std::ignore = state.evaluate(name + (child.name.starts_with('[') ? "" : ".") + child.name, frame);
  }
}

void lookAt(const replay::Recording& recording, replay::Moment moment) {
  std::ignore = recording.placeOf(recording.locationOf(moment));
  std::ignore = recording.timeNsOf(moment);
  replay::step(recording, moment, replay::Stride::Over, replay::Direction::Backward);
  const auto state = replay::State::at(recording, moment);
  if (!state) return;
  std::ignore = state->unrecordedCallee();
  for (std::size_t frame = state->frames(kFew).size(); frame-- > 0;) showAll(*state, state->locals(frame), frame);
  std::ignore = replay::whyHere(*state, 0, {kFew});
  if (const auto locals = state->locals(0); !locals.empty()) {
    std::ignore = replay::whyValue(*state, 0, locals.back(), {kFew});
    std::ignore = replay::history(*state, 0, locals.back().value, {},
                                  [left = kFew](const replay::Write&) mutable { return --left != 0; });
  }
  if (moment == recording.end()) showAll(*state, state->globals(0), 0);
}

}  // namespace

void writeFile(const std::filesystem::path& path, std::string_view bytes) {
  std::filesystem::remove(path);  // truncating it would wait for the disk
  std::ofstream file(path, std::ios::binary);
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file << bytes << std::flush;
}

void examine(std::string_view dump) {
  writeFile("input.reel", dump);
  const auto opened = replay::Recording::open("input.reel");
  if (!opened) return;
  const replay::Recording& recording = **opened;
  const std::uint64_t steps = recording.summary().steps;
  std::ignore = recording.summary().ending();
  replay::verify(recording);
  replay::namedEvents(recording, "*", kFew);
  std::ignore = replay::listCalls(recording, {.from = {steps / 2}, .most = kFew});
  replay::listExceptions(recording, {.most = kFew});
  replay::forEachOutputLine(recording, {}, [](const replay::OutputLine&) { return true; });
  for (const std::uint64_t step : {steps / 3, steps - steps / 4, steps}) lookAt(recording, {step});
}

}  // namespace reel::fuzz
