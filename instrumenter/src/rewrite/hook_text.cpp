#include "rewrite/hook_text.h"

#include <fmt/format.h>

#include <utility>

#include "reel/format/checksum.h"
#include "reel/format/records.h"

namespace reel::instrumenter {

using format::Tag;

namespace {

constexpr std::string_view kInterface =
#include "hooks.inc"
    ;
constexpr std::string_view kCxxInterface =
#include "cxx_hooks.inc"
    ;
constexpr std::string_view kCxxHelpers =
#include "cxx_prelude.inc"
    ;

std::string_view declarationsOf(std::string_view header) { return header.substr(header.find("\nstruct __reel_")); }

}  // namespace

std::string publish(unsigned bytes) {
  return fmt::format(R"(__asm__ __volatile__("{{movq %1,%0|mov %0,%1}}":"=m"(__rT->cursor):"r"(__rc{}):"memory");)",
                     bytes != 0 ? fmt::format("+={}", bytes) : "");
}

std::string markerFor(std::string_view symbol) { return fmt::format("__reel_has_{:x}", format::checksumOf(symbol)); }

std::string cxxHookPrelude(bool isCxx14) {
  const auto number = [](auto constant) { return std::to_string(static_cast<int>(constant)); };
  std::string text =
      fmt::format("#pragma GCC visibility push(default)\nextern \"C\"{{{}{}}}\n#pragma GCC visibility pop\n",
                  declarationsOf(kInterface), declarationsOf(kCxxInterface));
  const auto replace = [&](std::string_view word, const std::string& with) {
    for (std::size_t at = 0; (at = text.find(word, at)) != std::string::npos; at += with.size())
      text.replace(at, word.size(), with);
  };
  // Cold hooks make less code, and leave a program that is not being recorded faster.
  replace(") noexcept;", ") noexcept __attribute__((__cold__));");
  text += kCxxHelpers.substr(kCxxHelpers.find("*/") + 2);
  replace("CONSTEXPR14", isCxx14 ? "constexpr" : "");
  replace("KLINKED", number(format::Reach::Linked));
  replace("KEXPECTED", number(format::NoteKind::Expected));
  replace("KGUESS", number(format::SecretKind::Guess));
  replace("KCOUNT", number(format::NoteKind::Count));
  return text;
}

std::string hookPrelude() {
  std::string prelude(declarationsOf(kInterface));
  for (const auto& [name, type] : {std::pair{"u8", "unsigned char"},
                                   {"u16", "unsigned short"},
                                   {"u32", "unsigned"},
                                   {"u64", "unsigned long"},
                                   {"f32", "float"},
                                   {"f64", "double"}}) {
    prelude += fmt::format("typedef {} __attribute__((__may_alias__,__aligned__(1))) __reel_{};\n", type, name);
  }
  return prelude + fmt::format(R"(
typedef union {{ float f; unsigned bits; }} __reel_w32;
typedef union {{ double f; unsigned long bits; }} __reel_w64;
static __inline__ __attribute__((__always_inline__)) void __reel_link(struct __reel_stream* stream, struct __reel_frame* frame, unsigned id, unsigned slots) {{
  frame->parent = stream->top;
  frame->function = id;
  frame->depth = 0;
  frame->check = (unsigned)(((unsigned long)frame->parent ^ (unsigned long)frame) >> 3) << {} | slots;
  stream->top = frame;
}}
struct __reel_guard {{ struct __reel_frame* frame; struct __reel_stream** stream; unsigned char** cursor; }};
static __inline__ __attribute__((__always_inline__)) void __reel_cleaned(struct __reel_guard* guard) {{
  struct __reel_stream* __rT = __reel_current;
  unsigned char* __rc = __rT->cursor;
  if (!*guard->stream) return;
  if (__rT->top != guard->frame || __rc > __rT->limit) {{ __reel_resume(guard->frame, 0); {} }}
  *__rc = {};
  {}
  guard->frame->site++;
  *guard->stream = __rT;
  *guard->cursor = __rc;
}}
static __inline__ __attribute__((__always_inline__)) void __reel_unlink(struct __reel_guard* guard) {{
  if (*guard->stream) __reel_current->top = guard->frame->parent;
}}
)",
                               format::kSlotCountBits, kReload, static_cast<int>(Tag::CleanedUp), publish(1));
}

}  // namespace reel::instrumenter
