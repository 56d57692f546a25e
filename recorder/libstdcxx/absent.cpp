// For C++ that is linked without libstdc++, since it used nothing of it. The cleanups that end its frames need a
// personality routine, and libgcc's, which is C's, runs them as well.
#include <unwind.h>

namespace reel::libstdcxx {

_Unwind_Reason_Code ofC(int, _Unwind_Action, _Unwind_Exception_Class, _Unwind_Exception*,
                        _Unwind_Context*) asm("__gcc_personality_v0");
_Unwind_Reason_Code ofCxx(int, _Unwind_Action, _Unwind_Exception_Class, _Unwind_Exception*,
                          _Unwind_Context*) asm("__gxx_personality_v0");

_Unwind_Reason_Code ofCxx(int version, _Unwind_Action actions, _Unwind_Exception_Class kind,
                          _Unwind_Exception* exception, _Unwind_Context* context) {
  return ofC(version, actions, kind, exception, context);
}

}  // namespace reel::libstdcxx
