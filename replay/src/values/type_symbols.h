// Finds a C++ type by a symbol that the real compiler made for it, though the table has Clang's name for the type.
#pragma once

#include <string>
#include <string_view>

namespace reel::replay {

/// The same text for both compilers' names of one type. Two closures of one function may share it.
std::string keyOfMangledType(const std::string& mangled);
/// The same, from the symbol of a vtable or of a variable's type; empty if it cannot be read.
std::string keyOfTypeSymbol(std::string_view symbol);

}  // namespace reel::replay
