// C's integer arithmetic on slots, for the instrumenter's constants and the decoder's derived values alike.
#pragma once

#include <cstdint>

#include "reel/format/instruction.h"

namespace reel::format {

/// The bits of a type, and the one that is its sign, if it has one.
struct Width {
  std::uint64_t mask;
  std::uint64_t sign;
};

constexpr Width widthOf(Scalar type) {
  const std::uint64_t mask = UINT64_MAX >> (64 - 8 * sizeOf(type));
  return {mask, isSigned(type) ? mask - mask / 2 : 0};
}

/// Cuts `bits` to the type's width and extends it to 64 bits again.
constexpr std::uint64_t convert(std::uint64_t bits, Width width) {
  return ((bits & width.mask) ^ width.sign) - width.sign;
}
constexpr std::uint64_t convert(std::uint64_t bits, Scalar type) { return convert(bits, widthOf(type)); }

struct Computed {
  std::uint64_t bits = 0;
  bool undefined = false;  // compilers disagree on the result
};

/// `op` is one of Add to Ge, and `width` that of its operands. Signed left shifts wrap, as in gcc and clang.
[[gnu::always_inline]] constexpr Computed compute(Op op, Width width, std::uint64_t a, std::uint64_t b) {
  const bool sign = width.sign != 0;
  const auto x = static_cast<std::int64_t>(a);
  const auto y = static_cast<std::int64_t>(b);
  std::int64_t wide = 0;
  const auto checked = [&](bool overflow) {
    const std::uint64_t bits = convert(static_cast<std::uint64_t>(wide), width);
    return Computed{bits, sign && (overflow || bits != static_cast<std::uint64_t>(wide))};
  };
  const auto truth = [](bool holds) { return Computed{holds ? 1U : 0U}; };
  const bool badShift = b >= 64 || width.mask >> b == 0;
  switch (op) {
    case Op::Add: return checked(__builtin_add_overflow(x, y, &wide));
    case Op::Sub: return checked(__builtin_sub_overflow(x, y, &wide));
    case Op::Mul: return checked(__builtin_mul_overflow(x, y, &wide));
    case Op::Div:
    case Op::Rem:
      if (b == 0 || (sign && y == -1 && a != 0 && convert(0 - a, width) == a)) return {0, true};
      if (op == Op::Div) return {sign ? static_cast<std::uint64_t>(x / y) : a / b};
      return {sign ? static_cast<std::uint64_t>(x % y) : a % b};
    case Op::And: return {a & b};
    case Op::Or: return {a | b};
    case Op::Xor: return {a ^ b};
    case Op::Shl: return {convert(a << (b & 63), width), badShift};
    case Op::Shr: return {sign ? static_cast<std::uint64_t>(x >> (b & 63)) : a >> (b & 63), badShift};
    case Op::Eq: return truth(a == b);
    case Op::Ne: return truth(a != b);
    case Op::Lt: return truth(sign ? x < y : a < b);
    case Op::Le: return truth(sign ? x <= y : a <= b);
    case Op::Gt: return truth(sign ? x > y : a > b);
    case Op::Ge: return truth(sign ? x >= y : a >= b);
    default: return {0, true};
  }
}

constexpr Computed compute(Op op, Scalar type, std::uint64_t a, std::uint64_t b) {
  return compute(op, widthOf(type), a, b);
}

}  // namespace reel::format
