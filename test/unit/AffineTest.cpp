// Affine expressions keep their values when built and simplified, at any length.
#include "shale/ir/Affine.h"
#include "shale/ir/Context.h"

#include <gtest/gtest.h>

#include <random>

namespace shale {
namespace {

/// An expression over d0, d1 and s0, and its value worked out without it.
std::pair<AffineExpr, int64_t> randomExpr(Context &context, std::mt19937 &random, ArrayRef<int64_t> inputs, int depth) {
  auto leaf = [&](unsigned choice) {
    if (choice >= 3)
      return std::pair(AffineExpr::constant(context, choice - 2), int64_t{choice} - 2);
    return std::pair(choice == 2 ? AffineExpr::symbol(context, 0) : AffineExpr::dim(context, choice), inputs[choice]);
  };
  if (depth == 0)
    return leaf(random() % 4);
  auto [lhs, left] = randomExpr(context, random, inputs, depth - 1);
  unsigned choice = random() % 7;
  if (choice < 2) {
    auto [rhs, right] = randomExpr(context, random, inputs, static_cast<int>(random() % depth));
    return choice == 0 ? std::pair(lhs + rhs, left + right) : std::pair(lhs - rhs, left - right);
  }
  auto [rhs, right] = leaf(random() % 2 == 0 ? 2 : 3 + random() % 4);
  NodeKind kind = std::array{NodeKind::AffineMul, NodeKind::AffineMul, NodeKind::AffineMod, NodeKind::AffineFloorDiv,
                             NodeKind::AffineCeilDiv}[choice - 2];
  return {AffineExpr::binary(kind, lhs, rhs), evaluateAffine(kind, left, right).value_or(0)};
}

TEST(Affine, SimplifyingKeepsValues) {
  Context context;
  std::mt19937 random(1);
  for (int trial = 0; trial < 20000; ++trial) {
    auto between = [&](int64_t low, int64_t high) { return std::uniform_int_distribution(low, high)(random); };
    SmallVector<int64_t> inputs{between(-20, 20), between(-20, 20), between(1, 9)};
    auto [expr, value] = randomExpr(context, random, inputs, 1 + trial % 6);
    ASSERT_EQ(expr.evaluate(inputs, inputs.back()), value) << concat(expr);
    ASSERT_EQ(expr.simplified().evaluate(inputs, inputs.back()), value) << concat(expr);
  }
}

TEST(Affine, OverflowStaysUnfolded) {
  Context context;
  AffineExpr most = AffineExpr::constant(context, INT64_MAX), d0 = AffineExpr::dim(context, 0);
  EXPECT_FALSE((most + 1).isConstant());
  EXPECT_FALSE((d0 * most + d0 * most).simplified().evaluate({1}));
  EXPECT_FALSE(AffineExpr::constant(context, INT64_MIN).floorDiv(-1).evaluate({}));
  EXPECT_FALSE((d0 % 0).evaluate({1}));
}

TEST(Affine, LongSumsNeedNoStack) {
  Context context;
  AffineExpr sum = AffineExpr::constant(context, 0);
  for (AffineExpr dim : affineDims(context, 50000))
    sum = sum + dim * 4;
  EXPECT_EQ(sum.floorDiv(4).simplified().evaluate(SmallVector<int64_t>(50000, 1)), 50000);
}

TEST(Affine, MapsComposeAndInvert) {
  Context context;
  AffineMap rotate = AffineMap::permutation(context, {1, 2, 0}), project = AffineMap::ofDims(context, 3, {2, 0});
  EXPECT_TRUE(rotate.compose(rotate.inversePermutation()).isIdentity());
  EXPECT_EQ(project.compose(rotate), AffineMap::ofDims(context, 3, {0, 1}));
  EXPECT_FALSE(project.inversePermutation());
  EXPECT_EQ(project.inverseAndBroadcast().evaluate({5, 7}), SmallVector<int64_t>({7, 0, 5}));
  EXPECT_EQ(project.compressUnusedDims(), AffineMap::permutation(context, {1, 0}));
}

} // namespace
} // namespace shale
