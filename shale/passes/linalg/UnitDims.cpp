// --linalg-fold-unit-extent-dims: generics and pads lose the loops and dimensions of size 1.
#include "shale/dialect/memref/Ops.h"
#include "shale/dialect/tensor/Patterns.h"
#include "shale/passes/ResolveDims.h"
#include "shale/passes/linalg/Common.h"
#include "shale/rewrite/Pass.h"

namespace shale::linalg {
namespace {

/// Takes the `dropped` dimensions out of a value and puts them back, with reshapes or with slices.
struct RankReduction {
  SmallBitVector dropped;
  bool usesSlices;

  /// Each dropped dimension joins the kept one before it, or else the first.
  shaped::Groups groups() const {
    shaped::Groups result(dropped.size() - dropped.count());
    int kept = 0;
    for (unsigned dimension = 0; !result.empty() && dimension < dropped.size(); ++dimension) {
      kept += !dropped[dimension];
      result[std::max(kept - 1, 0)].push_back(dimension);
    }
    return result;
  }

  Value reduce(Builder &builder, Value value) const {
    if (dropped.none())
      return value;
    if (!usesSlices || llvm::is_contained(value.type().shape(), 0))
      return shaped::createCollapse(builder, value, groups());
    shaped::Window whole = shaped::Window::atOrigin(shaped::sizesOf(builder, value));
    return shaped::createSlice(builder, value, whole, whole.typeIn(value.type(), dropped));
  }

