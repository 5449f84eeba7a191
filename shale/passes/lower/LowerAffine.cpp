// --lower-affine: affine ops become arith, scf, memref and vector ops.
#include "shale/dialect/affine/Ops.h"
#include "shale/dialect/arith/Ops.h"
#include "shale/dialect/memref/Ops.h"
#include "shale/dialect/scf/Ops.h"
#include "shale/dialect/vector/Ops.h"
#include "shale/passes/lower/Conversion.h"
#include "shale/rewrite/Pass.h"

namespace shale {
namespace {

ValueList lowerFor(Rewriter &b, affine::For op) {
  Value lower = affine::expandExtreme(b, op.lowerMap(), op.lowerInputs(), true);
  Value upper = affine::expandExtreme(b, op.upperMap(), op.upperInputs(), false);
  scf::For loop = b.create(scf::for_, {lower, upper, b.indexConstant(op.step()), op.inits()});
  loop.body().takeBlocks(op.body());
  return loop.results().toList();
}

ValueList lowerIf(Rewriter &b, affine::If op) {
  IntegerSet set = op.condition();
  Value zero = b.indexConstant(0), holds;
  for (auto [constraint, isEquality] : llvm::zip(set.constraints(), set.equalities())) {
    Value value =
        affine::expand(b, constraint, op.inputs().takeFront(set.numDims()), op.inputs().dropFront(set.numDims()));
    Value test = b.create(arith::cmpI, {isEquality ? arith::IntPredicate::Eq : arith::IntPredicate::Sge, value, zero});
    holds = holds ? b.create(arith::andI, {holds, test}) : test;
  }
  scf::If branch = b.create(scf::if_, {holds ? holds : arith::boolean(b, true), op.results().types()});
  branch.thenRegion().takeBlocks(op.thenRegion());
  branch.elseRegion().takeBlocks(op.elseRegion());
  return branch.results().toList();
}

ValueList lowerParallel(Rewriter &b, affine::Parallel op) {
  if (op.counters().empty())
    return b.inlineBody(op.entryBlock(), op);
  ValueList lower, upper, steps, inits;
  for (auto [first, last] : llvm::zip(op.lowerBounds(), op.upperBounds())) {
    lower.push_back(affine::expandExtreme(b, first, op.lowerInputs(), true));
    upper.push_back(affine::expandExtreme(b, last, op.upperInputs(), false));
  }
  for (int64_t step : op.steps().toIntegers())
    steps.push_back(b.indexConstant(step));
  Op yield = op.entryBlock().back();
  scf::Reduce reduce = b.before(yield).create(scf::reduce, {yield.operands(), op.numResults()});
  b.erase(yield);
  for (Value result : op.results()) {
    auto kind = arith::AtomicKind(op.reduction(result.index()));
    Type type = result.type();
    op.require(kind != arith::AtomicKind::Assign && (type.isFloat() || type.isSignless()),
               "cannot be lowered: arith has no ", arith::atomicKinds.spell(int64_t(kind)), " reduction of ", type);
    inits.push_back(b.constant(arith::identity(kind, type)));
    Block &block = reduce.region(result.index()).addBlock({type, type}, op.location());
    Builder inner = b.atEnd(block);
    inner.create(scf::reduceReturn, {arith::combine(inner, kind, block.argument(0), block.argument(1))});
  }
  scf::Parallel loop = b.create(scf::parallel, {lower, upper, steps, inits});
  loop.body().takeBlocks(op.body());
  return loop.results().toList();
}

ValueList lowerAccess(Rewriter &b, Op op) {
  // Each memref is followed by its indices, and then come a DMA's counts.
  ValueList all;
  SmallVector<affine::Access, 3> accesses = affine::accessesOf(op);
  size_t used = 0, lastStart = 0;
  for (const affine::Access &access : accesses) {
    lastStart = all.size();
    all.push_back(access.memref);
    all.append(affine::expand(b, access.map, access.inputs));
    used += 1 + access.inputs.size();
  }
  Value memref = all.front();
  Values indices = Values(all).dropFront();
  if (op.is(affine::load))
    return {b.create(memref::load, {memref, indices})};
  if (op.is(affine::vectorLoad))
    return {b.create(vector::load, {memref, indices, op.result().type()})};
  if (op.is(affine::store))
    b.create(memref::store, {op.operand(0), memref, indices});
  else if (op.is(affine::vectorStore))
    b.create(vector::store, {op.operand(0), memref, indices});
  else if (auto hint = op.as(affine::prefetch))
    b.create(memref::prefetch, {memref, indices, hint.isWrite(), hint.locality(), hint.isDataCache()});
  else if (op.is(affine::dmaWait))
    b.create(memref::dmaWait, {memref, indices, op.operands().back()});
  else {
    all.insert(all.begin() + lastStart, op.operand(used));
    llvm::append_range(all, op.operands().dropFront(used + 1));
    b.create(memref::dmaStart, {all});
  }
  return {};
}

bool isAffine(Op op) { return op.opName().starts_with("affine."); }

ValueList lower(Rewriter &b, Op op) {
  if (op.is(affine::for_))
    return lowerFor(b, affine::For(op));
  if (op.is(affine::if_))
    return lowerIf(b, affine::If(op));
  if (op.is(affine::parallel))
    return lowerParallel(b, affine::Parallel(op));
  if (op.is(affine::yield))
    return b.create(scf::yield, {op.operands()}).results().toList();
  return affine::accessesOf(op).empty() ? affine::expand(b, op) : lowerAccess(b, op);
}

void lowerAffine(Op root, const PassOptions &) {
  convertInOrder(root, {"arith", "memref", "scf", "vector"}, isAffine, lower);
}

const PassDef
    pass({.name = "lower-affine", .summary = "Lower affine ops to arith, scf, memref and vector", .run = lowerAffine});

} // namespace
} // namespace shale
