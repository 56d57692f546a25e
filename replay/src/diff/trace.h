#pragma once

#include <future>
#include <memory>

#include "index/index.h"

namespace reel::replay {

/// All that one thread did, as one list, up to its first gap. Another core decodes the next chunk meanwhile.
class Trace {
 public:
  struct Item {
    enum class Kind : std::uint8_t {
      // The way. `value` is the number of the site, but for Leave the greatest that there is.
      Step,   // `place`: the site; `size`: its index in the chunk
      Enter,  // `place`: the function's counter; `size`: the index of its first step
      Leave,
      End,
      // Values.
      Result,    // just before a Leave
      Set,       // `size`: the slot
      Argument,  // of unrecorded code; `place`: its format::Call; `size`: which one
      // Memory, of `size` bytes at `place`. Past 8 of them, `value` points to them.
      Read,
      Write,
      Made,    // a whole object, or what unrecorded code may have written
      Notice,  // `value`: its Event
    };
    std::uint64_t value;
    std::uint64_t place;
    std::uint32_t size;
    Kind kind : 8;
    std::uint32_t depth : 24;

    [[nodiscard]] bool isOfWay() const { return kind <= Kind::End; }
    [[nodiscard]] bool isOfMemory() const { return kind >= Kind::Read && kind <= Kind::Made; }
    [[nodiscard]] std::string_view bytes() const {
      return {size <= sizeof value ? reinterpret_cast<const char*>(&value) : reinterpret_cast<const char*>(value),
              size};
    }
  };

  /// `numbers` has one for each site.
  Trace(const Index& index, std::span<const std::uint32_t> numbers, std::uint32_t firstChunk);

  /// Valid until next().
  [[nodiscard]] const Item& item() const { return *item_; }
  void next() {
    if (++item_ == batch_->items.end()) [[unlikely]]
      takeBatch();
  }
  [[nodiscard]] std::uint32_t chunk() const { return batch_->chunk; }
  /// At the End: whether a gap is its cause.
  [[nodiscard]] bool endsInGap() const;

 private:
  struct Batch {
    std::uint32_t chunk = 0;
    DecodedChunk decoded{.acts = {.hasSets = true, .hasEntrySets = true}};
    Buffer<Item> items;
  };

  void decodeAhead(std::uint32_t chunk, std::unique_ptr<Batch> batch);
  void fill(Batch& batch) const;
  void takeBatch();

  const Index& index_;
  std::span<const std::uint32_t> numbers_;
  std::unique_ptr<Batch> batch_ = std::make_unique<Batch>();
  const Item* item_ = nullptr;
  std::future<std::unique_ptr<Batch>> ahead_;
};

}  // namespace reel::replay
