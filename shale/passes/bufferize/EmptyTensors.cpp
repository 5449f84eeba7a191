// --empty-tensor-to-alloc-tensor and --eliminate-empty-tensors.
#include "shale/dialect/bufferization/Ops.h"
#include "shale/dialect/linalg/Ops.h"
#include "shale/dialect/scf/Ops.h"
#include "shale/dialect/tensor/Ops.h"
#include "shale/ir/Dominance.h"
#include "shale/passes/bufferize/Access.h"
#include "shale/rewrite/Pass.h"

namespace shale::bufferize {
namespace {

bool allocate(tensor::Empty op, Rewriter &rewriter) {
  return rewriter.replace(op, bufferization::allocTensor, {op.result().type(), op.dynamicSizes()});
}

/// The use of a tensor.empty from which `use` gets its tensor through updates in place; null if there is none.
Use *findEmptyOrigin(Use *use) {
  constexpr unsigned mostSteps = 4096; // Uses may form a cycle in a graph region or an unreachable block.
  for (unsigned step = 0; step < mostSteps; ++step) {
    Value value = use->get();
    Op op = value.producer();
    if (op.is(tensor::empty))
      return use;
    if (op.is(tensor::cast))
      use = op.operandUses().data();
    else if (op && updatesInPlace(op) && destinations(op).size() == op.numResults())
      use = &destinations(op)[value.index()];
    else if (op.is(scf::if_) && value.type().hasStaticShape()) // Or the branch not taken may have other sizes.
      use = &op.entryBlock(1).back().operandUses()[value.index()];
    else
      break;
  }
  return nullptr;
}

/// Moves the ops that compute `values` to before `anchor`, if all of them can be.
bool computeBefore(Op anchor, Values values, Dominance &dominance) {
  constexpr size_t mostMoved = 16;
  llvm::SmallSetVector<Op, mostMoved> late;
  ValueList pending = values.toList();
  while (!pending.empty()) {
    Value value = pending.pop_back_val();
    Op op = value.producer();
    if (dominance.dominates(value, anchor))
      continue;
    if (!op || op == anchor || op.block() != anchor.block() || !op.has(Pure) || !op.regions().empty() ||
        late.size() == mostMoved)
      return false;
    if (late.insert(op))
      llvm::append_range(pending, op.operands());
  }
  auto ordered = late.takeVector();
  llvm::sort(ordered, [](Op a, Op b) { return a.isBefore(b); });
  for (Op op : ordered)
    op.moveBefore(anchor);
  return true;
}

/// Has what is inserted into a tensor computed in that part of the tensor, in place of a new one.
void computeInDestination(Op insertion, Dominance &dominance) {
  Use *origin = findEmptyOrigin(insertion.operandUses().data());
  if (!origin)
    return;
  auto insert = insertion.as<tensor::InsertSlice>();
  Values needed = insertion.operands().dropFront();
  Block *block = (insertion.parent().is(scf::inParallel) ? insertion.parent() : insertion).block();
  Op anchor = block->ancestorOf(origin->user()), empty = origin->get().producer();
  // Where the insertion may never run, only a static part is sure to be valid.
  if (!anchor && needed.size() == 1 && needed[0].type().hasStaticShape() && empty.result().type().hasStaticShape())
    anchor = origin->user();
  if (!anchor || !computeBefore(anchor, needed, dominance))
    return;

  // As early as its operands allow, but not before the tensor.empty.
  block = anchor.block();
  Op position = block->ancestorOf(empty) ? block->ancestorOf(empty) : block->front();
  for (Value value : needed)
    if (!dominance.dominates(value, position))
      position = value.producer().next();
  Builder b(position);
  Value part = needed[0];
  if (insert)
    part = shaped::createSlice(b, part, insert.window(), insert.source().type());
  else if (part.type().isMemRef())
    part = b.create(bufferization::toTensor, {part, true, true});
  origin->set(shaped::castTo(b, part, empty.result().type()));
  if (auto materialize = insertion.as(bufferization::materializeInDestination))
    materialize.setAttribute(materialize.isRestrictField, {});
}

bool isInsertion(Op op) {
  if (auto materialize = op.as(bufferization::materializeInDestination))
    return materialize.result() || materialize.isRestrict();
  if (op.is(linalg::copy))
    return op.numResults() == 1 && op.operand(0).type() == op.operand(1).type();
  return bool(op.as<tensor::InsertSlice>());
}

void eliminate(Op root, const PassOptions &) {
  Dominance dominance;
  root.walk([&](Op op) {
    if (isInsertion(op))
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
