// --linalg-decompose: softmax, pack, unpack and the Winograd transforms in terms of structured ops.
#include "shale/dialect/affine/Ops.h"
#include "shale/dialect/math/Ops.h"
#include "shale/dialect/memref/Ops.h"
#include "shale/dialect/tensor/Ops.h"
#include "shale/passes/Linalg.h"
#include "shale/rewrite/Pass.h"

namespace shale::linalg {
namespace {

/// The init of an op with one, as the op leaves it.
Value updated(Op op) { return op.numResults() == 0 ? op.operands().back() : op.result(); }

bool decomposeSoftmax(Softmax op, Rewriter &rewriter) {
  Value input = op.input();
  Type element = input.type().element();
  if (!element.isFloat() || input.type().kind() != op.init().type().kind())
    return false;
  unsigned rank = input.type().rank();
  AffineMap whole = AffineMap::identity(op.context(), rank), row = whole.dropResult(op.dimension());
  Iterators parallel(rank, Iterator::Parallel), alongRow = parallel;
  alongRow[op.dimension()] = Iterator::Reduction;
  MixedList sizes;
  for (int64_t dimension : row.dimPositions())
    sizes.push_back(shaped::sizeOf(rewriter, input, dimension));

  auto reduceRows = [&](Value source, const OpDef &combiner, double start) {
    Value storage =
        op.numResults() ? tensor::createEmpty(rewriter, sizes, element) : memref::createAlloc(rewriter, sizes, element);
    Value init = updated(rewriter.create(fill, {arith::real(rewriter, element, start), storage}));
    return updated(buildGeneric(rewriter, source, init, {whole, row}, alongRow, [&](Builder &inside, Values elements) {
      return ValueList{arith::apply(inside, combiner, elements)};
    }));
  };
  auto withRows = [&](Value source, Value rows, BodyFunction body) {
    Value result = updated(buildGeneric(rewriter, {source, rows}, op.init(), {whole, row, whole}, parallel, body));
    if (rows.type().isMemRef())
      rewriter.create(memref::dealloc, {rows});
    return result;
  };
  Value greatest = reduceRows(input, arith::maximumF, -std::numeric_limits<double>::infinity());
  Value powers = withRows(input, greatest, [](Builder &inside, Values elements) {
    return ValueList{inside.create(math::exp, {inside.create(arith::subF, {elements[0], elements[1]})})};
  });
  Value result = withRows(powers, reduceRows(powers, arith::addF, 0), [](Builder &inside, Values elements) {
    return ValueList{inside.create(arith::divF, {elements[0], elements[1]})};
  });
  return op.numResults() ? rewriter.replace(op, result) : rewriter.erase(op);
}

/// The plain tensor of a pack or unpack, padded to whole tiles, with each tiled dimension split in two.
struct SplitForm {
  SplitForm(Builder &builder, const Tiling &tiling) {
    unsigned rank = tiling.plain.type().rank();
    for (unsigned dimension : llvm::seq(rank)) {
      shaped::Group &group = groups.emplace_back();
      auto add = [&](int64_t tiledDim) {
        group.push_back(tiledDims.size());
        tiledDims.push_back(tiledDim);
        sizes.push_back(shaped::sizeOf(builder, tiling.tiled, tiledDim));
      };
      add(llvm::find(tiling.outerOrder, dimension) - tiling.outerOrder.begin());
      if (const int64_t *tile = llvm::find(tiling.tiledDims, dimension); tile != tiling.tiledDims.end())
        add(rank + (tile - tiling.tiledDims.begin()));
    }
  }

