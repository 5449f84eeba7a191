// --buffer-deallocation-pipeline: finds the calls that take a buffer over, then has each function free the rest.
#include "shale/dialect/func/Ops.h"
#include "shale/dialect/memref/Ops.h"
#include "shale/passes/bufferize/Bufferize.h"
#include "shale/rewrite/Pass.h"

namespace shale::bufferize {
namespace {

/// For each memref, the operands that may pass it the same allocation.
DenseMap<Value, SmallVector<Use *, 2>> findSources(Op root) {
  DenseMap<Value, SmallVector<Use *, 2>> sources;
  auto connect = [&](Uses from, Values to) {
    for (auto [use, target] : llvm::zip(from, to))
      if (target.type().isMemRef())
        sources[target].push_back(&use);
  };
  root.walk([&](Op op) {
    if (op.def().flows)
      op.def().flows(op, connect);
    else if (op.def().forwarded)
      for (Edge &edge : op.edges())
        connect(op.def().forwarded(op, edge.index()), edge.target->arguments());
    else if (op.is(func::call))
      connect(op.operandUses(), func::Call(op).target().body().arguments());
    else if (op.has(ViewLike))
      connect(op.operandUses().take_front(), op.results());
    else if (op.has(Elementwise) && op.numResults() == 1)
      for (Use &use : op.operandUses())
        connect(use, op.results());
  });
  return sources;
}

/// The operands of calls whose callees, or theirs in turn, may free the buffer or store it away.
DenseSet<const Use *> findGivenAway(Op root) {
  ValueList pending;
  root.walk([&](Op op) {
    if (op.numOperands() > 0 && takesOver(op.operandUses().front()))
      pending.push_back(op.operand(0));
  });
  DenseSet<const Use *> givenAway;
  if (pending.empty())
    return givenAway;
  auto sources = findSources(root);
  while (!pending.empty())
    for (Use *use : std::exchange(sources[pending.pop_back_val()], {})) {
      pending.push_back(use->get());
      if (use->user().is(func::call))
        givenAway.insert(use);
    }
  return givenAway;
}

/// Whatever may reach a realloc is left for the program to free, which one without deallocs never does.
void expandReallocsUnlessFreedByHand(Op root) {
  bool reallocates = false, frees = false;
  root.walk([&](Op op) {
    reallocates |= op.is(memref::realloc);
    frees |= op.is(memref::dealloc);
  });
  if (reallocates && !frees)
    runPasses(root, "expand-realloc{emit-deallocs=false}");
}

void runPass(Op root, const PassOptions &) {
  expandReallocsUnlessFreedByHand(root);
  DenseSet<const Use *> givenAway = findGivenAway(root);
  forEachFunction(root, [&](Op part) {
    part.walkPreorder([&](Op op) {
      if (auto function = op.as(func::func))
        deallocate(function, nullptr, givenAway);
      return op.is(func::func) ? Walk::SkipRegions : Walk::Continue;
    });
    runPasses(part, "canonicalize,cse");
  });
}

const PassDef pass({
    .name = "buffer-deallocation-pipeline",
    .summary = "Free each allocation after its last use",
    .scope = PassScope::Whole,
    .options = {{"private-function-dynamic-ownership", "Accepted; callers always own what they get back", "false"}},
    .run = runPass,
});

} // namespace
} // namespace shale::bufferize
