// --linalg-generalize-named-ops and --convert-linalg-to-*loops: structured ops spelled out as generics or as loops.
#include "shale/dialect/affine/Ops.h"
#include "shale/dialect/memref/Ops.h"
#include "shale/dialect/scf/Ops.h"
#include "shale/dialect/tensor/Ops.h"
#include "shale/passes/Linalg.h"
#include "shale/passes/linalg/Common.h"
#include "shale/rewrite/Pass.h"

namespace shale::linalg {

bool generalize(Op op, Rewriter &rewriter) {
  Structured named = Structured::of(op);
  if (!named || op.is(generic))
    return false;
  Structured general = buildGeneric(rewriter, named.inputs(), named.inits(), named.maps(), named.iterators());
  general.region().insert(named.body());
  return rewriter.replace(op, general);
}

namespace {

ValueList subscripts(Builder &builder, AffineMap map, Values counters) {
  ValueList indices;
  for (AffineExpr expr : map.results()) {
    if (expr.isDim()) {
      indices.push_back(counters[expr.position()]);
      continue;
    }
    affine::Applied applied{map.withResults(expr), counters.toList()};
    applied.canonicalize();
    indices.push_back(builder.create(affine::apply, {applied.map, applied.inputs}));
  }
  return indices;
}

void emitIteration(Builder &builder, Structured op, Values counters, bool isAffine) {
  auto identity = [&](Value memref) { return AffineMap::identity(op.context(), memref.type().rank()); };
  ValueList elements;
  for (Use &operand : op.operandUses()) {
    Value value = operand.get();
    if (value.type().isMemRef() && op.readsElement(operand)) {
      ValueList indices = subscripts(builder, op.map(operand), counters);
      value = isAffine ? builder.create(affine::load, {value, identity(value), indices}).result()
                       : builder.create(memref::load, {value, indices}).result();
    }
    elements.push_back(value);
  }
  SmallVector<ValueList, 2> places;
  for (Use &init : op.initUses())
    places.push_back(subscripts(builder, op.map(init), counters));
  for (auto [element, init, indices] : llvm::zip(op.cloneIteration(builder, elements, counters), op.inits(), places)) {
    if (isAffine)
      builder.create(affine::store, {element, init, identity(init), indices});
    else
      builder.create(memref::store, {element, init, indices});
  }
}

struct LoopNest {
  Structured op;
  /// Each run of parallel loops becomes one scf.parallel.
  Iterators iterators;
  ValueList lower, upper, steps, counters;

  void emit(Builder &builder) {
    size_t first = counters.size();
    if (first == iterators.size())
      return emitIteration(builder, op, counters, false);
    auto inner = [&](Builder &inside, Values more) {
      llvm::append_range(counters, more);
      emit(inside);
    };
    size_t count = llvm::find(ArrayRef(iterators).drop_front(first), Iterator::Reduction) - &iterators[first];
    auto run = [&](Values all) { return all.slice(first, count); };
    if (count == 0)
      scf::buildFor(builder, lower[first], upper[first], steps[first], inner);
    else
      scf::buildParallel(builder, run(lower), run(upper), run(steps), inner);
  }
};

void convertAll(Op root, LoopKind kind) {
  static const auto patternsFor = [](LoopKind loops) {
    PatternSet set;
    set.addWhere(Structured::describes,
                 [loops](Op op, Rewriter &rewriter) { return convertToLoops(op, rewriter, loops); });
    addOwnPatterns(set, {&memref::dim, &tensor::dim, &affine::apply});
    return set;
  };
  static const PatternSet patterns[] = {patternsFor(LoopKind::Sequential), patternsFor(LoopKind::Affine),
                                        patternsFor(LoopKind::Parallel)};
  applyGreedily(root, patterns[unsigned(kind)]);
}

const PassDef generalizePass({.name = "linalg-generalize-named-ops",
                              .summary = "Turn named linalg ops into linalg.generic",
                              .run = [](Op root, const PassOptions &) {
                                static const PatternSet patterns =
                                    PatternSet().addWhere(Structured::describes, generalize);
                                applyGreedily(root, patterns);
                              }});

const PassDef loopsPass({.name = "convert-linalg-to-loops",
                         .summary = "Turn linalg ops on buffers into scf.for",
                         .run = [](Op root, const PassOptions &) { convertAll(root, LoopKind::Sequential); }});

const PassDef affineLoopsPass({.name = "convert-linalg-to-affine-loops",
                               .summary = "Turn linalg ops on buffers into affine.for",
                               .run = [](Op root, const PassOptions &) { convertAll(root, LoopKind::Affine); }});

const PassDef parallelLoopsPass({.name = "convert-linalg-to-parallel-loops",
                                 .summary = "Turn linalg ops on buffers into scf.parallel, with scf.for for reductions",
                                 .run = [](Op root, const PassOptions &) { convertAll(root, LoopKind::Parallel); }});

} // namespace

bool convertToLoops(Op anyOp, Rewriter &rewriter, LoopKind kind) {
  Structured op = Structured::of(anyOp);
  if (!op || !op.isOnBuffers())
    return false;
  // Every size is asked for, in this order, so that the ones that stay are numbered as in MLIR.
  SmallVector<MixedList> shapes;
  for (Value operand : op.operands())
    shapes.push_back(operand.type().isMemRef() ? shaped::sizesOf(rewriter, operand) : MixedList());
  MixedList sizes;
  for (OperandDim source : op.loopSources())
    sizes.push_back(shapes[source.operand][source.dimension]);
  // A size that an affine loop cannot take falls back to scf.for.
  if (kind == LoopKind::Affine && llvm::all_of(dynamicsOf(sizes), [&](Value size) {
        return affine::isValidDim(size, affine::scopeOf(op.parentRegion()));
      })) {
    affine::buildLoopNest(rewriter, MixedList(sizes.size(), 0), sizes, SmallVector<int64_t>(sizes.size(), 1),
                          [&](Builder &inside, Values counters) { emitIteration(inside, op, counters, true); });
    return rewriter.erase(op);
  }
  LoopNest nest{op, kind == LoopKind::Parallel ? op.iterators() : Iterators(sizes.size(), Iterator::Reduction)};
  for (Mixed size : sizes) {
    nest.lower.push_back(nest.lower.empty() ? rewriter.indexConstant(0) : nest.lower.front());
    nest.upper.push_back(rewriter.materialize(size));
    nest.steps.push_back(nest.steps.empty() ? rewriter.indexConstant(1) : nest.steps.front());
  }
  nest.emit(rewriter);
  return rewriter.erase(op);
}

} // namespace shale::linalg
