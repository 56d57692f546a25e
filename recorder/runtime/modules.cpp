// Each translation unit registers here before its first hook. The first to do so starts the recording.
#include <algorithm>
#include <cstring>

#include "runtime/connection.h"
#include "runtime/guards.h"
#include "runtime/images.h"
#include "runtime/signals.h"
#include "runtime/thread.h"

char __reel_on = 0;
unsigned long __reel_described_low = 0;
unsigned long __reel_described_span = 0;

namespace reel::runtime {
namespace {

using recorder::Note;

/// Those of the modules that are loaded and take the address of a function with described effects.
constinit std::array<std::atomic<const __reel_module*>, 4096> describers;
constinit std::atomic<std::size_t> describerCount;
constinit bool hasStarted = false;

void recordArguments(int argc, char** argv) {
  const long listBytes = (argc + 1L) * static_cast<long>(sizeof *argv);
  __reel_allocates(static_cast<void*>(argv), listBytes);
  __reel_writes(static_cast<void*>(argv), listBytes);
  for (int i = 0; i < argc; ++i) __reel_allocates_string(argv[i]);
}

void start(int argc, char** argv, char** environment) {
  hasStarted = true;
  const Uninterrupted guard;
  if (!join(environment)) return;
  prepareThreads();
  watchSignals();
  recordArguments(argc, argv);
}

void addDescribed(const __reel_module& module) {
  if (module.described_count == 0 || describerCount == describers.size()) return;
  for (unsigned i = 0; i < module.described_count; ++i) {
    const auto address = reinterpret_cast<std::uintptr_t>(module.described[i].function);
    const unsigned long end = std::max(__reel_described_low + __reel_described_span, address + 1);
    __reel_described_low = __reel_described_span == 0 ? address : std::min(__reel_described_low, address);
    __reel_described_span = end - __reel_described_low;
    post({.kind = Note::Kind::Address,
          .index = static_cast<std::uint32_t>(format::LibraryAddress::Described),
          .value = address});
  }
  describers[describerCount] = &module;
  ++describerCount;
}

}  // namespace
}  // namespace reel::runtime

using namespace reel;
using namespace reel::runtime;

void __reel_register(__reel_module* module, int argc, char** argv, char** environment) {
  const KeepErrno guard;
  if (!hasStarted) start(argc, argv, environment);
  if (connection.memory == nullptr || module->encoding != format::kEncoding) return;
  // One id more than it has functions, so that a module without any has a name too.
  module->first_function = reserveFunctionIds(module->functions + 1);
  if (module->first_function == 0) return;
  noteImageAt(module);
  postAndWait({.kind = Note::Kind::Module,
               .module = module->first_function,
               .index = module->functions,
               .value = module->hash});
  for (unsigned i = 0; i < module->globals; ++i) {
    if (module->addresses[i] != nullptr) __reel_locate(module, i, module->addresses[i], 0);
  }
  addDescribed(*module);
  module->ids = &connection.memory->functionIds[module->first_function];
  const bool hasOneOff = std::find(module->ids, module->ids + module->functions, 0) != module->ids + module->functions;
  __reel_on = std::max<char>(__reel_on, hasOneOff && module->is_cxx == 0 ? 2 : 1);
}

void __reel_unregister(__reel_module* module) {
  if (module->described_count == 0) return;
  for (std::size_t i = 0; i < describerCount; ++i) {
    if (describers[i] == module) describers[i] = nullptr;
  }
}

void __reel_locate(__reel_module* module, unsigned global, const volatile void* address,
                   unsigned long threadLocalSize) {
  Note note{.kind = Note::Kind::Address,
            .module = module->first_function,
            .index = global,
            .value = reinterpret_cast<std::uintptr_t>(address)};
  if (threadLocalSize != 0) {
    note.thread = threadNumber();
    note.stream = currentWriter().chunk().stream;
    note.sequence = currentWriter().chunk().sequence;
    note.size = std::min(threadLocalSize, note.bytes.size());
    std::memcpy(note.bytes.data(), const_cast<const void*>(address), note.size);
  }
  post(note);
}

void __reel_indirect(void (*function)(), int after, unsigned long* arguments, unsigned long result,
                     unsigned long* old) {
  for (std::size_t i = 0; i < describerCount; ++i) {
    const __reel_module* module = describers[i];
    for (unsigned j = 0; module != nullptr && j < module->described_count; ++j) {
      if (module->described[j].function != function) continue;
      if (after != 0) __reel_returned();
      module->described[j].effects(after, arguments, result, old);
      return;
    }
  }
}
