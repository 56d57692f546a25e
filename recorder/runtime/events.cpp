// The named events of reel.h, exceptions and output.
#include <algorithm>
#include <cstring>
#include <string_view>

#include "runtime/connection.h"
#include "runtime/guards.h"
#include "runtime/secrets.h"
#include "runtime/thread.h"

using namespace reel;
using namespace reel::runtime;
using Kind = format::EventRecord::Kind;

namespace {

constexpr std::size_t kLongestText = 4096;

std::size_t openLength(const char* text, std::size_t most) {
  const std::size_t length = text != nullptr ? strnlen(text, most) : 0;
  return __reel_has_secrets != 0 ? openBytesAt(reinterpret_cast<std::uintptr_t>(text), length) : length;
}

void addRecord(Kind kind, std::string_view name, std::string_view head, std::string_view value = {}) {
  Writer& writer = writerWithRoom();
  const format::EventRecord record{.kind = kind,
                                   .nameSize = static_cast<std::uint8_t>(name.size()),
                                   .valueSize = static_cast<std::uint16_t>(head.size() + value.size())};
  unsigned char* out =
      std::copy_n(reinterpret_cast<const unsigned char*>(&record), sizeof record, writer.stream()->cursor);
  for (const std::string_view part : {name, head, value}) out = std::copy(part.begin(), part.end(), out);
  publish(*writer.stream(), out);
  writer.makeRoom();
}

void addEvent(const char* name, Kind kind, const void* value, std::size_t size) {
  if (connection.memory == nullptr) return;
  __reel_stamp();
  Writer& writer = currentWriter();
  writer.chunksSinceNews = 0;
  if (writer.calls.hasReadSecret) kind = Kind::Hidden, size = 0;
  addRecord(kind, {name, openLength(name, UINT8_MAX)}, {static_cast<const char*>(value), size});
}

}  // namespace

void __reel_event(const char* name, long long value) { addEvent(name, Kind::Integer, &value, sizeof value); }
void __reel_event_real(const char* name, double value) { addEvent(name, Kind::Real, &value, sizeof value); }

void __reel_event_text(const char* name, const char* value) {
  const std::size_t size = openLength(value, kLongestText);
  const bool isSecret = value != nullptr && size != strnlen(value, kLongestText);
  addEvent(name, value == nullptr ? Kind::Nothing : isSecret ? Kind::Hidden : Kind::Text, value, isSecret ? 0 : size);
}

// A secret may have been formatted into a message or into output, where nothing follows it.
void __reel_exception(int kind, const char* type, const void* header, const void* object,
                      const char* message) noexcept {
  const KeepErrno guard;
  const format::ExceptionValue value{reinterpret_cast<std::uintptr_t>(header),
                                     reinterpret_cast<std::uintptr_t>(object)};
  const char* shown = message == nullptr ? "" : __reel_has_secrets != 0 ? "<redacted>" : message;
  addRecord(static_cast<Kind>(kind), {type, strnlen(type, UINT8_MAX)},
            {reinterpret_cast<const char*>(&value), sizeof value}, {shown, strnlen(shown, kLongestText)});
}

void __reel_output(int descriptor, const char* text, unsigned long size) noexcept {
  const KeepErrno guard;
  const std::string_view name = descriptor == STDOUT_FILENO ? "1" : "2";
  __reel_order();
  for (const char* end = text + size; text != end;) {
    const char* lineEnd = __reel_has_secrets != 0 ? std::find(text, end, '\n') : nullptr;
    const char* next = lineEnd == nullptr ? text + std::min<std::size_t>(end - text, kLongestText)
                                          : lineEnd + (lineEnd != end ? 1 : 0);
    lineEnd == nullptr ? addRecord(Kind::Output, name, {text, next})
                       : addRecord(Kind::HiddenOutput, name, "*", {lineEnd, next});
    text = next;
  }
}
