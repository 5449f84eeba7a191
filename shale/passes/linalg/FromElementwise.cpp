// --convert-elementwise-to-linalg: scalar ops that map over tensors become linalg.generic.
#include "shale/dialect/tensor/Ops.h"
#include "shale/passes/Linalg.h"
#include "shale/rewrite/Pass.h"

namespace shale::linalg {

/// The first operand of the highest rank, if the op can be converted; otherwise null.
static Value shapeGiver(Op op) {
  if (!op.has(Elementwise) || op.numResults() == 0 || !op.regions().empty())
    return {};
  Value giver;
  for (Value operand : op.operands()) {
    if (operand.type().is<TensorType>() && (!giver || operand.type().rank() > giver.type().rank()))
      giver = operand;
    else if (!operand.type().is<TensorType>() && !operand.type().isScalar())
      return {};
  }
  return giver && llvm::all_of(op.results().types(), rule::isType<TensorType>) ? giver : Value();
}

/// Only its sizes matter, so any operand of the right type serves.
static Value initFor(Builder &builder, Op op, Type type, Value giver) {
  for (Value operand : op.operands())
    if (operand.type() == type)
      return operand;
  ValueList sizes;
  for (unsigned dimension : llvm::seq(type.rank()))
    if (type.size(dimension).isDynamic())
      sizes.push_back(shaped::createDim(builder, giver, dimension));
  return builder.create(tensor::empty, {sizes, type});
}

bool convertElementwise(Op op, Rewriter &rewriter) {
  Value giver = shapeGiver(op);
  if (!giver)
    return false;
  ValueList inits;
  for (Value result : op.results())
    inits.push_back(initFor(rewriter, op, result.type(), giver));
  return rewriter.replace(op, buildPointwise(rewriter, op.operands(), inits, [&](Builder &inside, Values elements) {
                            Types types = elements.takeBack(inits.size()).types();
                            return inside.rebuild(op, elements.takeFront(op.numOperands()), types).results().toList();
                          }));
}

static const PassDef pass({.name = "convert-elementwise-to-linalg",
                           .summary = "Turn elementwise ops on ranked tensors into linalg.generic",
                           .run = [](Op root, const PassOptions &) {
                             std::vector<Op> ops;
                             root.walk([&](Op op) {
                               if (shapeGiver(op))
                                 ops.push_back(op);
                             });
                             // Last first, so that each op folds against its original operands, as in MLIR.
                             for (Op op : llvm::reverse(ops)) {
                               Rewriter rewriter(op);
                               // The first fold may only move a constant to the right.
                               if (rewriter.tryFold(op) && !op.isErased())
                                 rewriter.tryFold(op);
                               if (!op.isErased())
                                 convertElementwise(op, rewriter);
                             }
                           }});

} // namespace shale::linalg
