// Tells the runtime of each exception, before the stack is unwound. The personality routine sees those that
// libstdc++ throws too, where a stand-in for __cxa_throw does not.
#include <unwind.h>

#include <algorithm>
#include <span>
#include <string_view>

#include "libstdcxx/wrap.h"

namespace reel::libstdcxx {
namespace {

// As the C++ ABI lays them out.
struct TypeInfo {
  const TypeInfo* const* vtable;
  const char* name;
};
struct WithOneBase : TypeInfo {
  const TypeInfo* base;
};
struct Base {
  const TypeInfo* type;
  long offset;
};
struct WithBases : TypeInfo {
  unsigned flags;
  unsigned count;
  Base first;
};
struct Header {
  const TypeInfo* type;
  std::array<void*, 4> handlers;
  int handlerCount;  // not 0 when it is thrown again
  int switchValue;
  std::array<void*, 4> cache;
};
constexpr _Unwind_Exception_Class kOfGnuCxx = 0x474E5543432B2B00;

[[gnu::tls_model("initial-exec")]] constinit thread_local const void* searching = nullptr;

bool tell(const TypeInfo* type) {
  if (__reel_throws(type->name) != 0) return true;
  const std::string_view kind = type->vtable[-1]->name;
  if (kind.ends_with("__si_class_type_infoE")) return tell(static_cast<const WithOneBase*>(type)->base);
  if (!kind.ends_with("__vmi_class_type_infoE")) return false;
  const auto* derived = static_cast<const WithBases*>(type);
  return std::ranges::any_of(std::span(&derived->first, derived->count), tell, &Base::type);
}

}  // namespace

REEL_WRAP(_Unwind_Reason_Code, Personality, "__gxx_personality_v0",
          (int version, _Unwind_Action actions, _Unwind_Exception_Class kind, _Unwind_Exception* exception,
           _Unwind_Context* context)) {
  if (__reel_on != 0 && kind == kOfGnuCxx) {
    const Header* header = reinterpret_cast<const Header*>(exception) - 1;
    const bool isNew = searching != exception && header->handlerCount == 0;
    searching = (actions & _UA_SEARCH_PHASE) != 0 ? exception : nullptr;
    if (searching != nullptr && isNew) tell(header->type);
  }
  return realPersonality(version, actions, kind, exception, context);
}

}  // namespace reel::libstdcxx
