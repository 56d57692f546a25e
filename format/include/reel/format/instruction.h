// A function's flow graph, as code for replay. The instrumenter writes each instruction together with the hook that
// feeds it, and the decoder runs it. Control flow never depends on a derived value, so decoding keeps its place.
#pragma once

#include <cstdint>
#include <limits>

namespace reel::format {

/// Slots hold 64 bits, extended as the type says. From 0 up they mirror the shadow frame; below 0 only replay has them.
using Slot = std::int16_t;
inline constexpr Slot kNoSlot = std::numeric_limits<Slot>::min();

/// The most words that a call passes in either direction.
inline constexpr unsigned kMostPassedWords = 64;

/// Floating point travels as the unsigned type of its size, and is only ever copied.
enum class Scalar : std::uint8_t { I8, U8, I16, U16, I32, U32, I64, U64 };

constexpr unsigned sizeOf(Scalar type) { return 1U << (static_cast<unsigned>(type) / 2); }
constexpr bool isSigned(Scalar type) { return static_cast<unsigned>(type) % 2 == 0; }
constexpr Scalar scalarOf(unsigned bytes, bool isSigned) {
  return static_cast<Scalar>(2 * __builtin_ctz(bytes) + (isSigned ? 0 : 1));
}

/// "B" is slot b, or `imm` where b is kNoSlot. "@b" is the bytes at offset b of the current record.
enum class Op : std::uint8_t {
  Step,    // site imm begins; the next b bytes are its record
  Record,  // the next b bytes are a record
  Const,   // to = imm
  Global,  // to = the address of global imm
  Move,    // to = a, converted
  Take,    // to = @b
  Poison,  // to is uninitialised
  Pass,    // word `to` of the next call's arguments, or of the result, is B
  Passed,  // to = word imm of the function's arguments, or of the last call's result
  Add,     // to = a + B; so on to Ge. Overflow of a signed type is undefined
  Sub,
  Mul,
  Div,
  Rem,
  And,
  Or,
  Xor,
  Shl,
  Shr,
  Eq,
  Ne,
  Lt,
  Le,
  Gt,
  Ge,
  Index,       // to = a + b * imm
  Load,        // to = @b, which was read at a + imm
  Store,       // slot b was written at a + imm
  LoadBlock,   // `to` bytes @b were read at a + imm
  StoreBlock,  // `to` bytes @b were written at a + imm
  Clobber,     // B bytes at a were written, and not recorded
  Declare,     // B bytes at a begin their life, uninitialised
  Locate,      // to = a; if `to` was uninitialised, B bytes there begin their life
  Release,     // B bytes at a end their life
  Audit,       // slot a must equal @b
  Conceal,     // if the byte @b is set, `to` is secret; so is the read just before, if that was at a
  Jump,        // to instruction imm
  Branch,      // to instruction imm if the byte @b is 0; slot a, if any, is the derived condition
  Dispatch,    // the next record starts with a number n < imm, of this type; go on at the n-th Jump that follows
  Check,       // site imm: a chunk may end here
  Call,        // call imm: tagged records follow, up to the tag that resumes this function
  Return,      // with the value in slot a, if any
};

struct Instruction {
  Op op = Op::Const;
  Scalar type = Scalar::U64;
  Slot to = kNoSlot;
  Slot a = kNoSlot;
  Slot b = kNoSlot;
  std::int64_t imm = 0;
};
static_assert(sizeof(Instruction) == 16);

}  // namespace reel::format
