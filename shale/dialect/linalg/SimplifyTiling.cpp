// The canonicalization patterns of pack and unpack.
#include "shale/dialect/linalg/Family.h"
#include "shale/dialect/linalg/Patterns.h"
#include "shale/dialect/tensor/Ops.h"

namespace shale::linalg {
namespace {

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
  try {
    op.def().verify(made);
    return made;
  } catch (const Error &) {
    made.erase();
    return {};
  }
}

bool replaceIfValid(Op op, Rewriter &rewriter, Op made) {
  return made && rewriter.replace(op, shaped::castTo(rewriter, rewriter.insert(made), op.result().type()));
}

/// A pack of an unpack, or the reverse, that tile alike.
bool cancelRoundTrip(Op op, Rewriter &rewriter) {
  Op inner = op.operand(0).producer();
  if (!(op.is(pack) ? inner.is(unpack) : inner.is(pack)) || Pack(op.is(pack) ? op : inner).padding() ||
      inner.operand(0).type() != op.result().type())
    return false;
  Tiling a(op), b(inner);
  return a.tiledDims == b.tiledDims && a.outerOrder == b.outerOrder &&
         llvm::equal(a.tiles, b.tiles, [](Mixed x, Mixed y) { return x.provablyEquals(y); }) &&
         rewriter.replace(op, inner.operand(0));
}

bool dropUnusedPadding(Pack op, Rewriter &rewriter) {
  if (!op.padding() || !op.source().type().hasStaticShape() || !isStatic(op.statics(Pack::tilesField)) ||
      !Tiling(op).isExact())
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
  if (!isNews)
    return false;
  ValueList operands = op.operands().toList();
  for (unsigned index : {0, 1}) {
    Shape shape = op.is(pack) == (index == 0) ? plain : tiled;
    operands[index] = shaped::castTo(rewriter, operands[index], operands[index].type().withShape(shape));
  }
  return rewriter.replace(
      op, shaped::castTo(rewriter, rewriter.rebuild(op, operands, operands[1].type()), op.result().type()));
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
  if (!slice)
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

} // namespace

bool tileBeforeCasts(Op op, Rewriter &rewriter) {
  Value source = shaped::sourceOfLooseningCast(op.operand(0)), init = shaped::sourceOfLooseningCast(op.operand(1));
  return (source || init) &&
         replaceIfValid(op, rewriter, retiled(op, source ? source : op.operand(0), init ? init : op.operand(1)));
}

std::vector<Pattern> packPatterns() {
  return {tileBeforeCasts, cancelRoundTrip, dropUnusedPadding, spreadUntiledSizes};
}

std::vector<Pattern> unpackPatterns() {
  return {tileBeforeCasts, [](Unpack op, Rewriter &rewriter) {
            // As in MLIR, an unpack of a pack either cancels or stays as it is.
            if (op.source().producer(pack))
              return cancelRoundTrip(op, rewriter);
            return skipOverwrittenInit(op, rewriter) || unpackIntoSlice(op, rewriter) ||
                   spreadUntiledSizes(op, rewriter);
          }};
}

} // namespace shale::linalg
