// All forms of operator new and operator delete take at most three words.
#include "libstdcxx/wrap.h"

namespace reel::libstdcxx {

using Word = unsigned long;

#define REEL_WRAP_NEW(name, symbol)                                      \
  REEL_WRAP(void*, name, symbol, (Word size, Word second, Word third)) { \
    if (!isRecording()) return real##name(size, second, third);          \
    void* block = real##name(size, second, third);                       \
    __reel_allocates(block, static_cast<long>(size));                    \
    return block;                                                        \
  }

#define REEL_WRAP_DELETE(name, symbol)                                    \
  REEL_WRAP(void, name, symbol, (void* block, Word second, Word third)) { \
    if (isRecording()) __reel_frees(block);                               \
    real##name(block, second, third);                                     \
  }

REEL_WRAP_NEW(New, "_Znwm")
REEL_WRAP_NEW(NewArray, "_Znam")
REEL_WRAP_NEW(NewOrNull, "_ZnwmRKSt9nothrow_t")
REEL_WRAP_NEW(NewArrayOrNull, "_ZnamRKSt9nothrow_t")
REEL_WRAP_NEW(NewAligned, "_ZnwmSt11align_val_t")
REEL_WRAP_NEW(NewAlignedArray, "_ZnamSt11align_val_t")
REEL_WRAP_NEW(NewAlignedOrNull, "_ZnwmSt11align_val_tRKSt9nothrow_t")
REEL_WRAP_NEW(NewAlignedArrayOrNull, "_ZnamSt11align_val_tRKSt9nothrow_t")
REEL_WRAP_DELETE(Delete, "_ZdlPv")
REEL_WRAP_DELETE(DeleteArray, "_ZdaPv")
REEL_WRAP_DELETE(DeleteSized, "_ZdlPvm")
REEL_WRAP_DELETE(DeleteSizedArray, "_ZdaPvm")
REEL_WRAP_DELETE(DeleteQuietly, "_ZdlPvRKSt9nothrow_t")
REEL_WRAP_DELETE(DeleteArrayQuietly, "_ZdaPvRKSt9nothrow_t")
REEL_WRAP_DELETE(DeleteAligned, "_ZdlPvSt11align_val_t")
REEL_WRAP_DELETE(DeleteAlignedArray, "_ZdaPvSt11align_val_t")
REEL_WRAP_DELETE(DeleteSizedAligned, "_ZdlPvmSt11align_val_t")
REEL_WRAP_DELETE(DeleteSizedAlignedArray, "_ZdaPvmSt11align_val_t")

}  // namespace reel::libstdcxx
