#include "rewrite/hook_text.h"

#include <fmt/format.h>

#include <utility>

#include "reel/format/records.h"

namespace reel::instrumenter {

using format::Tag;

std::string publish(unsigned bytes) {
  return fmt::format(R"(__asm__ __volatile__("{{movq %1,%0|mov %0,%1}}":"=m"(__rT->cursor):"r"(__rc+={}):"memory");)",
                     bytes);
}

std::string hookPrelude() {
  constexpr std::string_view kInterface =
#include "hooks.inc"
      ;
  std::string prelude(kInterface.substr(kInterface.find("struct __reel_frame {")));
  for (const auto& [name, type] : {std::pair{"u8", "unsigned char"},
                                   {"u16", "unsigned short"},
                                   {"u32", "unsigned"},
                                   {"u64", "unsigned long"},
                                   {"f32", "float"},
                                   {"f64", "double"}}) {
    prelude += fmt::format("typedef {} __attribute__((__may_alias__,__aligned__(1))) __reel_{};\n", type, name);
  }
  return prelude + fmt::format(R"(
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
                               kReload, static_cast<int>(Tag::CleanedUp), publish(1));
}

}  // namespace reel::instrumenter
