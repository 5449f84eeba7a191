// Vector folds whose effect text cannot show.
#include "shale/bytecode/Load.h"
#include "shale/dialect/vector/Lanes.h"
#include "shale/rewrite/Greedy.h"

#include <gtest/gtest.h>

namespace shale {
namespace {

/// What the only function returns once it is canonicalized.
Values canonicalResults(Context &context, StringRef text) {
  Op module = loadString(context, text);
  canonicalize(module);
  return module.entryBlock().front().entryBlock().back().operands();
}

TEST(Vector, ShapeCastOfAConstantSharesItsStorage) {
  Context context;
  Values results = canonicalResults(context, R"(
    func.func @f() -> (vector<6xi16>, vector<3x2xi16>, vector<1x6xi16>) {
      %flat = arith.constant dense<[11, 12, 13, 14, 15, 16]> : vector<6xi16>
      %pairs = vector.shape_cast %flat : vector<6xi16> to vector<3x2xi16>
      %row = vector.shape_cast %flat : vector<6xi16> to vector<1x6xi16>
      return %flat, %pairs, %row : vector<6xi16>, vector<3x2xi16>, vector<1x6xi16>
    })");
  auto original = results[0].constant().as<DenseAttr>();
  ASSERT_TRUE(original);
  for (Value result : results.dropFront()) {
    auto reshaped = result.constant().as<DenseAttr>();
    ASSERT_TRUE(reshaped);
    EXPECT_TRUE(reshaped.type() == result.type());
    EXPECT_EQ(reshaped.blob()->bytes().data(), original.blob()->bytes().data());
  }
}

TEST(Vector, ExtractsSeeThroughAnyNumberOfInserts) {
  constexpr int lanes = 1000;
  std::string type = concat("vector<", lanes, "xi32>");
  std::string text = concat("func.func @f(%v0: ", type, ") -> ", type, " {\n");
  for (int i = 0; i < lanes; ++i)
    text += concat("%e", i, " = vector.extract %v", i, "[", i, "] : i32 from ", type, "\n%s", i, " = arith.muli %e", i,
                   ", %e", i, " : i32\n%v", i + 1, " = vector.insert %s", i, ", %v", i, "[", i, "] : i32 into ", type,
                   "\n");
  Context context;
  auto list =
      canonicalResults(context, concat(text, "return %v", lanes, " : ", type, "}"))[0].producer(vector::fromElements);
  ASSERT_TRUE(list);
  for (auto [lane, square] : llvm::enumerate(list.elements())) {
    auto read = square.producer().operand(0).producer(vector::extract);
    EXPECT_TRUE(read.source().isArgument());
    EXPECT_EQ(read.position()[0].literal(), int64_t(lane));
  }
}

TEST(Vector, AChainOfInsertsIntoALargeConstantFoldsInOrder) {
  constexpr int lanes = 600;
  std::string type = concat("vector<", lanes, "xi32>");
  std::string text = concat("func.func @f() -> ", type, " {\n%v0 = arith.constant dense<-1> : ", type, "\n");
  std::vector<int64_t> expected(lanes, -1);
  for (int i = 0; i < 900; ++i) {
    expected[i % 500] = i;
    text += concat("%c", i, " = arith.constant ", i, " : i32\n%v", i + 1, " = vector.insert %c", i, ", %v", i, "[",
                   i % 500, "] : i32 into ", type, "\n");
  }
  Context context;
  auto folded = canonicalResults(context, concat(text, "return %v900 : ", type, "}"))[0].constant().as<DenseAttr>();
  ASSERT_TRUE(folded);
  EXPECT_TRUE(llvm::equal(folded.toIntegers(), expected));
}

} // namespace
} // namespace shale
