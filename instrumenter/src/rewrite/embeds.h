#pragma once

#include <string>
#include <string_view>

namespace reel::instrumenter {

/// gcc's preprocessor leaves a long #embed as base64 text, which Clang cannot read. This makes it a list of numbers.
std::string withEmbedsAsNumbers(std::string_view preprocessed);

}  // namespace reel::instrumenter