  /// `dest` gives a tensor of the full type, and is asked only for slices.
  Value restore(Builder &builder, Value value, Type type, function_ref<Value()> dest) const {
    if (dropped.none())
      return value;
    if (!usesSlices || llvm::is_contained(type.shape(), 0))
      return shaped::createExpand(builder, value, groups(), type);
    Value full = dest();
    return tensor::createInsertSlice(builder, value, full, shaped::Window::atOrigin(shaped::sizesOf(builder, full)));
  }
};

bool isCollapsible(Type type) {
  return type.is<MemRefType>() ? type.cast<MemRefType>().hasIdentityLayout()
                               : type.is<TensorType>() && !type.cast<TensorType>().encoding();
}

/// A window need not reach the end of its operand, but a plain loop must. Losing loops may turn one into the other.
bool keepsSizesAgreeing(Structured op, const Use &operand, const SmallBitVector &unitLoops) {
  Sizes loops = shaped::without(op.staticLoopSizes(), unitLoops);
  AffineMap before = op.map(operand), after = before.dropDims(unitLoops);
  for (auto [was, is, size] : llvm::zip(before.results(), after.results(), operand.get().type().shape()))
    if (is.isDim() && !was.isDim() && (size.isDynamic() || size != loops[is.position()]))
      return false;
  return true;
}

void dropUnitLoops(Structured op, Rewriter &rewriter, bool usesSlices) {
  SmallBitVector unitLoops(op.numLoops());
  for (auto [loop, source] : llvm::enumerate(op.loopSources()))
    unitLoops[loop] = op.operand(source.operand).type().size(source.dimension) == 1;
  OperandList operands;
  SmallVector<RankReduction> reductions;
  for (Use &operand : op.operandUses()) {
    AffineMap map = op.map(operand).dropDims(unitLoops);
    Type type = operand.get().type();
    SmallBitVector dropped(map.numResults());
    for (unsigned dimension : llvm::seq(map.numResults()))
      dropped[dimension] = type.size(dimension) == 1 && map.result(dimension).isConstant(0);
    if ((dropped.any() && !isCollapsible(type)) || !keepsSizesAgreeing(op, operand, unitLoops))
      return;
    operands.add(operand.get(), map.dropResults(dropped), op.argument(operand));
    reductions.push_back({dropped, usesSlices});
  }
  operands.numInputs = op.numInputs();
  if (op.maps() == ArrayRef(operands.maps))
    return;
  for (auto [operand, reduction] : llvm::zip(operands.values, reductions))
    operand = reduction.reduce(rewriter, operand);
  for (LoopIndex counter : op.indexOps()) {
    Rewriter inside(counter);
    int64_t earlier = llvm::count_if(unitLoops.set_bits(), [&](int64_t loop) { return loop < counter.loop(); });
    if (unitLoops[counter.loop()])
      inside.replace(counter, inside.indexConstant(0));
    else
      inside.replace(counter, index, {counter.loop() - earlier});
  }
  ValueList results =
      operands.build(rewriter, shaped::without(op.iterators(), unitLoops), op.body()).results().toList();
  for (auto [result, init] : llvm::zip(results, op.initUses()))
    result = reductions[init.index()].restore(rewriter, result, init.get().type(), [&] { return init.get(); });
  rewriter.replace(op, results);
}

void dropUnitDims(tensor::Pad pad, Rewriter &rewriter, bool usesSlices) {
  Type type = pad.result().type();
  RankReduction reduction{~pad.paddedDims(), usesSlices};
  for (unsigned dimension : llvm::seq(type.rank()))
    if (pad.source().type().size(dimension) != 1 || type.size(dimension) != 1)
      reduction.dropped.reset(dimension);
  if (!pad.uniformValue() || !isCollapsible(pad.source().type()) || reduction.dropped.none())
    return;
  Value padded = padLike(rewriter, pad, reduction.reduce(rewriter, pad.source()),
                         shaped::without(pad.low(), reduction.dropped), shaped::without(pad.high(), reduction.dropped),
                         type.withShape(shaped::without(type.shape(), reduction.dropped)));
  rewriter.replace(pad, reduction.restore(rewriter, padded, type, [&] {
    ValueList sizes = shaped::dynamicSizesOf(rewriter, padded);
    return rewriter.create(tensor::empty, {sizes, type}).result();
  }));
}

/// What a parallel op reads from an init, it reads from a new input instead.
bool readInitsAsInputs(Structured op, Rewriter &rewriter) {
  auto isMoved = [&](Use &init) { return op.readsElement(init) && op.covers(init) && op.map(init).usedDims().all(); };
  if (op.numResults() == 0 || !op.isAllParallel() || llvm::none_of(op.initUses(), isMoved))
    return false;
  OperandList operands;
  for (Use &input : op.inputUses())
    operands.add(input);
  for (Use &init : op.initUses())
    if (isMoved(init))
      operands.add(init);
  operands.endInputs();
  for (Use &init : op.initUses()) {
    Builder builder = rewriter;
    builder.moveAfterDefinition(init.get());
    if (isMoved(init))
      operands.add(emptyLike(builder, init.get()), op.map(init));
    else
      operands.add(init);
  }
  Block &old = op.body(), &body = Block::create(op.context());
  for (Op inner : old.ops())
    rewriter.move(inner, body, {});
  Structured moved = operands.build(rewriter, op.iterators(), body);
  moved.setExtraAttrs(op.extraAttrs());
  return rewriter.replace(op, moved);
}

SmallBitVector unitDims(Shape shape) {
  SmallBitVector units(shape.size());
  for (auto [dimension, size] : llvm::enumerate(shape))
    units[dimension] = size == 1;
  return units;
}

bool extractWithoutUnitDims(tensor::ExtractSlice op, Rewriter &rewriter) {
  Type type = op.result().type();
  SmallBitVector units = unitDims(type.shape());
  if (units.none())
    return false;
  shaped::Window window = op.window();
  Value slice =
      shaped::createSlice(rewriter, op.source(), window, type.withShape(shaped::without(type.shape(), units)));
  return rewriter.replace(op, shaped::createExpand(rewriter, slice, shaped::groupsDropping(units), type));
}

bool insertWithoutUnitDims(tensor::InsertSlice op, Rewriter &rewriter) {
  SmallBitVector units = unitDims(op.source().type().shape());
  if (units.none())
    return false;
  Builder builder = tensor::beforeInsertion(rewriter, op);
  Value source = shaped::createCollapse(builder, op.source(), shaped::groupsDropping(units));
  return rewriter.replace(op, tensor::createInsertLike(rewriter, op, source, op.dest(), op.window()));
}

/// A slice, reshape or concatenation of tensor.empty is one.
bool rearrangeEmpty(Op op, Rewriter &rewriter) {
  Values sources = op.operands().takeFront(op.is(tensor::concat) ? op.numOperands() : 1);
  if (!llvm::all_of(sources, [](Value source) { return bool(source.producer(tensor::empty)); }))
    return false;
  std::optional<MixedList> sizes = shaped::resolveSizes(rewriter, op.result());
  if (!sizes)
    return false;
  TensorType type = op.result().type().cast<TensorType>();
  return rewriter.replace(
      op, shaped::castTo(rewriter, tensor::createEmpty(rewriter, *sizes, type.element(), type.encoding()), type));
}

PatternSet cleanUpPatterns(bool usesSlices) {
  PatternSet set;
  set.addErased(generic, Pattern(readInitsAsInputs));
  if (!usesSlices) {
    set.add(tensor::extractSlice, extractWithoutUnitDims);
    set.add(tensor::insertSlice, insertWithoutUnitDims).add(tensor::parallelInsertSlice, insertWithoutUnitDims);
  }
  addFillPatterns(set);
  addOwnPatterns(set.add(tensor::cast, tensor::castIntoEmpty), {&tensor::empty});
  if (!usesSlices)
    addOwnPatterns(set, {&tensor::collapseShape, &tensor::expandShape});
  for (const OpDef *def : std::initializer_list<const OpDef *>{&tensor::extractSlice, &tensor::expandShape,
                                                               &tensor::collapseShape, &tensor::concat})
    set.addErased(*def, rearrangeEmpty);
  return set.add(tensor::dim, resolveDim).add(memref::dim, resolveDim);
}

void foldUnitDims(Op root, const PassOptions &options) {
  static const PatternSet patterns[] = {cleanUpPatterns(false), cleanUpPatterns(true)};
  bool usesSlices = options.flag("use-rank-reducing-slices");
  unsigned generics = 0;
  root.walk([&](Op op) {
    Rewriter rewriter(op);
    generics += op.is(generic);
    if (op.is(generic) && Structured(op).numLoops() != 0)
      dropUnitLoops(Structured(op), rewriter, usesSlices);
    else if (op.is(tensor::pad))
      dropUnitDims(tensor::Pad(op), rewriter, usesSlices);
  });
  // The patterns trace each size back by itself, as MLIR's do, which is quadratic on a chain of ops.
  constexpr unsigned longChain = 1024;
  if (generics > longChain) {
    applyGreedily(root, PatternSet().addErased(generic, Pattern(readInitsAsInputs)));
    resolveDimsTogether(root);
  }
  applyGreedily(root, patterns[usesSlices]);
}

const PassDef pass({
    .name = "linalg-fold-unit-extent-dims",
    .summary = "Remove loops and dimensions of size 1 from linalg.generic and tensor.pad",
    .options = {{"use-rank-reducing-slices", "Drop dimensions with slices in place of reshapes", "false"}},
    .run = foldUnitDims,
});

} // namespace
} // namespace shale::linalg
