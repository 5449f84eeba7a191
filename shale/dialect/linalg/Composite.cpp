// Softmax and the Winograd transforms, which have an input and an init but are not one loop nest.
#include "shale/dialect/linalg/Family.h"
#include "shale/dialect/tensor/Patterns.h"

namespace shale::linalg {

const EnumCases winogradTiles{{"F_2_3", "F_4_3", "F_2_5"}};

WinogradSizes sizesOf(WinogradTile tile) {
  return {tile == WinogradTile::F4x3 ? 4 : 2, tile == WinogradTile::F2x5 ? 5 : 3};
}

void requireSameElements(Op op) {
  Type from = op.operand(0).type().element(), to = op.operand(1).type().element();
  op.require(from == to, "reads elements of type ", from, ", but writes ", to);
}

void requireShape(Op op, Value operand, Shape wanted) {
  op.require(mayEqual(operand.type().shape(), wanted), "needs the sizes [", wanted, "] for ", operand, ", which is ",
             operand.type());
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

namespace {

void verifySoftmax(Softmax op) {
  verifyDestinations(op, op.init());
  requireSameElements(op);
  requireShape(op, op.init(), op.input().type().shape());
  verifyDistinctDims(op, op.dimension(), op.input().type());
}

bool absorbSoftmaxCasts(Softmax op) {
  return shapesMayEqual(beforeMemRefCast(op.input()).type(), beforeMemRefCast(op.init()).type()) &&
         shaped::absorbMemRefCasts(op);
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
    if (size.isStatic() && op.init().type().size(axis) == 1) {
      wanted[2 + axis] = size;
      continue;
    }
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

OpSpec winogradSpec(StringRef name, Hook<void(Op)> verify) {
  return withInit({.name = name,
                   .syntax = "attr-dict `fmr` `(` $tile `)` `ins` `(` $input `:` type($input) `)` "
                             "`outs` `(` $init `:` type($init) `)` `->` type($result)",
                   .verify = verify});
}

} // namespace

const Def<Softmax> softmax(withInit({
    .name = "linalg.softmax",
    .syntax = "attr-dict `dimension` `(` $dimension `)` `ins` `(` $input `:` type($input) `)` "
              "`outs` `(` $init `:` type($init) `)` (`->` type($outputs)^)?",
    .verify = verifySoftmax,
    .size = [](Softmax op, unsigned, unsigned dim, SizeTerms &terms) { return terms.dimension(op.input(), dim); },
    .foldInPlace = absorbSoftmaxCasts,
}));

const Def<Winograd> winogradFilter(winogradSpec("linalg.winograd_filter_transform", verifyWinogradFilter));
const Def<Winograd> winogradInput(winogradSpec("linalg.winograd_input_transform", verifyWinogradInput));
const Def<Winograd> winogradOutput(winogradSpec("linalg.winograd_output_transform", verifyWinogradOutput));

} // namespace shale::linalg
