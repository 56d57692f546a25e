#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reel/replay/recording.h"

namespace reel::replay {

struct Exception {
  struct Catch {
    Moment moment;
    Location location;
    bool isInLibrary = false;  // or in other code without steps, which that line calls
  };
  Moment moment;  // the step that throws, or calls the library that does
  std::uint32_t thread = 0;
  Location location;
  std::string type;
  std::string message;  // as values print: what() of the standard's classes, or else the object; may be empty
  bool isRethrown = false;
  std::optional<Catch> caught;
};

struct ExceptionOptions {
  Moment from;
  Moment to{UINT64_MAX};
  std::string type;  // a shell pattern
  std::size_t most = SIZE_MAX;
};

/// In the order of their throws.
std::vector<Exception> listExceptions(const Recording& recording, const ExceptionOptions& options);

}  // namespace reel::replay
