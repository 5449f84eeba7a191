// The linalg ops that are not one loop nest: softmax, the Winograd transforms, pack and unpack.
#include "shale/dialect/linalg/Family.h"
#include "shale/dialect/tensor/Patterns.h"

namespace shale::linalg {

const EnumCases winogradTiles{{"F_2_3", "F_4_3", "F_2_5"}};

WinogradSizes sizesOf(WinogradTile tile) {
  return {tile == WinogradTile::F4x3 ? 4 : 2, tile == WinogradTile::F2x5 ? 5 : 3};
}

Tiling::Tiling(Op op) : plain(op.operand(op.is(pack) ? 0 : 1)), tiled(op.operand(op.is(pack) ? 1 : 0)) {
  auto read = [&](auto view) {
    outerOrder.assign(view.outerOrder().begin(), view.outerOrder().end());
    tiledDims = view.tiledDims();
    tiles = view.tiles();
  };
  op.is(pack) ? read(Pack(op)) : read(Unpack(op));
  if (outerOrder.empty())
    llvm::append_range(outerOrder, llvm::seq<int64_t>(plain.type().rank()));
}

std::optional<Mixed> Tiling::tileOf(int64_t plainDim) const {
  const int64_t *found = llvm::find(tiledDims, plainDim);
  return found == tiledDims.end() ? std::nullopt : std::optional(tiles[found - tiledDims.begin()]);
}

Sizes Tiling::tiledShape(Shape plainShape) const {
  Sizes shape;
  for (int64_t dimension : outerOrder) {
    Size size = plainShape[dimension], tile = tileOf(dimension).value_or(1).size();
    shape.push_back(size.isStatic() && tile.isStatic() ? llvm::divideCeilSigned(size.value(), tile.value())
                                                       : Size::dynamic());
  }
  shape.append(staticsOf(tiles));
  return shape;
}

bool Tiling::isExact() const {
  Shape counts = tiled.type().shape();
  for (auto [dimension, count] : llvm::zip(outerOrder, counts)) {
    std::optional<Mixed> tile = tileOf(dimension);
    if (!tile)
      continue;
    Size size = plain.type().size(dimension);
    std::optional<int64_t> length = tile->known();
    if (size.isDynamic() || !length || *length <= 0 || size.value() % *length != 0 ||
        !count.mayEqual(size.value() / *length))
      return false;
  }
  return true;
}

namespace {

void requireSameElements(Op op) {
  Type from = op.operand(0).type().element(), to = op.operand(1).type().element();
  op.require(from == to, "reads elements of type ", from, ", but writes ", to);
}

void requireShape(Op op, Value operand, Shape wanted) {
  op.require(mayEqual(operand.type().shape(), wanted), "needs the sizes [", wanted, "] for ", operand, ", which is ",
             operand.type());
}

void verifySoftmax(Softmax op) {
  verifyDestinations(op, op.init());
  requireSameElements(op);
  requireShape(op, op.init(), op.input().type().shape());
  verifyDistinctDims(op, op.dimension(), op.input().type());
}

// Along an axis of size 1, a Winograd op does not transform.

void verifyWinogradRanks(Winograd op, unsigned from, unsigned to) {
  verifyDestinations(op, op.init());
  requireSameElements(op);
  op.require(op.input().type().rank() == from && op.init().type().rank() == to, "takes a tensor of rank ", from,
             " to one of rank ", to, ", but has ", op.input().type(), " and ", op.init().type());
}

/// From (filter, height, width, channel) to (height, width, channel, filter).
void verifyWinogradFilter(Winograd op) {
  verifyWinogradRanks(op, 4, 4);
  WinogradSizes tile = sizesOf(op.tile());
  Shape shape = op.input().type().shape();
  auto transformed = [&](Size taps) {
    op.require(taps == tile.taps || taps == 1, "needs a filter of ", tile.taps, " taps, or 1, but has ", taps);
    return Size(taps == 1 ? 1 : tile.inputs());
  };
  op.require(shape[1] != 1 || shape[2] != 1, "needs a filter of ", tile.taps, " taps along its height or width");
  requireShape(op, op.init(), {transformed(shape[1]), transformed(shape[2]), shape[3], shape[0]});
}

/// From (batch, height, width, channel) to (height, width, row of tiles, column of tiles, batch, channel).
void verifyWinogradInput(Winograd op) {
  verifyWinogradRanks(op, 4, 6);
  WinogradSizes tile = sizesOf(op.tile());
  Shape shape = op.input().type().shape();
  Sizes wanted{1, 1, 1, 1, shape[0], shape[3]};
  for (unsigned axis : {0, 1}) {
    Size size = shape[1 + axis];
    if (size.isStatic() && op.init().type().size(axis) == 1)
      continue;
    wanted[axis] = tile.inputs();
    wanted[2 + axis] = size.isDynamic() ? size : (size.value() - tile.taps + 1) / tile.outputs;
  }
  requireShape(op, op.init(), wanted);
}

/// From (height, width, row of tiles, column of tiles, batch, filter) to (batch, height, width, filter).
void verifyWinogradOutput(Winograd op) {
  verifyWinogradRanks(op, 6, 4);
  WinogradSizes tile = sizesOf(op.tile());
  Shape shape = op.input().type().shape();
  auto extent = [&](unsigned axis) {
    if (shape[axis].isDynamic() || shape[2 + axis].isDynamic())
      return Size::dynamic();
    op.require(shape[axis] == tile.inputs() || shape[axis] == 1, "needs tiles of ", tile.inputs(),
               " values, or 1, but has ", shape[axis]);
    return shape[2 + axis] * (shape[axis] == 1 ? 1 : tile.outputs);
  };
  requireShape(op, op.init(), {shape[4], extent(0), extent(1), shape[5]});
}

void verifyTiling(Op op) {
  requireSameElements(op);
  Tiling tiling(op);
  Type plain = tiling.plain.type(), tiled = tiling.tiled.type();
  verifyDistinctDims(op, tiling.tiledDims, plain);
  verifyDistinctDims(op, tiling.outerOrder, plain);
  op.require(tiling.outerOrder.size() == plain.rank(), "needs outer_dims_perm to order all dimensions of ", plain);
  if (tiling.tiles.size() != tiling.tiledDims.size())
    op.fail("has ", counted(tiling.tiles.size(), "tile"), " for ", counted(tiling.tiledDims.size(), "dimension"));
  if (tiled.rank() != plain.rank() + tiling.tiles.size())
    op.fail("adds ", counted(tiling.tiles.size(), "dimension"), " to ", plain, ", which cannot give ", tiled);
  for (auto [tile, size] : llvm::zip(tiling.tiles, tiled.shape().take_back(tiling.tiles.size()))) {
    op.require(tile.isLiteral() ? tile.literal() > 0 : tile.known() != 0, "needs tiles of a positive size");
    op.require(tile.size() == size, "has a tile of ", tile.size(), " where ", tiled, " has ", size);
  }
  requireShape(op, tiling.tiled, tiling.tiledShape(plain.shape()));
}

void verifyPack(Pack op) {
  verifyTiling(op);
  Type plain = op.source().type();
  if (op.padding())
    return op.require(op.padding().type() == plain.element(), "pads ", plain, " with ", op.padding().type());
  Tiling tiling(op);
  for (auto [dimension, count] : llvm::zip(tiling.outerOrder, op.init().type().shape())) {
    Size size = plain.size(dimension);
    std::optional<Mixed> tile = tiling.tileOf(dimension);
    if (!tile || size.isDynamic())
      continue;
    Size divisor = tile->known() ? *tile->known() : count;
    op.require(divisor.isDynamic() || divisor == 0 || size.value() % divisor.value() == 0,
               "needs a padding value, since the size ", size, " is not a multiple of ", divisor);
  }
}

Folded foldSplat(Op op) {
  Attr element = scalarOrSplat(op.operand(0).constant());
  Value padding = op.is(pack) ? Pack(op).padding() : Value();
  if (!element || (padding && padding.constant() != element))
    return {};
  return splatLike(op.result().type(), element);
}

OpSpec withInit(OpSpec spec) {
  spec.traits = spec.traits | DestinationStyle;
  spec.inits = [](Op op) { return op.operandUses().slice(1, 1); };
  spec.infer = [](OpState &state) { addResultsFor(state, state.operands()[1]); };
  if (spec.simplify.empty())
    spec.simplify = {tensor::updateBeforeCasts};
  if (!spec.size)
    spec.size = [](Op op, unsigned, unsigned dimension, SizeTerms &terms) {
      return terms.dimension(op.operand(1), dimension);
    };
  return spec;
}

OpSpec winogradSpec(StringRef name, Hook<void(Op)> verify) {
  return withInit({.name = name,
                   .syntax = "attr-dict `fmr` `(` $tile `)` `ins` `(` $input `:` type($input) `)` "
                             "`outs` `(` $init `:` type($init) `)` `->` type($result)",
                   .verify = verify});
}

#define SHALE_TILING_SYNTAX                                                                                            \
  "(`outer_dims_perm` `=` $outerOrder^)? `inner_dims_pos` `=` $tiledDims `inner_tiles` `=` $tiles `into` $init "       \
  "attr-dict `:` type($source) `->` type($init)"

} // namespace

const Def<Softmax>
    softmax(withInit({.name = "linalg.softmax",
                      .syntax = "attr-dict `dimension` `(` $dimension `)` `ins` `(` $input `:` type($input) `)` "
                                "`outs` `(` $init `:` type($init) `)` (`->` type($outputs)^)?",
                      .verify = verifySoftmax,
                      .size = [](Softmax op, unsigned, unsigned dimension,
                                 SizeTerms &terms) { return terms.dimension(op.input(), dimension); },
                      .foldInPlace = [](Op op) { return shaped::absorbMemRefCasts(op); }}));

const Def<Winograd> winogradFilter(winogradSpec("linalg.winograd_filter_transform", verifyWinogradFilter));
const Def<Winograd> winogradInput(winogradSpec("linalg.winograd_input_transform", verifyWinogradInput));
const Def<Winograd> winogradOutput(winogradSpec("linalg.winograd_output_transform", verifyWinogradOutput));

const Def<Pack>
    pack(withInit({.name = "linalg.pack",
                   .traits = KnownEffects,
                   .syntax = "$source (`padding_value` `(` $padding^ `:` type($padding) `)`)? " SHALE_TILING_SYNTAX,
                   .resultName = "pack",
                   .verify = verifyPack,
                   .speculatable =
                       [](Pack op) {
                         return op.padding()
                                    ? op.source().type().hasStaticShape() && op.init().type().hasStaticShape() &&
                                          op.operandUses(op.tilesField).empty()
                                    : Tiling(op).isExact();
                       },
                   .fold = foldSplat,
                   .simplify = packPatterns()}));

const Def<Unpack> unpack(withInit(
    {.name = "linalg.unpack",
     .traits = KnownEffects,
     .syntax = "$source " SHALE_TILING_SYNTAX,
     .resultName = "unpack",
     .verify = verifyTiling,
     .speculatable = [](Unpack op) { return op.source().type().hasStaticShape() && op.init().type().hasStaticShape(); },
     .fold = foldSplat,
     .simplify = unpackPatterns()}));

} // namespace shale::linalg
