// What a call of the scanf family wrote, by its format.
#include <algorithm>
#include <cstring>
#include <cwchar>

#include "shared/hooks.h"

namespace {

struct Conversion {
  long position = -1;  // of its argument, if the format gives one
  long width = 0;
  int longs = 0;  // each l counts up, and each h down
  bool isSkipped = false;
  bool allocates = false;
  char letter = 0;
};

long readNumber(const char*& text) {
  long number = 0;
  for (; *text >= '0' && *text <= '9'; ++text) number = std::min(number * 10 + (*text - '0'), 1L << 40);
  return number;
}

/// `text` is just past a percent sign.
Conversion readConversion(const char*& text) {
  Conversion conversion{.width = readNumber(text)};
  if (*text == '$') conversion.position = conversion.width - 1;
  for (; *text != '\0' && std::strchr("$*'I", *text) != nullptr; conversion.width = readNumber(++text)) {
    conversion.isSkipped = conversion.isSkipped || *text == '*';
  }
  for (; *text != '\0' && std::strchr("hlLqjztm", *text) != nullptr; ++text) {
    conversion.allocates = conversion.allocates || *text == 'm';
    conversion.longs += *text == 'h' ? -1 : *text == 'm' ? 0 : *text == 'L' || *text == 'q' ? 2 : 1;
  }
  conversion.letter = *text;
  if (*text == '[')
    text = strchrnul(text + (text[1] == '^' && text[2] != '\0' ? 2 : 1) + (text[1] != '\0' ? 1 : 0), ']');
  if (*text != '\0') ++text;
  return conversion;
}

long bytesOf(const Conversion& conversion, const void* target) {
  const bool isWide = conversion.longs > 0 || conversion.letter == 'C' || conversion.letter == 'S';
  switch (conversion.letter) {
    case 'c':
    case 'C': return std::max(conversion.width, 1L) * (isWide ? 4 : 1);
    case 's':
    case 'S':
    case '[':
      return static_cast<long>(isWide ? 4 * (std::wcslen(static_cast<const wchar_t*>(target)) + 1)
                                      : __reel_length(target) + 1);
    case 'p': return sizeof(void*);
    default: break;
  }
  if (std::strchr("aefgAEFG", conversion.letter) != nullptr) return 4L << std::clamp(conversion.longs, 0, 2);
  return 1L << std::clamp(2 + conversion.longs, 0, 3);
}

}  // namespace

void __reel_scans(const volatile void* format, long assigned, const unsigned long* arguments, long count) {
  const auto* text = static_cast<const char*>(const_cast<const void*>(format));
  for (long next = 0; (text = std::strchr(text, '%')) != nullptr;) {
    const Conversion conversion = readConversion(++text);
    if (conversion.letter == '%' || conversion.letter == '\0' || conversion.isSkipped) continue;
    const long position = conversion.position >= 0 ? conversion.position : next++;
    if (position >= count) return;
    const auto* target = reinterpret_cast<const void*>(arguments[position]);
    if (conversion.letter == 'n') {  // is not counted, so it may or may not have been reached
      __reel_may_write(target, bytesOf(conversion, target));
      continue;
    }
    if (assigned-- <= 0) return;
    if (conversion.allocates) {
      __reel_writes(target, sizeof(void*));
      target = *static_cast<const void* const*>(target);
      __reel_allocates(target, bytesOf(conversion, target));
    }
    __reel_writes(target, bytesOf(conversion, target));
  }
}
