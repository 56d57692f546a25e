// Evaluates and shows the input as an expression, at the end of the dump that scripts/fuzz has left in the folder.
#include <tuple>

#include "fuzz_support.h"
#include "reel/replay/navigation.h"
#include "reel/replay/state.h"

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace reel::replay;
  static const auto kRecording = Recording::open("expressions.reel").value();
  static const Moment kMoment = resolveMoment(*kRecording, "end").value();
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  const State state = State::at(*kRecording, kMoment).value();
  if (const auto value = state.evaluate(text)) std::ignore = state.show(*value, 16);
  std::ignore = resolveMoment(*kRecording, text);
  return 0;
}