  /// The tiled tensor's dimension for each of its own.
  SmallVector<int64_t> tiledDims;
  MixedList sizes;
  shaped::Groups groups;
};

Value padToTiles(Builder &builder, Pack op, const SplitForm &split) {
  AffineExprs symbol = affineSymbols(op.context(), 3);
  MixedList high;
  for (auto [dimension, group] : llvm::enumerate(split.groups))
    high.push_back(group.size() == 1 ? 0
                                     : affine::foldedApply(builder, symbol[0] * symbol[1] - symbol[2],
                                                           {split.sizes[group[0]], split.sizes[group[1]],
                                                            shaped::sizeOf(builder, op.source(), dimension)}));
  return tensor::createPad(builder, op.source(), MixedList(high.size(), 0), high, op.padding());
}

bool decomposePack(Pack op, Rewriter &rewriter) {
  Tiling tiling(op);
  SplitForm split(rewriter, tiling);
  Value source = op.padding() && !tiling.isExact() ? padToTiles(rewriter, op, split) : op.source();
  source = shaped::castTo(rewriter, source,
                          source.type().withShape(shaped::collapsedShape(staticsOf(split.sizes), split.groups)));
  if (!tiling.tiles.empty())
    source = shaped::createExpand(rewriter, source, split.groups, split.sizes);
  AffineMap order = AffineMap::permutation(op.context(), split.tiledDims).inversePermutation();
  return rewriter.replace(op, transpose, {source, op.init(), order.dimPositions()});
}

bool decomposeUnpack(Unpack op, Rewriter &rewriter) {
  Type type = op.init().type();
  if (llvm::is_contained(type.shape(), 0))
    return rewriter.replace(op, op.init());
  Tiling tiling(op);
  SplitForm split(rewriter, tiling);
  Value result = rewriter.create(
      transpose, {op.source(), tensor::createEmpty(rewriter, split.sizes, type.element()), split.tiledDims});
  if (!tiling.tiles.empty())
    result = shaped::createCollapse(rewriter, result, split.groups);
  if (!tiling.isExact())
    result = shaped::createSlice(rewriter, result, shaped::Window::atOrigin(shaped::sizesOf(rewriter, op.init())));
  // A copy, unlike a cast, can give the result the init's encoding.
  if (result.type().cast<TensorType>().encoding() != type.cast<TensorType>().encoding())
    return rewriter.replace(op, copy, {result, op.init()});
  return rewriter.replace(op, shaped::castTo(rewriter, result, type));
}

/// `numerators`, row by row, over `denominator`.
struct Matrix {
  int64_t columns;
  double denominator;
  std::vector<int8_t> numerators;

