// linalg.pack and linalg.unpack.
#include "shale/dialect/linalg/Family.h"
#include "shale/dialect/linalg/Patterns.h"
#include "shale/dialect/shaped/Specs.h"
#include "shale/dialect/tensor/Patterns.h"

namespace shale::linalg {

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

/// An op like `op` on other operands, in no block; null if it would not be valid.
Op retiled(Op op, Value source, Value init) {
  OpState state(op);
  state.setOperands(Pack::sourceField, source);
  state.setOperands(Pack::initField, init);
  state.resultTypes = {init.type()};
  MixedList tiles = Tiling(op).tiles;
  for (auto [tile, size] : llvm::zip(tiles, (op.is(pack) ? init : source).type().shape().take_back(tiles.size())))
    if (!tile.isLiteral() && size.isStatic())
      tile = size.value();
  state.setMixed(op.is(pack) ? Pack::tilesField : Unpack::tilesField, tiles);
  Op made = state.create();
  if (tensor::isValid(made))
    return made;
  made.erase();
  return {};
}

bool replaceIfValid(Op op, Rewriter &rewriter, Op made) {
  return made && shaped::replaceWithCast(op, rewriter, rewriter.insert(made));
}

/// Whether `init` provably has the size of `plain` in a dimension. They have one type.
bool hasSizeOf(Value init, Value plain, unsigned dimension) {
  if (init == plain || init.type().size(dimension).isStatic())
    return true;
  tensor::Empty empty = init.producer(tensor::empty);
  tensor::Dim size = empty ? empty.sizes()[dimension].value().producer(tensor::dim) : tensor::Dim();
  return size && size.source() == plain && size.index().constantInt() == dimension;
}

/// A pack of an unpack, or the reverse, that tile alike.
bool cancelRoundTrip(Op op, Rewriter &rewriter) {
  Op inner = op.operand(0).producer();
  if (!(op.is(pack) ? inner.is(unpack) : inner.is(pack)) || Pack(op.is(pack) ? op : inner).padding() ||
      inner.operand(0).type() != op.result().type())
    return false;
  Tiling a(op), b(inner);
  // An unpack may leave out the end of the last tile, even where that is no padding.
  for (auto [dimension, tile] : llvm::zip(a.tiledDims, a.tiles))
    if (op.is(unpack) && tile.known() != 1 && !hasSizeOf(a.plain, b.plain, dimension))
      return false;
  return a.tiledDims == b.tiledDims && a.outerOrder == b.outerOrder &&
         llvm::equal(a.tiles, b.tiles, [](Mixed x, Mixed y) { return x.provablyEquals(y); }) &&
         rewriter.replace(op, inner.operand(0));
}

bool dropUnusedPadding(Pack op, Rewriter &rewriter) {
  if (!op.padding() || !isStatic(op.statics(Pack::tilesField)) || !Tiling(op).isExact())
    return false;
  op.setOperands(Pack::paddingField, {});
  return rewriter.changed(op);
}

/// A dimension without a tile has one size on both sides.
bool spreadUntiledSizes(Op op, Rewriter &rewriter) {
  Tiling tiling(op);
  Sizes plain(tiling.plain.type().shape()), tiled(tiling.tiled.type().shape());
  bool isNews = false;
  for (auto [dimension, count] : llvm::zip(tiling.outerOrder, tiled))
    if (Size &size = plain[dimension]; !tiling.tileOf(dimension) && size.isStatic() != count.isStatic()) {
      size = count = size.isStatic() ? size : count;
      isNews = true;
    }
  if (!isNews || !shaped::isValidShape(plain) || !shaped::isValidShape(tiled))
    return false;
  ValueList operands = op.operands().toList();
  for (unsigned index : {0, 1}) {
    Shape shape = op.is(pack) == (index == 0) ? plain : tiled;
    operands[index] = shaped::castTo(rewriter, operands[index], operands[index].type().withShape(shape));
  }
  Op refined = rewriter.rebuild(op, operands, operands[1].type());
  if (op.is(unpack)) // As in MLIR, only a pack keeps them.
    refined.setExtraAttrs({});
  return shaped::replaceWithCast(op, rewriter, refined);
}

/// An unpack overwrites its init, so whatever computed that need not run.
bool skipOverwrittenInit(Unpack op, Rewriter &rewriter) {
  Op earlier = op.init().producer();
  return earlier && earlier.has(DestinationStyle) &&
         rewriter.setOperand(op.operandUses()[1], earlier.def().inits(earlier)[op.init().index()].get());
}

/// A slice that trims only the last tiles is an unpack into less.
bool unpackIntoSlice(Unpack op, Rewriter &rewriter) {
  tensor::ExtractSlice slice =
      op.result().hasOneUse() ? (*op.result().users().begin()).as(tensor::extractSlice) : tensor::ExtractSlice();
  // In another block, the slice might never run.
  if (!slice || (slice.block() != op.block() && !op.init().type().hasStaticShape()))
    return false;
  shaped::Window window = slice.window();
  Type type = slice.result().type();
  if (type.rank() != window.sizes.size() || !type.hasStaticShape() || !window.hasZeroOffsets() ||
      !window.hasUnitStrides())
    return false;
  Sizes needed = Tiling(op).tiledShape(type.shape());
  if (!isStatic(needed) || op.source().type().shape() != Shape(needed))
    return false;
  Value init = shaped::createSlice(rewriter, op.init(), shaped::Window::atOrigin(mix(type.shape(), {})), type);
  return rewriter.replace(slice, rewriter.insert(retiled(op, op.source(), init))) && rewriter.erase(op);
}

bool simplifyUnpack(Unpack op, Rewriter &rewriter) {
  // As in MLIR, an unpack of a pack either cancels or stays as it is.
  if (op.source().producer(pack))
    return cancelRoundTrip(op, rewriter);
  return skipOverwrittenInit(op, rewriter) || unpackIntoSlice(op, rewriter) || spreadUntiledSizes(op, rewriter);
}

bool isSafePack(Pack op) { return shaped::hasStaticShapes(op) && (op.padding() || Tiling(op).isExact()); }

#define SHALE_TILING_SYNTAX                                                                                            \
  "(`outer_dims_perm` `=` $outerOrder^)? `inner_dims_pos` `=` $tiledDims `inner_tiles` `=` $tiles `into` $init "       \
  "attr-dict `:` type($source) `->` type($init)"

} // namespace

