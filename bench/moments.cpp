// Goes to random moments of an open dump, and shows the stack and locals as the viewer does. Prints the median time
// and the 99th percentile, in milliseconds.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <random>

#include "reel/replay/state.h"

using namespace reel::replay;

int main(int argc, char** argv) {
  const auto recording = Recording::open(argc == 2 ? argv[1] : "");
  if (!recording) {
    std::fprintf(stderr, "%s\n", recording.error().message.c_str());
    return 2;
  }
  std::mt19937_64 random(1);
  std::vector<double> times(300);
  for (double& time : times) {
    const auto start = std::chrono::steady_clock::now();
    const auto state = State::at(**recording, {random() % ((*recording)->end().step + 1)});
    for (std::size_t frame = 0; frame < state->depth(); ++frame) static_cast<void>(state->callText(frame));
    for (const NamedValue& local : state->locals(0)) static_cast<void>(state->show(local.value, 16));
    time = std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
  }
  std::ranges::sort(times);
  std::printf("%.1f %.1f\n", times[times.size() / 2], times[times.size() * 99 / 100]);
}
