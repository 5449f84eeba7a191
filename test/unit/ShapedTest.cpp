// How slices and reshapes relate shapes.
#include "shale/dialect/shaped/Shapes.h"

#include <gtest/gtest.h>

namespace shale::shaped {
namespace {

constexpr Size any = Size::dynamic();

/// An x for each dropped dimension and a dot for each kept one.
std::string pattern(const std::optional<SmallBitVector> &dropped) {
  std::string text = dropped ? "" : "none";
  for (unsigned dim = 0; dropped && dim < dropped->size(); ++dim)
    text += (*dropped)[dim] ? 'x' : '.';
  return text;
}

TEST(DroppedDims, OnlyStaticOnesGo) {
  EXPECT_EQ(pattern(droppedDims({1, any}, {1, any})), "..");
  EXPECT_EQ(pattern(droppedDims({any, any, 1}, {any, any})), "..x");
  EXPECT_EQ(pattern(droppedDims({1, any, 1}, {1, any})), "..x");
  EXPECT_EQ(pattern(droppedDims({1, 1}, {})), "xx");
  EXPECT_EQ(pattern(droppedDims({any, 4}, {4})), "none");
  EXPECT_EQ(pattern(droppedDims({4}, {1, 4})), "none");
}

TEST(DroppedDims, StridesSettleAChoice) {
  EXPECT_EQ(pattern(droppedDims({1, 1, 4}, {1, 4})), "x..");
  EXPECT_EQ(pattern(droppedDims({1, 1, 4}, {1, 4}, {32, 8, 1}, {32, 1})), ".x.");
}

TEST(FindGroups, RefusesWhatDynamicSizesLeaveOpen) {
  EXPECT_EQ(findGroups({2, 3, 4}, {6, 4}), (Groups{{0, 1}, {2}}));
  EXPECT_EQ(findGroups({2, 1, 3, 1}, {2, 3}), (Groups{{0}, {1, 2, 3}}));
  EXPECT_EQ(findGroups({any, 2, 5}, {any, 5}), (Groups{{0, 1}, {2}}));
  EXPECT_EQ(findGroups({any, 2, any}, {any, any}), std::nullopt);
  EXPECT_EQ(findGroups({2, 3, 4}, {4, 6}), std::nullopt);
}

TEST(Bounds, DoNotWrapAround) {
  EXPECT_EQ(firstOutOfBounds({8}, {1}, {4}, {2}), std::nullopt);
  EXPECT_EQ(firstOutOfBounds({8}, {1}, {5}, {int64_t{1} << 62}), 0U);
  EXPECT_FALSE(isValidShape({int64_t{1} << 32, any, int64_t{1} << 32}));
}

} // namespace
} // namespace shale::shaped
