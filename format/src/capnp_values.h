// Moves lists and bytes between std types and Cap'n Proto messages.
#pragma once

#include <kj/string.h>

namespace kj {
/// Cap'n Proto 0.9 counts on the compiler to turn this comparison round, which its own != forbids.
inline bool operator==(const char* a, const StringPtr& b) { return b.operator==(a); }
}  // namespace kj

#include <capnp/serialize.h>

#include <string>
#include <string_view>
#include <vector>

namespace reel::format {

inline capnp::Data::Reader asData(std::string_view bytes) {
  return {reinterpret_cast<const kj::byte*>(bytes.data()), bytes.size()};
}

inline std::string_view asView(capnp::Data::Reader data) {
  return {reinterpret_cast<const char*>(data.begin()), data.size()};
}

inline std::string asString(capnp::Data::Reader data) { return std::string(asView(data)); }

inline kj::ArrayPtr<const capnp::word> asWords(std::string_view bytes) {
  return {reinterpret_cast<const capnp::word*>(bytes.data()), bytes.size() / sizeof(capnp::word)};
}

/// Lets a reader visit each word a few times, which is enough for any message that we wrote.
inline capnp::ReaderOptions limitsFor(std::string_view bytes) { return {.traversalLimitInWords = bytes.size() + 64}; }

template <class List, class T, class Write>
void writeList(List list, const std::vector<T>& items, Write write) {
  for (unsigned i = 0; i < items.size(); ++i) write(list[i], items[i]);
}

template <class List, class Read>
auto readList(List list, Read read) {
  std::vector<std::decay_t<decltype(read(list[0]))>> items;
  items.reserve(list.size());
  for (auto item : list) items.push_back(read(item));
  return items;
}

}  // namespace reel::format
