// An exception is a block of the program's, from its allocation to its destructor.
#include <array>
#include <atomic>

#include "libstdcxx/wrap.h"
#include "reel/format/records.h"

namespace reel::libstdcxx {
namespace {

using Destructor = void (*)(void*);

struct Exception {
  std::atomic<void*> object;
  long size;
  Destructor destructor;
};
constinit std::array<Exception, 256> exceptions{};

Exception* find(const void* object) {
  for (Exception& exception : exceptions) {
    if (exception.object == object) return &exception;
  }
  return nullptr;
}

/// An entry is still there if its constructor threw, or std::make_exception_ptr made it.
Exception* claim(void* object) {
  if (Exception* left = find(object)) return left;
  for (Exception& exception : exceptions) {
    if (void* none = nullptr; exception.object.compare_exchange_strong(none, object)) return &exception;
  }
  return nullptr;
}

void destroy(void* object) {
  Exception& exception = *find(object);
  if (exception.destructor != nullptr) exception.destructor(object);
  if (isRecording()) __reel_frees(object);
  exception.object = nullptr;
}

}  // namespace

REEL_WRAP(void*, Allocate, "__cxa_allocate_exception", (long size)) {
  void* object = realAllocate(size);
  if (!isRecording()) return object;
  __reel_allocates(object, size);
  // Until it is thrown, nothing tells when its life ends.
  __reel_lends(object, size);
  __reel_changes(object, size);
  if (Exception* exception = claim(object)) exception->size = size;
  return object;
}

REEL_WRAP(void, Throw, "__cxa_throw", (void* object, void* type, Destructor destructor)) {
  if (Exception* exception = isRecording() ? find(object) : nullptr) {
    __reel_reclaims(object, exception->size);
    exception->destructor = destructor;
    destructor = destroy;
  }
  realThrow(object, type, destructor);
}

REEL_WRAP(void*, Catch, "__cxa_begin_catch", (void* header)) {
  if (__reel_on != 0)
    __reel_exception(static_cast<int>(format::EventRecord::Kind::Catch), "", header, nullptr, nullptr);
  return realCatch(header);
}

}  // namespace reel::libstdcxx
