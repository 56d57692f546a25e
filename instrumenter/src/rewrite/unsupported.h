#pragma once

#include <stdexcept>

namespace reel::instrumenter {

/// Thrown while a function is rewritten. It is then compiled as it was, and reported with this reason.
class Unsupported : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace reel::instrumenter
