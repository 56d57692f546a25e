#pragma once

#include <string>
#include <string_view>

namespace reel::instrumenter {

/// Any bytes, as C and the assembler both read them.
std::string stringLiteral(std::string_view text);

/// A line that makes the preprocessed text after it count as that line of that file.
std::string lineMarker(std::string_view file, unsigned line);

}  // namespace reel::instrumenter
