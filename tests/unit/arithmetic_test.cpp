#include "reel/format/arithmetic.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <climits>

namespace reel::format {
namespace {

TEST(Arithmetic, SignedResultsAreExactOrUndefined) {
  EXPECT_TRUE(rc::check([](int a, int b) {
    for (const auto& [op, exact] : {std::pair{Op::Add, long{a} + b}, {Op::Sub, long{a} - b}, {Op::Mul, long{a} * b}}) {
      const Computed result = compute(op, Scalar::I32, a, b);
      RC_ASSERT(result.undefined == (exact < INT_MIN || exact > INT_MAX));
      RC_ASSERT(result.undefined || static_cast<long>(result.bits) == exact);
    }
  }));
}

TEST(Arithmetic, UnsignedResultsWrap) {
  EXPECT_TRUE(rc::check([](unsigned a, unsigned b) {
    for (const auto& [op, wrapped] :
         {std::pair{Op::Add, a + b}, {Op::Sub, a - b}, {Op::Mul, a * b}, {Op::Lt, a < b ? 1U : 0U}}) {
      const Computed result = compute(op, Scalar::U32, a, b);
      RC_ASSERT(!result.undefined && result.bits == wrapped);
    }
  }));
}

TEST(Arithmetic, BadDivisionsAndShiftsAreUndefined) {
  EXPECT_TRUE(compute(Op::Div, Scalar::U64, 1, 0).undefined);
  EXPECT_TRUE(compute(Op::Div, Scalar::I64, LONG_MIN, -1).undefined);
  EXPECT_TRUE(compute(Op::Rem, Scalar::I32, INT_MIN, -1).undefined);
  EXPECT_TRUE(compute(Op::Shl, Scalar::U32, 1, 32).undefined);
  EXPECT_TRUE(compute(Op::Shr, Scalar::I64, 1, -1).undefined);
  EXPECT_EQ(compute(Op::Div, Scalar::I32, -7, 2).bits, static_cast<std::uint64_t>(-3));
  EXPECT_EQ(compute(Op::Shl, Scalar::I32, 1, 31).bits, static_cast<std::uint64_t>(INT_MIN));
}

}  // namespace
}  // namespace reel::format
