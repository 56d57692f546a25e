// The input is a whole dump. Blind changes would stop at a checksum or in an LZ4 block, so most are made inside one
// frame, or in an unpacked table, and the frame is then made right again.
#include <algorithm>
#include <cstring>
#include <random>

#include "dump_framing.h"
#include "fuzz_support.h"

namespace reel::fuzz {
namespace {

using format::FrameHeader;
using Random = std::minstd_rand;

/// Changes a few bytes and moves no others, since a message is full of offsets.
void mutateAt(std::string& bytes, std::size_t offset) {
  constexpr std::size_t kWindowBytes = 16;
  const std::size_t size = std::min(kWindowBytes, bytes.size() - offset);
  LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(&bytes[offset]), size, size);
}

/// The whole frames at the start of a dump.
std::vector<std::string_view> framesIn(std::string_view dump) {
  std::vector<std::string_view> frames;
  FrameHeader header;
  for (std::size_t at = sizeof(format::FileHeader); at + sizeof header < dump.size(); at += frames.back().size()) {
    std::memcpy(&header, &dump[at], sizeof header);
    if (header.size == 0 || at + sizeof header + header.size > dump.size()) break;
    frames.push_back(dump.substr(at, sizeof header + header.size));
  }
  return frames;
}

std::string withMutatedMessage(std::string_view frame, Random& random) {
  constexpr std::size_t kFieldBytes = 160;  // an entry's own fields come before its lists and blocks
  std::string message(frame.substr(sizeof(FrameHeader)));
  mutateAt(message, random() % (random() % 2 == 0 ? message.size() : std::min(message.size(), kFieldBytes)));
  const FrameHeader header{.size = static_cast<std::uint32_t>(message.size()), .checksum = format::checksumOf(message)};
  return std::string(reinterpret_cast<const char*>(&header), sizeof header) + message;
}

/// Empty if the frame has no table.
std::string withMutatedTable(std::string_view frame, Random& random) {
  const std::string message(frame.substr(sizeof(FrameHeader)));
  auto entry = format::decodeEntry(message);
  auto* table = entry ? std::get_if<format::TableEntry>(&entry->content) : nullptr;
  std::string bytes;
  if (table == nullptr || !format::unpack(table->message, bytes) || bytes.empty()) return {};
  mutateAt(bytes, random() % bytes.size());
  std::string packed;
  table->message = format::pack(bytes, packed);
  return std::string(format::encodeFrame(*entry, entry->number, bytes));
}

/// Empty where a blind change is due.
std::string mutated(std::string_view dump, Random random) {
  const std::vector<std::string_view> frames = framesIn(dump);
  if (frames.empty() || random() % 16 == 0) return {};
  const auto anyFrame = [&] { return frames[random() % frames.size()]; };
  const auto replacing = [&](std::string_view frame, std::string_view other) {
    return std::string(dump).replace(frame.data() - dump.data(), frame.size(), other);
  };
  if (random() % 2 == 0) {
    for (const std::string_view frame : frames) {
      if (const std::string other = withMutatedTable(frame, random); !other.empty()) return replacing(frame, other);
    }
  }
  const std::string_view frame = anyFrame();
  // A frame may also take the place of another.
  return replacing(frame, withMutatedMessage(random() % 8 == 0 ? anyFrame() : frame, random));
}

}  // namespace
}  // namespace reel::fuzz

std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t mostBytes, unsigned seed) {
  char* bytes = reinterpret_cast<char*>(data);
  const std::string dump = reel::fuzz::mutated({bytes, size}, reel::fuzz::Random(seed));
  return dump.empty() ? LLVMFuzzerMutate(data, size, mostBytes) : dump.copy(bytes, mostBytes);
}

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  reel::fuzz::examine({reinterpret_cast<const char*>(data), size});
  return 0;
}
