#pragma once

#include "diff/addresses.h"
#include "diff/taint.h"
#include "diff/wording.h"

namespace reel::replay {

/// What the comparisons of all threads share.
struct Runs {
  Both<const Recording*> recordings;
  Both<std::vector<std::uint32_t>> numbers;
  Both<Addresses> addresses;
  Taint taint;
};

/// The first `most` differences of the two threads that begin in these chunks.
std::vector<Difference> compareThreads(Runs& runs, Both<std::uint32_t> firstChunks, std::size_t most);

}  // namespace reel::replay
