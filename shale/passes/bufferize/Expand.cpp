// Rewrites the tensor ops that have no form on buffers into ones that have.
#include "shale/passes/bufferize/Expand.h"

#include "shale/dialect/arith/Ops.h"
#include "shale/dialect/builtin/Ops.h"
#include "shale/dialect/linalg/Ops.h"
#include "shale/dialect/scf/Simplify.h"
#include "shale/dialect/tensor/Ops.h"
#include "shale/dialect/ub/Ops.h"
#include "shale/passes/Linalg.h"
#include "shale/passes/Loops.h"
#include "shale/rewrite/Greedy.h"

namespace shale::bufferize {
namespace {

/// A choice between whole tensors is not: it is a choice between buffers.
bool isElementwise(Op op) { return op.has(Elementwise) && !(op.is(arith::select) && !op.operand(0).type().isShaped()); }

Value generate(Builder &builder, Type type, ArrayRef<Mixed> sizes, function_ref<Value(Builder &, Values)> element) {
  ValueList dynamicSizes;
  for (auto [size, stated] : llvm::zip(sizes, type.shape()))
    if (stated.isDynamic())
      dynamicSizes.push_back(builder.materialize(size));
  auto op = builder.create(tensor::generate, {dynamicSizes, type});
  Block &block = op.body().addBlock(Types(type.rank(), builder.context().index), builder.location);
  Builder body = builder.atEnd(block);
  body.create(tensor::yield, {element(body, block.arguments())});
  return op;
}

bool expandBitcast(tensor::Bitcast op, Rewriter &rewriter) {
  Type type = op.result().type();
  auto element = [&](Builder &b, Values at) {
    // arith takes only signless integers.
    auto signless = [](Type of) { return of.isInteger() ? Type(IntegerType::get(of.context(), of.width())) : of; };
    auto rename = [&](Value value, Type to) { return b.createOrFold(builtin::unrealizedCast, {value, {to}}); };
    Value bits = rename(b.create(tensor::extract, {op.source(), at}), signless(op.source().type().element()));
    return rename(b.createOrFold(arith::bitcast, {bits, signless(type.element())}), type.element());
  };
  return rewriter.replace(op, generate(rewriter, type, shaped::sizesOf(rewriter, op.source()), element));
}

/// Where in the whole tensor an element of the gathered or scattered one is. That has the leading dimensions of
/// `indices`, then those of the whole, with the ones in `dims` either of size 1 or left out.
ValueList positionInWhole(Builder &b, Values at, Value indices, ArrayRef<int64_t> dims, unsigned wholeRank) {
  unsigned batchRank = indices.type().rank() - 1, next = batchRank;
  bool keepsUnitDims = at.size() == batchRank + wholeRank;
  ValueList position;
  for (int64_t dimension = 0; dimension < wholeRank; ++dimension) {
    const int64_t *found = llvm::find(dims, dimension);
    if (found == dims.end()) {
      position.push_back(at[next++]);
      continue;
    }
    next += keepsUnitDims;
    ValueList entry = at.takeFront(batchRank).toList();
    entry.push_back(b.indexConstant(found - dims.begin()));
    position.push_back(arith::convert(b, b.create(tensor::extract, {indices, entry}), b.context().index));
  }
  return position;
}

bool expandGather(tensor::Gather op, Rewriter &rewriter) {
  Type type = op.result().type();
  unsigned rank = op.source().type().rank();
  MixedList sizes = shaped::sizesOf(rewriter, op.indices());
  sizes.pop_back();
  bool keepsUnitDims = type.rank() == sizes.size() + rank;
  for (int64_t dimension = 0; dimension < rank; ++dimension)
    if (!llvm::is_contained(op.dims(), dimension))
      sizes.push_back(shaped::sizeOf(rewriter, op.source(), dimension));
    else if (keepsUnitDims)
      sizes.push_back(1);
  return rewriter.replace(op, generate(rewriter, type, sizes, [&](Builder &b, Values at) {
                            return b.create(tensor::extract,
                                            {op.source(), positionInWhole(b, at, op.indices(), op.dims(), rank)});
                          }));
}

bool expandScatter(tensor::Scatter op, Rewriter &rewriter) {
  auto insertOne = [&](Builder &b, Values at, Values dest) -> ValueList {
    ValueList position = positionInWhole(b, at, op.indices(), op.dims(), op.dest().type().rank());
    return {b.create(tensor::insert, {b.create(tensor::extract, {op.source(), at}), dest[0], position})};
  };
  return rewriter.replace(op, forEachIndex(rewriter, shaped::sizesOf(rewriter, op.source()), op.dest(), insertOne));
}

/// A loop that reduces tensors runs in order, and carries them.
bool expandParallel(scf::Parallel op, Rewriter &rewriter) {
  auto iterate = [&](Builder &b, Values counters, Values totals) {
    Op reduce = op.reduce();
    rewriter.inlineBlock(op.entryBlock(), *b.block(), b.position(), counters);
    return scf::inlineReductions(reduce, rewriter, totals);
  };
  return rewriter.replace(op, scf::buildLoopNest(rewriter, op.lower(), op.upper(), op.steps(), op.inits(), iterate));
}

bool expandPoison(Op op, Rewriter &rewriter) {
  Type type = op.result().type();
  return type.is<TensorType>() &&
         rewriter.replace(op, tensor::empty, {rewriter.materialize(MixedList(countDynamic(type.shape()), 0)), type});
}

} // namespace

Op flattenIfUnranked(Op op) {
  auto isUnranked = [](Value value) { return value.type().is<UnrankedTensorType>(); };
  if ((!isElementwise(op) && !op.is(tensor::bitcast)) ||
      (llvm::none_of(op.operands(), isUnranked) && llvm::none_of(op.results(), isUnranked)))
    return op;
  Rewriter r(op);
  auto flat = [](Type type) { return Type(TensorType::get(Size::dynamic(), type.element())); };
  Value shape;
  ValueList operands = op.operands().toList();
  for (Value &operand : operands) {
    if (!operand.type().isTensor())
      continue;
    Value rank = r.createOrFold(tensor::rank, {operand}), one = r.indexConstant(1);
    Value whole = shaped::castTo(r, operand, UnrankedTensorType::get(operand.type().element()));
    auto sizeAt = [&](Builder &b, Values at) -> Value { return b.create(tensor::dim, {whole, at[0]}); };
    shape = shape ? shape : generate(r, flat(one.type()), Mixed(rank), sizeAt);
    Value count = scf::buildFor(r, r.indexConstant(0), rank, one, one, [&](Builder &b, Value at, Values product) {
      return ValueList{b.create(arith::mulI, {product[0], sizeAt(b, at)})};
    });
    Value flatShape = r.create(tensor::fromElements, {count, TensorType::get(Size(1), one.type())});
    operand = r.create(tensor::reshape, {whole, flatShape, flat(operand.type())});
  }
  Op made = r.rebuild(op, operands, Types(llvm::map_range(op.results().types(), flat)));
  ValueList results;
  for (auto [result, type] : llvm::zip(made.results(), op.results().types()))
    results.push_back(
        shaped::castTo(r, r.create(tensor::reshape, {result, shape, UnrankedTensorType::get(type.element())}), type));
  r.replace(op, results);
  return made;
}

void expandIfFormless(Op op) {
  op = flattenIfUnranked(op);
  Rewriter rewriter(op);
  if (op.is(tensor::bitcast))
    expandBitcast(tensor::Bitcast(op), rewriter);
  else if (op.is(tensor::gather))
    expandGather(tensor::Gather(op), rewriter);
  else if (op.is(tensor::scatter))
    expandScatter(tensor::Scatter(op), rewriter);
  else if (op.is(scf::parallel))
    expandParallel(scf::Parallel(op), rewriter);
  else if (op.is(ub::poison))
    expandPoison(op, rewriter);
  else if (op.is(linalg::pack, linalg::unpack) || op.as<linalg::Winograd>())
    linalg::decompose(op, rewriter);
  else if (isElementwise(op))
    linalg::convertElementwise(op, rewriter);
}

} // namespace shale::bufferize
