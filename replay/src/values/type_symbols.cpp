#include "values/type_symbols.h"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

namespace reel::replay {

std::string keyOfMangledType(const std::string& mangled) {
  const std::unique_ptr<char, decltype(&std::free)> demangled(
      abi::__cxa_demangle(mangled.c_str(), nullptr, nullptr, nullptr), std::free);
  const std::string_view text = demangled ? demangled.get() : "";
  // The compilers number what has no name in their own ways: as {lambda(int)#1}, {unnamed type#1} or $_0.
  std::string key;
  for (std::size_t at = 0, depth = 0; at < text.size(); ++at) {
    if (text.substr(at).starts_with("$_") && depth == 0) {
      at = std::min(text.find_first_not_of("0123456789", at + 2), text.size()) - 1;
      key += '}';
      continue;
    }
    depth += text[at] == '{' ? 1 : text[at] == '}' && depth != 0 ? -1 : 0;
    if (depth == 0 && text[at] != ' ') key += text[at];
  }
  return key;
}

std::string keyOfTypeSymbol(std::string_view symbol) {
  symbol = symbol.substr(0, symbol.find('.'));  // as in .lto_priv.0
  if (symbol.starts_with("_ZTV")) return keyOfMangledType(std::string(symbol.substr(4)));
  const std::string whole = keyOfMangledType(std::string(symbol));
  const std::size_t begin = whole.find('<') + 1;
  return begin != 0 ? whole.substr(begin, whole.rfind('>') - begin) : "";
}

}  // namespace reel::replay
