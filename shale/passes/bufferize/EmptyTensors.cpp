// --empty-tensor-to-alloc-tensor and --eliminate-empty-tensors.
#include "shale/dialect/bufferization/Ops.h"
#include "shale/dialect/tensor/Ops.h"
#include "shale/ir/Dominance.h"
#include "shale/rewrite/Pass.h"

namespace shale::bufferize {
namespace {

bool allocate(tensor::Empty op, Rewriter &rewriter) {
  return rewriter.replace(op, bufferization::allocTensor, {op.result().type(), op.dynamicSizes()});
}

/// The use of a tensor.empty from which `use` gets its tensor through updates in place; null if there is none.
Use *findEmptyOrigin(Use *use) {
  for (;;) {
    Op op = use->get().producer();
    if (op.is(tensor::empty))
      return use;
    if (op.is(tensor::cast))
      use = op.operandUses().data();
    else if (op && op.has(DestinationStyle) && op.def().inits(op).size() == op.numResults())
      use = &op.def().inits(op)[use->get().index()];
    else
      return nullptr;
  }
}

/// Has what is inserted into a tensor computed in that part of the tensor, in place of a new one.
void computeInDestination(Op insertion, Dominance &dominance) {
  Use *origin = findEmptyOrigin(insertion.operandUses().data());
  if (!origin || !llvm::all_of(insertion.operands().dropFront(),
                               [&](Value value) { return dominance.dominates(value, origin->user()); }))
    return;
  Op empty = origin->get().producer();
  bool isReadyEarly =
      llvm::all_of(insertion.operands().dropFront(), [&](Value value) { return dominance.dominates(value, empty); });
  Builder b(isReadyEarly ? empty : origin->user());
  Value part = insertion.operand(1);
  if (auto insert = insertion.as<tensor::InsertSlice>())
    part = shaped::createSlice(b, part, insert.window(), insert.source().type());
  else if (part.type().isMemRef())
    part = b.create(bufferization::toTensor, {part, true, true});
  origin->set(shaped::castTo(b, part, empty.result().type()));
  if (auto materialize = insertion.as(bufferization::materializeInDestination))
    materialize.setAttribute(materialize.isRestrictField, {});
}

void eliminate(Op root, const PassOptions &) {
  Dominance dominance;
  root.walk([&](Op op) {
    auto materialize = op.as(bufferization::materializeInDestination);
    if (op.as<tensor::InsertSlice>() || (materialize && (materialize.result() || materialize.isRestrict())))
      computeInDestination(op, dominance);
  });
}

const PassDef toAllocTensor({
    .name = "empty-tensor-to-alloc-tensor",
    .summary = "Replace tensor.empty by bufferization.alloc_tensor",
    .run = [](Op root, const PassOptions &) { applyGreedily(root, PatternSet().add(tensor::empty, allocate)); },
});

const PassDef eliminateEmpty({
    .name = "eliminate-empty-tensors",
    .summary = "Compute inserted tensors directly in their destinations",
    .run = eliminate,
});

} // namespace
} // namespace shale::bufferize
