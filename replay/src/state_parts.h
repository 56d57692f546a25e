#pragma once

#include "reel/replay/state.h"
#include "thread_stack.h"
#include "values/names.h"

namespace reel::replay {

struct State::Parts {
  Moment moment;
  std::uint32_t thread = 0;
  ThreadStack stack;
  View view;

  Names namesIn(std::size_t frame) {
    const ThreadStack::Item* item = stack.frame(frame);
    return {view.engine(), item != nullptr ? &item->state : nullptr, thread};
  }
};

}  // namespace reel::replay
