#include "values/view.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

namespace reel::replay {
namespace {

constexpr std::uint64_t kExtendedFloatBytes = 10;

template <class Real>
long double realIn(UnsignedWide bits) {
  Real real{};
  std::memcpy(&real, &bits, sizeof real);
  return static_cast<long double>(real);
}

template <class Real>
UnsignedWide bitsOf(Real real) {
  UnsignedWide bits = 0;
  std::memcpy(&bits, &real, sizeof real);
  return bits;
}

}  // namespace

std::uint64_t Value::size() const { return type->size; }

RangeSet View::fetched() const {
  std::vector<Range> ranges;
  ranges.reserve(fetched_.size());
  for (const auto& [address, byte] : fetched_) ranges.push_back(Range::at(address, 1));
  return RangeSet(std::move(ranges));
}

void View::fetch(const Value& value, std::uint64_t offset, std::span<Byte> bytes) {
  if (!hasValue(value.mark.certainty)) {
    std::ranges::fill(bytes, Byte{.mark = value.mark});
    return;
  }
  const std::uint64_t start = value.address.value_or(0) + offset;
  if (value.address && cursor_ != nullptr) cursor_->read(instant_, start, bytes);
  for (std::uint64_t i = 0; i < bytes.size(); ++i) {
    if (value.word && start + i < sizeof *value.word) {
      bytes[i] = {static_cast<std::uint8_t>(*value.word >> 8 * (start + i))};
    } else if (!value.address) {
      bytes[i] = start + i < value.bytes.size() ? value.bytes[start + i] : Byte{.mark = {Certainty::NotRecorded}};
    } else if (cursor_ == nullptr) {
      if (!fetched_.contains(start + i)) {
        engine_.memory->read(instant_, start + i, bytes.subspan(i));
        for (std::uint64_t j = i; j < bytes.size(); ++j) fetched_[start + j] = bytes[j];
      }
      bytes[i] = fetched_[start + i];
    }
    bytes[i].mark = worse(bytes[i].mark, value.mark);
  }
}

std::vector<Byte> View::bytesOf(const Value& value, std::uint64_t offset, std::uint64_t size) {
  std::vector<Byte> bytes(size);
  fetch(value, offset, bytes);
  return bytes;
}

Number View::numberOf(const Value& value) {
  const Type& type = *value.type;
  const std::uint64_t width = value.bitWidth != 0
                                  ? value.bitWidth
                                  : 8 * (type.kind == TypeKind::ExtendedFloat ? kExtendedFloatBytes : type.size);
  if (width == 0 || value.bitOffset + width > 8 * sizeof(Wide)) return {.mark = {Certainty::NotRecorded}};
  Number number;
  UnsignedWide bits = 0;
  if (value.word && hasValue(value.mark.certainty)) {
    bits = *value.word;
    number.mark = value.mark;
  } else {
    std::array<Byte, sizeof(Wide)> room;
    const std::span bytes(room.data(), (value.bitOffset + width + 7) / 8);
    fetch(value, 0, bytes);
    for (auto byte = bytes.rbegin(); byte != bytes.rend(); ++byte) {
      bits = bits << 8 | byte->value;
      number.mark = worse(number.mark, byte->mark);
    }
  }
  const std::uint64_t spare = 8 * sizeof bits - width;
  bits = bits >> value.bitOffset << spare;
  number.integer = type.isSigned ? static_cast<Wide>(bits) >> spare : static_cast<Wide>(bits >> spare);
  if (type.kind == TypeKind::ExtendedFloat) {
    number.real = realIn<long double>(number.integer);
  } else if (type.isFloat()) {
    number.real = type.size == 2   ? realIn<_Float16>(number.integer)
                  : type.size == 4 ? realIn<float>(number.integer)
                  : type.size == 8 ? realIn<double>(number.integer)
                                   : realIn<__float128>(number.integer);
  } else if (const auto small = static_cast<std::int64_t>(number.integer); small == number.integer && width <= 64) {
    number.real = small;  // one instruction, where a wider one takes a call
  } else {
    number.real = type.isSigned ? static_cast<long double>(number.integer)
                                : static_cast<long double>(static_cast<UnsignedWide>(number.integer));
  }
  return number;
}

Value View::partOf(const Value& whole, const Type& type, std::uint64_t bitOffset, std::uint32_t bitWidth) {
  Value part{.type = &type,
             .bitOffset = static_cast<std::uint32_t>(bitOffset % 8),
             .bitWidth = bitWidth,
             .mark = whole.mark,
             .variable = whole.variable,
             .offset = static_cast<std::uint32_t>(whole.offset + bitOffset / 8)};
  if (whole.address) part.address = *whole.address + bitOffset / 8;
  if (whole.word && bitOffset / 8 < sizeof *whole.word) part.word = *whole.word >> (bitOffset - bitOffset % 8);
  if (bitOffset / 8 < whole.bytes.size())
    part.bytes.assign(whole.bytes.begin() + static_cast<std::ptrdiff_t>(bitOffset / 8), whole.bytes.end());
  return part;
}

Value View::dereference(const Value& pointer, std::int64_t index) {
  const Type& target = types().completed(pointer.type->target);
  const Number address = numberOf(pointer);
  if (!hasValue(address.mark.certainty)) return without(target, address.mark);
  // A variable-length array has a size only as part of a variable's type.
  if (index != 0 && target.kind == TypeKind::VariableArray) return without(target, {Certainty::NotRecorded});
  return {.type = &target,
          .address = static_cast<std::uint64_t>(address.integer) + index * target.size,
          .mark = address.integer == 0 ? Mark{Certainty::NullPointer} : address.mark};
}

Value View::fromBits(const Type& type, UnsignedWide bits, Mark mark) {
  if (type.size != 0 && type.size <= sizeof(std::uint64_t))
    return {.type = &type, .word = static_cast<std::uint64_t>(bits) & UINT64_MAX >> (64 - 8 * type.size), .mark = mark};
  Value value{.type = &type, .bytes = std::vector<Byte>(std::min<std::uint64_t>(type.size, sizeof bits)), .mark = mark};
  for (Byte& byte : value.bytes) byte.value = static_cast<std::uint8_t>(std::exchange(bits, bits >> 8));
  return value;
}

Value View::fromReal(const Type& type, long double real, Mark mark) {
  if (type.kind == TypeKind::ExtendedFloat) return fromBits(type, bitsOf(real), mark);
  return fromBits(type,
                  type.size == 2   ? bitsOf(static_cast<_Float16>(real))
                  : type.size == 4 ? bitsOf(static_cast<float>(real))
                  : type.size == 8 ? bitsOf(static_cast<double>(real))
                                   : bitsOf(static_cast<__float128>(real)),
                  mark);
}

}  // namespace reel::replay
