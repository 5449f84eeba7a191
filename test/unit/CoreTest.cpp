// Sizes, types, constants, and the order of ops in a block.
#include "shale/bytecode/Load.h"
#include "shale/dialect/arith/Ops.h"
#include "shale/dialect/builtin/Ops.h"
#include "shale/ir/Dominance.h"
#include "shale/ir/Verifier.h"
#include "shale/support/Random.h"

#include <gtest/gtest.h>

namespace shale {
namespace {

static_assert(!std::is_convertible_v<Size, int64_t>, "a size cannot be mistaken for a number");

TEST(ElementCount, IsDynamicIfAnySizeIs) {
  EXPECT_EQ(elementCount({}), Size(1));
  EXPECT_EQ(elementCount({2, 3}), Size(6));
  EXPECT_EQ(elementCount({2, 0, INT64_MAX}), Size(0));
  EXPECT_TRUE(elementCount({2, Size::dynamic()}).isDynamic());
  EXPECT_TRUE(elementCount({0, Size::dynamic()}).isDynamic());
}

TEST(ElementCount, OverflowIsAnErrorWhereTheTypeIsMade) {
  Context context;
  EXPECT_THROW(elementCount({int64_t{1} << 32, int64_t{1} << 32}), Error);
  EXPECT_THROW(TensorType::get({INT64_MAX, 2}, context.f32), Error);
  EXPECT_THROW(Size(INT64_MAX) + 1, Error);
}

TEST(Types, ZeroSizesAndRankZeroAreAllDifferent) {
  Context context;
  DenseSet<Type> types;
  for (const Sizes &shape : {Sizes{}, Sizes{Size(0)}, Sizes{1, 0}, Sizes{0, 1}})
    types.insert(MemRefType::get(shape, context.f32));
  EXPECT_EQ(types.size(), 4U);
  EXPECT_THROW(VectorType::get({2, 0}, context.f32), Error);
  EXPECT_THROW(TensorType::get({2, -1}, context.f32), Error);
  EXPECT_THROW(MemRefType::get({2, -1}, context.f32), Error);
}

TEST(DenseAttr, EqualContentsAreOneAttributeHoweverTheyAreGiven) {
  Context context;
  std::string bytes(8192, '\1');
  bytes[5000] = 2;
  std::string digits = llvm::toHex(bytes);
  Type type = TensorType::get(Size(8192), context.i8);
  DenseAttr fromHex = DenseAttr::get(type, Blob::borrowHex(context, digits));
  EXPECT_EQ(fromHex, DenseAttr::fromBytes(type, bytes));
  bytes[5001] = 2;
  EXPECT_NE(fromHex, DenseAttr::fromBytes(type, bytes));
  EXPECT_EQ(DenseAttr::fromBytes(type, std::string(8192, '\7')).blob()->size(), 1U);
}

TEST(DenseAttr, TransposesAcrossTilesFromHexadecimalToo) {
  Context context;
  Random random(2);
  for (Type element : {context.i8, context.f32, context.i64}) {
    constexpr int64_t depth = 3, rows = 37, columns = 70;
    std::string bytes(depth * rows * columns * storageBytes(element), 0);
    llvm::for_each(bytes, [&](char &byte) { byte = char(random.next()); });
    const Blob *hex = Blob::borrowHex(context, context.arena().copy(llvm::toHex(bytes)));
    DenseAttr source = DenseAttr::get(TensorType::get({depth, rows, columns}, element), hex);
    DenseAttr result = source.transposed(TensorType::get({columns, depth, rows}, element), {2, 0, 1});
    for (int64_t i = 0; i < source.size(); ++i)
      ASSERT_EQ(result.elementBytes(i % columns * depth * rows + i / columns), source.elementBytes(i));
  }
}

TEST(DenseAttr, FoldsElementwiseInPieces) {
  Context context;
  constexpr int64_t count = 30000;
  Type type = TensorType::get(Size(count), context.i32);
  Builder builder(context);
  builder.moveToEnd(builtin::createModule(context).entryBlock());
  Value numbers = builder.constant(DenseAttr::fromIntegers(type, llvm::to_vector(llvm::seq(count))));
  auto squares = builder.createOrFold(arith::mulI, {numbers, numbers}).constant().as<DenseAttr>();
  ASSERT_TRUE(squares);
  for (auto [index, square] : llvm::enumerate(squares.toIntegers()))
    ASSERT_EQ(square, int64_t(index * index));
}

TEST(Arena, GivesDistinctZeroedMemoryOfEverySize) {
  Pages pages;
  Arena arena(&pages);
  for (size_t size = 1; size < (size_t{20} << 20); size *= 3) {
    MutableArrayRef<char> memory(arena.allocate<char>(size), size);
    ASSERT_EQ(size_t(llvm::count(memory, 0)), size);
    llvm::fill(memory, 1);
  }
}

TEST(Verifier, ChecksAgainAnOpWhoseOperandChangesType) {
  Context context;
  Op module = loadString(context, "func.func @f(%a: i32, %b: i32, %c: i64) { %0 = arith.addi %a, %a : i32 return }");
  Block &body = module.entryBlock().front().entryBlock();
  body.front().setOperand(0, body.argument(1));
  EXPECT_NO_THROW(verify(module));
  body.front().setOperand(0, body.argument(2));
  EXPECT_THROW(verify(module), Error);
}

TEST(Block, KnowsItsOrderAfterInsertionsAnywhere) {
  Context context;
  Block &block = builtin::createModule(context).entryBlock();
  Random random(1);
  std::vector<Op> ops;
  for (int count = 0; count < 3000; ++count) {
    // Most go to one place, which uses up the room there.
    size_t place = random.oneIn(4) ? random.below(count + 1) : count / 2;
    Builder builder = Builder(context).at(&block, place < ops.size() ? ops[place] : Op());
    ops.insert(ops.begin() + place, builder.indexConstant(0).producer());
    size_t other = random.below(count + 1);
    ASSERT_EQ(ops[place].isBefore(ops[other]), place < other);
  }
}

TEST(Dominance, AgreesWithRemovingEachBlock) {
  Random random(2);
  for (int round = 0; round < 40; ++round) {
    constexpr int count = 9;
    std::string text = "func.func @f(%c: i1) {\n";
    for (int block = 0; block < count; ++block)
      text += concat(block ? concat("^b", block, ": ") : "", "cf.cond_br %c, ^b", random.between(1, count - 1), ", ^b",
                     random.between(1, count - 1), "\n");
    Context context;
    Region &body = loadString(context, text + "}").entryBlock().front().region();
    Dominance dominance;
    for (Block &removed : body.blocks()) {
      llvm::SetVector<Block *> reached;
      if (!removed.isEntry())
        reached.insert(&body.front());
      for (size_t next = 0; next < reached.size(); ++next)
        for (Edge &edge : reached[next]->successors())
          if (edge.target != &removed)
            reached.insert(edge.target);
      for (Block &block : body.blocks())
        ASSERT_EQ(dominance.dominates(removed, block), !reached.contains(&block)) << text;
    }
  }
}

} // namespace
} // namespace shale
