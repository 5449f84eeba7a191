// Removes dead blocks, ops and block arguments.
#include "shale/rewrite/RegionCleanup.h"

#include "shale/ir/Dominance.h"

namespace shale {
namespace {

/// Marks what is live, starting from the ops that must stay.
class Liveness {
public:
  explicit Liveness(Op root) {
    live[root] = true;
    root.walk([&](Op op) {
      if (!isRemovable(op))
        mark(op);
      for (Region *region : op.regions())
        for (Block &block : region->blocks())
          if (block.isEntry() || !hasOnlyKnownBranches(block))
            for (Value argument : block.arguments())
              mark(argument);
    });
    while (!pending.empty())
      markSources(pending.pop_back_val());
  }

  SideTable<bool> live;

private:
  void mark(Value value) {
    if (!std::exchange(live[value], true))
      pending.push_back(value);
  }

  void mark(Op op) {
    if (std::exchange(live[op], true))
      return;
    SmallBitVector isForwarded(op.numOperands());
    if (op.def().forwarded)
      for (Edge &edge : op.edges())
        for (Use &use : op.def().forwarded(op, edge.index()))
          isForwarded.set(use.index());
    for (Use &use : op.operandUses())
      if (!isForwarded[use.index()])
        mark(use.get());
  }

  void markSources(Value value) {
    if (Op producer = value.producer())
      return mark(producer);
    for (Edge &edge : value.block()->predecessors())
      if (Op branch = edge.branch(); branch.def().forwarded)
        mark(branch.def().forwarded(branch, edge.index())[value.index()].get());
  }

  SmallVector<Value> pending;
};

} // namespace

bool hasOnlyKnownBranches(const Block &block) {
  return llvm::all_of(block.predecessors(), [](Edge &edge) { return bool(edge.branch().def().setForwarded); });
}

void eraseBlockArguments(Block &block, const SmallBitVector &erased) {
  for (Edge &edge : block.predecessors()) {
    Op branch = edge.branch();
    ValueList kept;
    for (auto [index, use] : llvm::enumerate(branch.def().forwarded(branch, edge.index())))
      if (!erased[index])
        kept.push_back(use.get());
    branch.def().setForwarded(branch, edge.index(), kept);
  }
  block.eraseArguments([&](unsigned index) { return erased[index]; });
}

bool eraseUnreachableBlocks(Op root, Rewriter &rewriter) {
  bool changed = false;
  root.walkPreorder([&](Op op) {
    for (Region *region : op.regions()) {
      if (region->empty() || region->hasOneBlock())
        continue;
      DenseSet<Block *> reachable(llvm::from_range, reversePostorder(*region));
      for (Block &block : region->blocks()) {
        if (!reachable.contains(&block)) {
          rewriter.eraseBlock(block);
          changed = true;
        }
      }
    }
    return Walk::Continue;
  });
  return changed;
}

bool eraseDeadValues(Op root, Rewriter &rewriter) {
  Liveness liveness(root);
  bool changed = false;
  root.walkPreorder([&](Op op) {
    if (!liveness.live[op]) {
      changed = rewriter.erase(op);
      return Walk::SkipRegions;
    }
    for (Region *region : op.regions()) {
      for (Block &block : region->blocks()) {
        SmallBitVector dead(block.numArguments());
        for (Value argument : block.arguments())
          dead[argument.index()] = !liveness.live[argument];
        if (dead.any()) {
          eraseBlockArguments(block, dead);
          changed = true;
        }
      }
    }
    return Walk::Continue;
  });
  return changed;
}

} // namespace shale
