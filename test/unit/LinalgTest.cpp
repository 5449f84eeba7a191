// The conversion of any elementwise op to linalg, and the query that says when an init does not matter.
#include "shale/passes/Linalg.h"
#include "shale/bytecode/Load.h"
#include "shale/ir/Verifier.h"
#include "shale/rewrite/Pass.h"

#include <gtest/gtest.h>

namespace shale {
namespace {

struct Mix : Op {
  SHALE_FIELDS(Mix, (Operand, lhs), (Operand, rhs), (Result, result))
};
const Def<Mix> mixOp({.name = "linalg_test.mix", .traits = Pure | Elementwise});

linalg::Structured firstStructured(Op root) {
  linalg::Structured found;
  root.walk([&](Op op) { found = found ? found : linalg::Structured::of(op); });
  return found;
}

/// The indexing maps that the op gets, or nothing if it is left alone.
std::string convert(StringRef lhs, StringRef rhs, StringRef result) {
  Context context;
  Op module =
      loadString(context, concat("func.func @f(%a: ", lhs, ", %b: ", rhs, ") {\n%r = \"linalg_test.mix\"(%a, %b) : (",
                                 lhs, ", ", rhs, ") -> ", result, "\nreturn\n}"));
  runPasses(module, "convert-elementwise-to-linalg");
  verify(module);
  linalg::Structured generic = firstStructured(module);
  if (!generic)
    return "";
  EXPECT_TRUE(generic.body().front().is(mixOp));
  EXPECT_TRUE(generic.body().front().result().type().isScalar());
  std::string ranks;
  for (AffineMap map : generic.maps())
    ranks += std::to_string(map.numResults());
  return ranks;
}

TEST(ElementwiseToLinalg, BroadcastsScalarsInAnyPosition) {
  EXPECT_EQ(convert("f32", "tensor<?x?xf32>", "tensor<?x?xf32>"), "022");
  EXPECT_EQ(convert("tensor<?x3xf32>", "index", "tensor<?x3xi1>"), "202");
  EXPECT_EQ(convert("complex<f32>", "tensor<?xf32>", "tensor<?xf64>"), "011");
  EXPECT_EQ(convert("i8", "tensor<f32>", "tensor<f32>"), "000");
}

TEST(ElementwiseToLinalg, BroadcastsTensorsOfRankZero) {
  EXPECT_EQ(convert("tensor<f32>", "tensor<?x0xf32>", "tensor<?x0xi32>"), "022");
  EXPECT_EQ(convert("tensor<?xf32>", "tensor<f32>", "tensor<?xf32>"), "101");
}

TEST(ElementwiseToLinalg, LeavesOtherContainersAlone) {
  EXPECT_EQ(convert("f32", "f32", "f32"), "");
  EXPECT_EQ(convert("f32", "vector<2xf32>", "vector<2xf32>"), "");
  EXPECT_EQ(convert("tensor<*xf32>", "f32", "tensor<*xf32>"), "");
  EXPECT_EQ(convert("memref<2xf32>", "tensor<2xf32>", "tensor<2xf32>"), "");
}

/// Whether a copy from `input`, whose loops are i and j, overwrites a 2x2 init.
bool overwrites(StringRef input, StringRef subscripts, StringRef init) {
  Context context;
  Op module = loadString(
      context, concat("func.func @f(%a: ", input, ", %b: ", init,
                      ") {\nlinalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (",
                      subscripts, ")>], iterator_types = [\"parallel\", \"reduction\"]} ins(%a : ", input,
                      ") outs(%b : ", init, ") {\n^bb0(%x: f32, %y: f32):\nlinalg.yield %x : f32\n}\nreturn\n}"));
  linalg::Structured op = firstStructured(module);
  return op.overwrites(op.initUses().front());
}

TEST(Structured, OverwritesOnlyWhatItsLoopsSurelyReach) {
  EXPECT_TRUE(overwrites("memref<?x?xf32>", "j, i", "memref<?x?xf32>"));
  EXPECT_TRUE(overwrites("memref<?x2xf32>", "i, 0", "memref<?x1xf32>"));
  EXPECT_FALSE(overwrites("memref<?x?xf32>", "i", "memref<?xf32>"));
  EXPECT_FALSE(overwrites("memref<?x2xf32>", "i, 0", "memref<?x2xf32>"));
  EXPECT_FALSE(overwrites("memref<2x2xf32>", "i, i", "memref<2x2xf32>"));
  EXPECT_FALSE(overwrites("memref<2x2xf32>", "i + j", "memref<4xf32>"));
}

} // namespace
} // namespace shale