  int64_t rows() const { return numerators.size() / columns; }
  double at(int64_t row, int64_t column) const { return numerators[row * columns + column] / denominator; }
};

/// What the op multiplies each axis of a tile by: G, the transpose of B, or the transpose of A.
const Matrix &winogradMatrix(Winograd op) {
  // clang-format off
  static const Matrix matrices[][3] = {
      {{3, 2, {-2, 0, 0,  1, -1, 1,  1, 1, 1,  0, 0, 2}},
       {4, 1, {-1, 0, 1, 0,  0, -1, 1, 0,  0, 1, 1, 0,  0, -1, 0, 1}},
       {4, 1, {1, 1, 1, 0,  0, -1, 1, 1}}},
      {{3, 12, {12, 0, 0,  -4, 4, -4,  -4, -4, -4,  1, -2, 4,  1, 2, 4,  0, 0, 12}},
       {6, 16, {4, 0, -5, 0, 1, 0,  0, 4, -4, -1, 1, 0,  0, -4, -4, 1, 1, 0,
                0, 4, -2, -4, 2, 0,  0, -4, -2, 4, 2, 0,  0, 4, 0, -5, 0, 1}},
       {6, 1, {4, 8, 8, 4, 4, 0,  0, -8, 8, -8, 8, 0,  0, 8, 8, 16, 16, 0,  0, -8, 8, -32, 32, 16}}},
      {{5, 60, {60, 0, 0, 0, 0,  10, -10, 10, -10, 10,  -10, -10, -10, -10, -10,
                -16, 8, -4, 2, -1,  1, 2, 4, 8, 16,  0, 0, 0, 0, 60}},
       {6, 16, {2, 3, -4, -3, 2, 0,  0, 2, 1, -5, 2, 0,  0, -2, -5, -1, 2, 0,
                0, 4, -2, -4, 2, 0,  0, -2, -4, 2, 4, 0,  0, 2, 3, -4, -3, 2}},
       {6, 1, {8, 16, 16, 32, 16, 0,  0, -16, 16, -16, 32, 8}}}};
  // clang-format on
  return matrices[unsigned(op.tile())][op.is(winogradFilter) ? 0 : op.is(winogradInput) ? 1 : 2];
}

/// Each transform is one contraction with the Kronecker product of its matrices for the two axes.
bool decomposeWinograd(Winograd op, Rewriter &rewriter) {
  Type element = op.input().type().element();
  if (!element.isFloat())
    return false;
  bool isOutput = op.is(winogradOutput);
  static const Matrix untouched{1, 1, {1}};
  Shape transformed = (isOutput ? op.input() : op.init()).type().shape();
  auto touches = [&](unsigned axis) {
    return (op.is(winogradFilter) ? op.input().type().size(1 + axis) : transformed[axis]) != 1;
  };
  const Matrix &down = touches(0) ? winogradMatrix(op) : untouched,
               &across = touches(1) ? winogradMatrix(op) : untouched;
  SmallVector<Attr> weights;
  for (int64_t cell : llvm::seq(down.rows() * across.rows()))
    for (int64_t tap : llvm::seq(down.columns * across.columns))
      weights.push_back(FloatAttr::get(element, down.at(cell / across.rows(), tap / across.columns) *
                                                    across.at(cell % across.rows(), tap % across.columns)));
  Type weightsType = TensorType::get({down.rows(), across.rows(), down.columns, across.columns}, element);
  Value kernel = rewriter.constant(DenseAttr::get(weightsType, weights));

  // The loops are a cell of the result's tile, a tap of the input's, two plain dimensions, and the tile's position.
  unsigned numLoops = op.is(winogradFilter) ? 6 : 8;
  AffineExprs loops = affineDims(op.context(), 8);
  AffineExpr i = loops[0], j = loops[1], h = loops[2], w = loops[3], p = loops[4], q = loops[5], y = loops[6],
             x = loops[7];
  int64_t step = sizesOf(op.tile()).outputs;
  AffineExprs from{h, w, y, x, p, q}, to{p, y, i, x, j, q};
  if (op.is(winogradFilter))
    from = {q, h, w, p}, to = {i, j, p, q};
  else if (op.is(winogradInput))
    from = {p, y * (touches(0) ? step : 1) + h, x * (touches(1) ? step : 1) + w, q}, to = {i, j, y, x, p, q};
  Maps maps;
  for (const AffineExprs &results : {from, AffineExprs{i, j, h, w}, to})
    maps.push_back(AffineMap::get(op.context(), numLoops, 0, results));

  Type type = op.init().type();
  shaped::Groups groups{{0}, {1, 2}, {3, 4}, {5}};
  auto tiles = [&](unsigned axis, int64_t length) {
    return type.size(axis).isStatic() ? type.size(axis).value() / length : Size::dynamic();
  };
  Value init = isOutput ? shaped::createExpand(rewriter, op.init(), groups,
                                               type.withShape({type.size(0), tiles(1, down.rows()), down.rows(),
                                                               tiles(2, across.rows()), across.rows(), type.size(3)}))
                        : rewriter.create(fill, {arith::zero(rewriter, element), op.init()}).result();
  Iterators iterators(numLoops, Iterator::Parallel);
  iterators[2] = iterators[3] = Iterator::Reduction;
  Value result =
      buildGeneric(rewriter, {op.input(), kernel}, init, maps, iterators, [](Builder &inside, Values elements) {
        return ValueList{
            inside.create(arith::addF, {elements[2], inside.create(arith::mulF, {elements[0], elements[1]})})};
      });
  return rewriter.replace(op, isOutput ? shaped::createCollapse(rewriter, result, groups, type) : result);
}

const PassDef pass({.name = "linalg-decompose",
                    .summary = "Turn softmax, pack, unpack and the Winograd transforms into structured ops",
                    .run = [](Op root, const PassOptions &) {
                      root.walk([](Op op) {
                        Rewriter rewriter(op);
                        decompose(op, rewriter);
                      });
                    }});

} // namespace

bool decompose(Op op, Rewriter &rewriter) {
  if (op.is(softmax))
    return decomposeSoftmax(Softmax(op), rewriter);
  if (op.is(pack))
    return decomposePack(Pack(op), rewriter);
  if (op.is(unpack))
    return decomposeUnpack(Unpack(op), rewriter);
  return op.as<Winograd>() && decomposeWinograd(Winograd(op), rewriter);
}

} // namespace shale::linalg
