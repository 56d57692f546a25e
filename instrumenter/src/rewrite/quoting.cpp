#include "rewrite/quoting.h"

#include <fmt/format.h>

namespace reel::instrumenter {

std::string stringLiteral(std::string_view text) {
  std::string literal = "\"";
  for (const unsigned char byte : text) {
    if (byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\' && byte != '?') {
      literal += static_cast<char>(byte);
    } else {
      literal += {'\\', static_cast<char>('0' + byte / 64), static_cast<char>('0' + byte / 8 % 8),
                  static_cast<char>('0' + byte % 8)};
    }
  }
  return literal += '"';
}

std::string lineMarker(std::string_view file, unsigned line) {
  return fmt::format("\n# {} {}\n", line, stringLiteral(file));
}

}  // namespace reel::instrumenter