bool tileBeforeCasts(Op op, Rewriter &rewriter) {
  Value source = shaped::sourceOfLooseningCast(op.operand(0)), init = shaped::sourceOfLooseningCast(op.operand(1));
  return (source || init) &&
         replaceIfValid(op, rewriter, retiled(op, source ? source : op.operand(0), init ? init : op.operand(1)));
}

const Def<Pack> pack(withInit({
    .name = "linalg.pack",
    .traits = KnownEffects,
    .syntax = "$source (`padding_value` `(` $padding^ `:` type($padding) `)`)? " SHALE_TILING_SYNTAX,
    .resultName = "pack",
    .verify = verifyPack,
    .speculatable = isSafePack,
    .fold = foldSplat,
    .simplify = {tileBeforeCasts, cancelRoundTrip, dropUnusedPadding, spreadUntiledSizes},
}));

const Def<Unpack> unpack(withInit({
    .name = "linalg.unpack",
    .traits = KnownEffects,
    .syntax = "$source " SHALE_TILING_SYNTAX,
    .resultName = "unpack",
    .verify = verifyTiling,
    .speculatable = shaped::hasStaticShapes,
    .fold = foldSplat,
    .simplify = {tileBeforeCasts, simplifyUnpack},
}));

} // namespace shale::linalg
