#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <utility>

namespace reel::replay {

/// A vector of plain items whose user may keep its end in a register, and fill it without a call.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept { return swap(other), *this; }
  ~Buffer() = default;

  [[nodiscard]] T* begin() const { return items_.get(); }
  [[nodiscard]] T* end() const { return end_; }
  [[nodiscard]] T* limit() const { return limit_; }
  [[nodiscard]] std::size_t size() const { return end_ - begin(); }
  [[nodiscard]] std::size_t heldBytes() const { return (limit_ - begin()) * sizeof(T); }
  [[nodiscard]] bool empty() const { return end_ == begin(); }
  [[nodiscard]] bool isFull() const { return end_ == limit_; }
  T& operator[](std::size_t index) const { return items_[index]; }
  [[nodiscard]] T& back() const { return end_[-1]; }

  /// The items up to there, which is within the limit, have been written.
  void setEnd(T* end) { end_ = end; }
  void clear() { end_ = begin(); }
  void removeLast() { --end_; }
  T& add(const T& item) {
    makeRoom();
    return *end_++ = item;
  }
  /// For one more.
  void makeRoom() {
    if (isFull()) [[unlikely]]
      grow();
  }

 private:
  using Items = T[];  // NOLINT(modernize-avoid-c-arrays)

  [[gnu::noinline]] void grow() {
    constexpr std::size_t kFewest = 64;
    const std::size_t count = std::max(2 * size(), kFewest);
    auto items = std::make_unique_for_overwrite<Items>(count);
    end_ = std::copy(begin(), end_, items.get());
    items_ = std::move(items);
    limit_ = begin() + count;
  }
  void swap(Buffer& other) noexcept {
    std::swap(items_, other.items_);
    std::swap(end_, other.end_);
    std::swap(limit_, other.limit_);
  }

  std::unique_ptr<Items> items_;
  T* end_ = nullptr;
  T* limit_ = nullptr;
};

}  // namespace reel::replay
