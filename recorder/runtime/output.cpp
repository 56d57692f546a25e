// Stands in for libc's functions of output in a dynamically linked program, to record what goes to stdout and stderr at
// the moment that writes it. The program's descriptors and buffers stay as they are.
#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/uio.h>

#include <algorithm>
#include <array>
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <span>

#include "runtime/guards.h"
#include "shared/hooks.h"

namespace reel::runtime {
namespace {

enum class Form : std::uint8_t { Format, FormatList, Line, Text, Letter, Block, Error, Assertion };
/// What stands for the stream, where it is no argument.
constexpr int kOutput = -1;
constexpr int kErrors = -2;
constexpr int kFirstIsDescriptor = -3;

struct StandIn {
  void* real;
  const char* name;
  Form form;
  int stream;  // the number of its argument
  int text;
};

/// The registers of a call, as va_arg expects them.
struct Arguments {
  std::array<void*, 6> words;
  std::array<long double, 8> vectors;
};

void tell(int descriptor, const char* text) { __reel_output(descriptor, text, std::strlen(text)); }

[[gnu::format(printf, 2, 0)]] void tellFormatted(int descriptor, const char* format, va_list arguments) {
  const auto print = [&, error = errno](std::span<char> text) {
    va_list copy;
    va_copy(copy, arguments);
    errno = error;  // for %m
    const int size = std::vsnprintf(text.data(), text.size(), format, copy);
    va_end(copy);
    if (size >= 0 && static_cast<std::size_t>(size) < text.size()) __reel_output(descriptor, text.data(), size);
    return static_cast<std::size_t>(std::max(size, 0)) + 1;
  };
  std::array<char, 256> small;
  const std::size_t size = print(small);
  if (size <= small.size()) return;
  void* large = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (large == MAP_FAILED) return;
  print({static_cast<char*>(large), size});
  munmap(large, size);
}

[[gnu::format(printf, 2, 3)]] void tellAll(int descriptor, const char* format, ...) {  // NOLINT(cert-dcl50-cpp)
  va_list arguments;
  va_start(arguments, format);
  tellFormatted(descriptor, format, arguments);
  va_end(arguments);
}

int descriptorOf(const StandIn& function, const Arguments& given) {
  if (function.stream == kFirstIsDescriptor) return static_cast<int>(reinterpret_cast<std::intptr_t>(given.words[0]));
  const auto* stream = static_cast<const FILE*>(function.stream == kOutput   ? stdout
                                                : function.stream == kErrors ? stderr
                                                                             : given.words[function.stream]);
  return stream != nullptr ? stream->_fileno : -1;
}

bool isStandard(int descriptor) {
  return __reel_on != 0 && (descriptor == STDOUT_FILENO || descriptor == STDERR_FILENO);
}

void tellCall(const StandIn& function, Arguments& given, void* onStack) {
  const int descriptor = descriptorOf(function, given);
  const auto* text = static_cast<const char*>(given.words[function.text]);
  const auto word = [&](int number) { return reinterpret_cast<std::uintptr_t>(given.words[number]); };
  if (!isStandard(descriptor) || (text == nullptr && function.form != Form::Letter && function.form != Form::Error))
    return;
  struct {
    unsigned wordOffset, vectorOffset;
    void *onStack, *inRegisters;
  } rest{static_cast<unsigned>((function.text + 1) * sizeof(void*)), sizeof given.words, onStack, &given};
  void* list = function.form == Form::Format ? &rest : given.words[function.text + 1];
  switch (function.form) {
    case Form::Format:
    case Form::FormatList: return tellFormatted(descriptor, text, *static_cast<va_list*>(list));
    case Form::Line: return tell(descriptor, text), tell(descriptor, "\n");
    case Form::Text: return tell(descriptor, text);
    case Form::Letter: return __reel_output(descriptor, reinterpret_cast<const char*>(given.words.data()), 1);
    case Form::Block: return __reel_output(descriptor, text, word(1) * word(2));
    case Form::Error:
      return text != nullptr && *text != '\0' ? tellAll(descriptor, "%s: %m\n", text) : tellAll(descriptor, "%m\n");
    case Form::Assertion:
      return tellAll(descriptor, "%s: %s:%u: %s%sAssertion `%s' failed.\n", program_invocation_short_name,
                     static_cast<const char*>(given.words[1]), static_cast<unsigned>(word(2)),
                     word(3) != 0 ? static_cast<const char*>(given.words[3]) : "", word(3) != 0 ? ": " : "", text);
  }
}

void* realOf(void*& real, const char* name) {
  const KeepErrno guard;
  return real != nullptr ? real : real = dlsym(RTLD_NEXT, name);
}

constinit void* realWrite = nullptr;
constinit void* realWriteVector = nullptr;

}  // namespace

extern "C" [[gnu::used]] void* reelBeforeOutput(StandIn& function, Arguments& given, void* onStack) {
  const KeepErrno guard;
  tellCall(function, given, onStack);
  return realOf(function.real, function.name);
}

// Each ends in a jump to libc's function, with the registers and the stack as the program left them.
asm(R"(
  .pushsection .text
reelEnterOutput:
  .cfi_startproc
  subq $184, %rsp
  .cfi_adjust_cfa_offset 184
  .set reelOffset, 0
  .irp name, rdi, rsi, rdx, rcx, r8, r9
  movq %\name, reelOffset(%rsp)
  .set reelOffset, reelOffset + 8
  .endr
  .irp number, 0, 1, 2, 3, 4, 5, 6, 7
  movups %xmm\number, 48 + 16 * \number(%rsp)
  .endr
  movq %rax, 176(%rsp)
  movq %r11, %rdi
  movq %rsp, %rsi
  leaq 192(%rsp), %rdx
  call reelBeforeOutput
  movq %rax, %r11
  .set reelOffset, 0
  .irp name, rdi, rsi, rdx, rcx, r8, r9
  movq reelOffset(%rsp), %\name
  .set reelOffset, reelOffset + 8
  .endr
  .irp number, 0, 1, 2, 3, 4, 5, 6, 7
  movups 48 + 16 * \number(%rsp), %xmm\number
  .endr
  movq 176(%rsp), %rax
  addq $184, %rsp
  .cfi_adjust_cfa_offset -184
  jmp *%r11
  .cfi_endproc
  .popsection
)");

#define REEL_STAND_IN(name, form, stream, text)                                                             \
  [[gnu::used]] constinit StandIn name##Entry asm("reel_" #name){nullptr, #name, Form::form, stream, text}; \
  asm(".pushsection .text; .weak " #name "; .type " #name ", @function; " #name ": leaq reel_" #name        \
      "(%rip), %r11; jmp reelEnterOutput; .size " #name ", . - " #name "; .popsection");

// NOLINTBEGIN(readability-identifier-naming)
REEL_STAND_IN(printf, Format, kOutput, 0)
REEL_STAND_IN(fprintf, Format, 0, 1)
REEL_STAND_IN(dprintf, Format, kFirstIsDescriptor, 1)
REEL_STAND_IN(__printf_chk, Format, kOutput, 1)
REEL_STAND_IN(__fprintf_chk, Format, 0, 2)
REEL_STAND_IN(__dprintf_chk, Format, kFirstIsDescriptor, 2)
REEL_STAND_IN(vprintf, FormatList, kOutput, 0)
REEL_STAND_IN(vfprintf, FormatList, 0, 1)
REEL_STAND_IN(vdprintf, FormatList, kFirstIsDescriptor, 1)
REEL_STAND_IN(__vprintf_chk, FormatList, kOutput, 1)
REEL_STAND_IN(__vfprintf_chk, FormatList, 0, 2)
REEL_STAND_IN(__vdprintf_chk, FormatList, kFirstIsDescriptor, 2)
REEL_STAND_IN(puts, Line, kOutput, 0)
REEL_STAND_IN(fputs, Text, 1, 0)
REEL_STAND_IN(fputs_unlocked, Text, 1, 0)
REEL_STAND_IN(putchar, Letter, kOutput, 0)
REEL_STAND_IN(putc, Letter, 1, 0)
REEL_STAND_IN(fputc, Letter, 1, 0)
REEL_STAND_IN(fwrite, Block, 3, 0)
REEL_STAND_IN(fwrite_unlocked, Block, 3, 0)
REEL_STAND_IN(perror, Error, kErrors, 0)
REEL_STAND_IN(__assert_fail, Assertion, kErrors, 0)
// NOLINTEND(readability-identifier-naming)

// These may write only a part, so they are recorded afterwards.
[[gnu::weak, gnu::visibility("default")]] ssize_t standInWrite(int, const void*, size_t) asm("write");
[[gnu::weak, gnu::visibility("default")]] ssize_t standInWriteVector(int, const iovec*, int) asm("writev");

ssize_t standInWrite(int descriptor, const void* text, size_t size) {
  const ssize_t written = reinterpret_cast<decltype(&write)>(realOf(realWrite, "write"))(descriptor, text, size);
  if (written > 0 && isStandard(descriptor)) __reel_output(descriptor, static_cast<const char*>(text), written);
  return written;
}

ssize_t standInWriteVector(int descriptor, const iovec* parts, int count) {
  const ssize_t written =
      reinterpret_cast<decltype(&writev)>(realOf(realWriteVector, "writev"))(descriptor, parts, count);
  for (std::size_t rest = written > 0 && isStandard(descriptor) ? written : 0; rest != 0; ++parts) {
    const std::size_t size = std::min(rest, parts->iov_len);
    __reel_output(descriptor, static_cast<const char*>(parts->iov_base), size);
    rest -= size;
  }
  return written;
}

namespace {

/// dlsym is not safe in a signal handler, and these two are.
[[gnu::constructor]] void findLibcWrites() {
  realOf(realWrite, "write");
  realOf(realWriteVector, "writev");
}

}  // namespace
}  // namespace reel::runtime
