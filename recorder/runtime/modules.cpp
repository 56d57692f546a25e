// Each translation unit registers here before its first hook. The first to do so starts the recording.
#include <sys/auxv.h>

#include <algorithm>
#include <cstring>

#include "runtime/connection.h"
#include "runtime/images.h"
#include "runtime/layout.h"
#include "runtime/secrets.h"
#include "runtime/signals.h"
#include "runtime/thread.h"
#include "shared/switches.h"

char __reel_on = 0;
const volatile char* __reel_c_is_off = nullptr;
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

/// The kernel puts the environment's text after the arguments', and the program's path after that.
void noteEnvironment(int argc, char** argv) {
  const auto path = getauxval(AT_EXECFN);
  const auto first =
      argc > 0 ? reinterpret_cast<std::uintptr_t>(argv[argc - 1]) + __reel_length(argv[argc - 1]) + 1 : 0;
  const auto stack = reinterpret_cast<std::uintptr_t>(__libc_stack_end);
  connection.memory->layout.environment = {first > stack && first <= path ? first : stack, path};
}

void start(int argc, char** argv, char** environment) {
  hasStarted = true;
  const Uninterrupted guard;
  if (!join(environment)) return;
  if (!Writer::prepare()) {
    connection.memory = nullptr;
    return;
  }
  prepareThreads();
  watchSignals();
  recordArguments(argc, argv);
  noteEnvironment(argc, argv);
  if (connection.isRing()) trackBlocks();
  __reel_live = 1;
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
  if (module->first_function == 0 || (module->flags & format::kDropsHooks) != 0) recorder::noteDark(*connection.memory);
  if ((module->flags & format::kNamesSecrets) != 0) expectSecrets();
  if (module->first_function == 0) return;
  for (const unsigned* pinned = module->pinned; *pinned != UINT_MAX; ++pinned)
    connection.memory->functions[module->first_function + *pinned].flags = recorder::kIsPinned;
  noteImageAt(module);
  postAndWait({.kind = Note::Kind::Module,
               .module = module->first_function,
               .index = module->functions,
               .value = module->hash,
               .size = module->flags});
  if (!isCollecting()) recorder::noteDark(*connection.memory);
  for (unsigned i = 0; i < module->globals; ++i) {
    if (module->addresses[i] != nullptr) __reel_locate(module, i, module->addresses[i], 0);
  }
  addDescribed(*module);
  module->ids = reinterpret_cast<const unsigned*>(&connection.memory->functionIds[module->first_function]);
  __reel_on = 1;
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
    note.size = currentWriter().isShared() ? openBytesAt(note.value, std::min(threadLocalSize, note.bytes.size())) : 0;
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
