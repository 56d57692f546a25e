#include "rewrite/embeds.h"

#include <fmt/ranges.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Base64.h>

#include <ranges>

namespace reel::instrumenter {

std::string withEmbedsAsNumbers(std::string_view preprocessed) {
  constexpr llvm::StringRef kStart = "\n#embed \".\" __gnu__::__base64__(";
  std::string text;
  for (llvm::StringRef rest = preprocessed; !rest.empty();) {
    const auto [before, after] = rest.split(kStart);
    text += before;
    if (before.size() == rest.size()) break;
    std::string letters = after.split(')').first.str();
    std::erase_if(letters, [](char letter) { return llvm::StringRef(" \\\n\"").contains(letter); });
    std::vector<char> bytes;
    if (llvm::errorToBool(llvm::decodeBase64(letters, bytes))) return std::string(preprocessed);
    // A line marker follows, so the count of lines does not matter.
    text += fmt::format("\n{}", fmt::join(bytes | std::views::transform([](char byte) { return byte & 0xff; }), ","));
    rest = after.split(')').second;
  }
  return text;
}

}  // namespace reel::instrumenter
