// Tells the runtime of each exception, before the stack is unwound and when it is caught. The personality routine sees
// those that libstdc++ throws too, where a stand-in for __cxa_throw does not.
#include <unwind.h>

#include <algorithm>
#include <span>
#include <string_view>

#include "libstdcxx/wrap.h"
#include "reel/format/records.h"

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
  const void* type;  // for one that std::rethrow_exception throws, the object
  std::array<void*, 4> handlers;
  int handlerCount;  // not 0 when it is thrown again
  int switchValue;
  std::array<void*, 4> cache;
};
constexpr _Unwind_Exception_Class kOfGnuCxx = 0x474E5543432B2B00;
constexpr _Unwind_Exception_Class kOfExceptionPointer = kOfGnuCxx + 1;
using Kind = format::EventRecord::Kind;

[[gnu::tls_model("initial-exec")]] constinit thread_local const void* searching = nullptr;

/// Visits the type and its bases, each with its offset or -1 past a virtual one, until `visit` returns true.
template <class Visit>
bool anyBase(const TypeInfo* type, long offset, const Visit& visit) {
  if (visit(type->name, offset)) return true;
  const std::string_view kind = type->vtable[-1]->name;
  if (kind.ends_with("__si_class_type_infoE"))
    return anyBase(static_cast<const WithOneBase*>(type)->base, offset, visit);
  if (!kind.ends_with("__vmi_class_type_infoE")) return false;
  const auto* derived = static_cast<const WithBases*>(type);
  return std::ranges::any_of(std::span(&derived->first, derived->count), [&](const Base& base) {
    return anyBase(base.type, offset < 0 || (base.offset & 1) != 0 ? -1 : offset + (base.offset >> 8), visit);
  });
}

/// A call of what() might run the program's own code, so this reads the text that the standard's classes keep.
const char* messageOf(const TypeInfo* type, const char* object) {
  const char* message = nullptr;
  anyBase(type, 0, [&](std::string_view name, long offset) {
    if (offset >= 0 && (name == "St13runtime_error" || name == "St11logic_error"))
      message = reinterpret_cast<const char* const*>(object + offset)[1];
    return message != nullptr;
  });
  return message;
}

const Header& headerOf(const void* exception) { return static_cast<const Header*>(exception)[-1]; }

void tellThrow(const _Unwind_Exception* exception) {
  const bool isOfPointer = exception->exception_class == kOfExceptionPointer;
  const auto* object = static_cast<const char*>(isOfPointer ? headerOf(exception).type : exception + 1);
  const auto* type = static_cast<const TypeInfo*>(headerOf(object - sizeof *exception).type);
  const bool isNew = !isOfPointer && headerOf(exception).handlerCount == 0;
  __reel_exception(static_cast<int>(isNew ? Kind::Throw : Kind::Rethrow), type->name, exception, object,
                   messageOf(type, object));
  if (isNew) anyBase(type, 0, [](const char* name, long /*offset*/) { return __reel_throws(name) != 0; });
}

}  // namespace

REEL_WRAP(_Unwind_Reason_Code, Personality, "__gxx_personality_v0",
          (int version, _Unwind_Action actions, _Unwind_Exception_Class kind, _Unwind_Exception* exception,
           _Unwind_Context* context)) {
  if (__reel_on != 0 && (kind == kOfGnuCxx || kind == kOfExceptionPointer)) {
    const bool isNew = searching != exception;
    searching = (actions & _UA_SEARCH_PHASE) != 0 ? exception : nullptr;
    if (searching != nullptr && isNew) tellThrow(exception);
  }
  return realPersonality(version, actions, kind, exception, context);
}

}  // namespace reel::libstdcxx
