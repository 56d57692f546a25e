// The named events of reel.h.
#include <algorithm>
#include <cstring>

#include "runtime/connection.h"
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

void addEvent(const char* name, Kind kind, const void* value, std::size_t size) {
  if (connection.memory == nullptr) return;
  __reel_stamp();
  Writer& writer = writerWithRoom();
  writer.chunksSinceNews = 0;
  if (writer.calls.hasReadSecret) kind = Kind::Hidden, size = 0;
  const format::EventRecord record{.kind = kind,
                                   .nameSize = static_cast<std::uint8_t>(openLength(name, UINT8_MAX)),
                                   .valueSize = static_cast<std::uint16_t>(size)};
  unsigned char* out =
      std::copy_n(reinterpret_cast<const unsigned char*>(&record), sizeof record, writer.stream()->cursor);
  out = std::copy_n(name, record.nameSize, out);
  publish(*writer.stream(), std::copy_n(static_cast<const unsigned char*>(value), size, out));
  writer.makeRoom();
}

}  // namespace

void __reel_event(const char* name, long long value) { addEvent(name, Kind::Integer, &value, sizeof value); }
void __reel_event_real(const char* name, double value) { addEvent(name, Kind::Real, &value, sizeof value); }

void __reel_event_text(const char* name, const char* value) {
  const std::size_t size = openLength(value, kLongestText);
  const bool isSecret = value != nullptr && size != strnlen(value, kLongestText);
  addEvent(name, value == nullptr ? Kind::Nothing : isSecret ? Kind::Hidden : Kind::Text, value, isSecret ? 0 : size);
}
