// Defines the tm_tensor ops, on tensors.
#include "shale/dialect/tm_tensor/Ops.h"

namespace shale::tmtensor {
namespace {

void requireCounts(auto op, size_t fewestInputs, size_t mostInputs, size_t inits) {
  size_t inputs = op.inputs().size();
  if (inputs < fewestInputs || inputs > mostInputs || op.inits().size() != inits)
    op.fail("cannot take ", counted(inputs, "input"), " and ", counted(op.inits().size(), "init"));
  op.require(llvm::equal(op.inits().types(), op.results().types()), "needs a result of the type of each init");
}

void requireTensor(Op op, Value operand, Shape shape, Type element) {
  op.require(mayEqual(operand.type().shape(), shape) && operand.type().element() == element, "needs the sizes [", shape,
             "] and elements of type ", element, " for ", operand, ", which is ", operand.type());
}

void requireDimension(Op op, int64_t dimension, Type type) {
  op.require(dimension >= 0 && dimension < type.rank(), "names dimension ", dimension, ", which ", type, " lacks");
}

void requireBody(Op op, ArrayRef<Type> arguments, Type yielded) {
  Block &body = op.entryBlock();
  op.require(llvm::equal(Values(body.arguments()).types(), arguments) && !body.empty() && body.back().is(yield) &&
                 llvm::equal(body.back().operands().types(), ArrayRef(yielded)),
             "needs a body that takes (", arguments, ") and yields ", yielded);
}

void verifyAttention(Attention op) {
  requireCounts(op, 3, 4, 1);
  Type query = op.operand(0).type(), element = query.element();
  unsigned rank = query.rank();
  op.require(rank >= 2 && element.isFloat(), "needs matrices of floats as queries, but has ", query);
  for (Type type : op.operands().types())
    op.require(type.rank() == rank, "needs operands of one rank, but has ", query, " and ", type);
  auto requireMatrices = [&](Value operand, Size rows, Size columns, Type wanted) {
    Sizes shape(query.shape().drop_back(2));
    shape.append({rows, columns});
    requireTensor(op, operand, shape, wanted);
  };
  Size queries = query.size(rank - 2), keys = op.operand(1).type().size(rank - 2);
  Size width = op.operand(2).type().size(rank - 1);
  requireMatrices(op.operand(1), keys, query.size(rank - 1), element);
  requireMatrices(op.operand(2), keys, width, element);
  requireMatrices(op.inits()[0], queries, width, element);
  if (Value mask = op.inputs().back(); op.inputs().size() == 4)
    requireMatrices(mask, queries, keys, mask.type().element().isFloat() ? mask.type().element() : op.context().i1);
}

void verifyScan(Scan op) {
  requireCounts(op, 1, 1, 2);
  Type type = op.operand(0).type(), element = type.element();
  requireDimension(op, op.dimension(), type);
  Sizes shape(type.shape());
  requireTensor(op, op.inits()[0], shape, element);
  shape.erase(shape.begin() + op.dimension());
  requireTensor(op, op.inits()[1], shape, element);
  requireBody(op, {element, element}, element);
}

void verifyScatter(Scatter op) {
  requireCounts(op, 2, 2, 1);
  Type updates = op.operand(0).type(), indices = op.operand(1).type(), target = op.operand(2).type();
  Type element = target.element();
  op.require(updates.rank() >= 1 && updates.rank() <= target.rank() + 1 && updates.element() == element,
             "needs a list of slices of ", target, " as updates, but has ", updates);
  op.require(rule::isSignlessOrIndex(indices.element()), "needs integers as indices, but has ", indices);
  requireTensor(op, op.operand(1), {updates.size(0), Size(op.indexedDims().size())}, indices.element());
  for (int64_t dimension : op.indexedDims())
    requireDimension(op, dimension, target);
  requireBody(op, {element, element}, element);
}

void verifySort(Ordering op) {
  requireCounts(op, 0, 0, std::max<size_t>(op.inits().size(), 1));
  requireDimension(op, op.dimension(), op.operand(0).type());
  Types arguments;
  for (Value init : op.inits()) {
    requireTensor(op, init, op.operand(0).type().shape(), init.type().element());
    arguments.append(2, init.type().element());
  }
  requireBody(op, arguments, op.context().i1);
}

void verifyTopK(Ordering op) {
  requireCounts(op, 1, 2, 2);
  Type type = op.operand(0).type(), element = type.element(), position = op.inits()[1].type().element();
  requireDimension(op, op.dimension(), type);
  op.require(rule::isSignlessOrIndex(position), "needs integers as positions, but has ", position);
  Sizes shape(type.shape());
  if (op.inputs().size() == 2)
    requireTensor(op, op.operand(1), shape, position);
  shape[op.dimension()] = Size::dynamic();
  requireTensor(op, op.inits()[0], shape, element);
  requireTensor(op, op.inits()[1], op.inits()[0].type().shape(), position);
  requireBody(op, {element, element}, op.context().i1);
}

} // namespace

#define SHALE_OPERANDS "(`ins` `(` $inputs^ `:` type($inputs) `)`)? `outs` `(` $inits `:` type($inits) `)` "
#define SHALE_RESULTS "`->` type($outputs)"

const Def<Attention> attention({.name = "tm_tensor.attention",
                                .traits = KnownEffects,
                                .syntax = "attr-dict " SHALE_OPERANDS SHALE_RESULTS,
                                .verify = verifyAttention});

const Def<Scan> scan({.name = "tm_tensor.scan",
                      .traits = RecursiveEffects | Loop,
                      .syntax = "`dimension` `(` $dimension `)` `inclusive` `(` $isInclusive `)` "
                                "attr-dict " SHALE_OPERANDS "$body " SHALE_RESULTS,
                      .verify = verifyScan});

const Def<Scatter> scatter({.name = "tm_tensor.scatter",
                            .traits = RecursiveEffects | Loop,
                            .syntax = "attr-dict `unique_indices` `(` $isUnique `)` " SHALE_OPERANDS
                                      "$body " SHALE_RESULTS,
                            .verify = verifyScatter});

constexpr StringRef orderingSyntax = "attr-dict `dimension` `(` $dimension `)` " SHALE_OPERANDS "$body " SHALE_RESULTS;

const Def<Ordering>
    sort({.name = "tm_tensor.sort", .traits = RecursiveEffects | Loop, .syntax = orderingSyntax, .verify = verifySort});

const Def<Ordering>
    topK({.name = "tm_tensor.topk", .traits = RecursiveEffects | Loop, .syntax = orderingSyntax, .verify = verifyTopK});

const Def<Yield> yield({.name = "tm_tensor.yield",
                        .traits = Pure | Terminator,
                        .syntax = "attr-dict ($values^ `:` type($values))?",
                        .parents = {"tm_tensor.scan", "tm_tensor.scatter", "tm_tensor.sort", "tm_tensor.topk"}});

} // namespace shale::tmtensor
