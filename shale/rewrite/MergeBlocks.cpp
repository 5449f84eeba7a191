// Merges blocks that are alike, passing what differs as arguments.
#include "shale/ir/Equivalence.h"
#include "shale/rewrite/RegionCleanup.h"

#include <llvm/ADT/MapVector.h>

namespace shale {
namespace {

/// Every operand in a block, in order.
SmallVector<Use *> usesIn(const Block &block) {
  SmallVector<Use *> uses;
  for (Op op : block.ops())
    for (Use &use : op.operandUses())
      uses.push_back(&use);
  return uses;
}

bool canBeMerged(const Block &block) {
  auto staysInside = [&](Value value) {
    return llvm::all_of(value.users(), [&](Op user) { return user.block() == &block; });
  };
  return !block.isEntry() && llvm::all_of(block.arguments(), staysInside) && llvm::all_of(block.ops(), [&](Op op) {
    return llvm::all_of(op.regions(), [](Region *region) { return region->empty(); }) &&
           llvm::all_of(op.results(), staysInside);
  });
}

struct Cluster {
  Block *leader;
  SmallVector<Block *, 2> others;
  /// Which of the leader's uses differ in some other block.
  SmallBitVector differing;

  bool tryAdd(Block &block) {
    auto sameOp = [](Op a, Op b) {
      return haveSameForm(a, b) &&
             llvm::equal(a.edges(), b.edges(), [](Edge &x, Edge &y) { return x.target == y.target; });
    };
    if (leader->arguments().types() != block.arguments().types() || !llvm::equal(leader->ops(), block.ops(), sameOp))
      return false;
    Mapping mapping;
    mapping.map(leader->arguments(), block.arguments());
    for (auto [a, b] : llvm::zip(leader->ops(), block.ops()))
      mapping.map(a.results(), b.results());

    SmallVector<Use *> ours = usesIn(*leader), theirs = usesIn(block);
    SmallBitVector found(ours.size());
    for (unsigned index = 0; index < ours.size(); ++index) {
      Value a = ours[index]->get(), b = theirs[index]->get();
      if (mapping[a] == b)
        continue;
      // An affine op's indices may not become block arguments, and a branch cannot pass its own result.
      auto canBePassed = [](Value value, Block &user) {
        return value.block() != &user && !(value.producer() && !value.producer().edges().empty());
      };
      if (a.type() != b.type() || !canBePassed(a, *leader) || !canBePassed(b, block) ||
          ours[index]->user().def().dialect() == "affine")
        return false;
      found.set(index);
    }
    if (found.any() || differing.any())
      if (!hasOnlyKnownBranches(*leader) || !hasOnlyKnownBranches(block) ||
          !llvm::all_of(others, [](Block *other) { return hasOnlyKnownBranches(*other); }))
        return false;
    differing |= found;
    others.push_back(&block);
    return true;
  }

  void merge(Rewriter &rewriter) {
    SmallVector<Block *> blocks{leader};
    blocks.append(others);
    SmallVector<SmallVector<Use *>> uses =
        llvm::to_vector(llvm::map_range(blocks, [](Block *b) { return usesIn(*b); }));
    // Uses that differ in the same way share one argument.
    SmallVector<ValueList> columns;
    unsigned firstNew = leader->numArguments();
    for (unsigned index : differing.set_bits()) {
      ValueList column;
      for (auto &blockUses : uses)
        column.push_back(blockUses[index]->get());
      unsigned position = llvm::find(columns, column) - columns.begin();
      if (position == columns.size()) {
        leader->addArgument(column.front().type(), column.front().location());
        columns.push_back(column);
      }
      uses.front()[index]->set(leader->argument(firstNew + position));
    }

    for (auto [row, block] : llvm::enumerate(blocks)) {
      for (Edge &edge : block->predecessors()) {
        if (Op branch = edge.branch(); !columns.empty()) {
          ValueList passed = Values(branch.def().forwarded(branch, edge.index())).toList();
          for (const ValueList &column : columns)
            passed.push_back(column[row]);
          branch.def().setForwarded(branch, edge.index(), passed);
        }
        if (block != leader)
          edge.set(leader);
      }
    }
    for (Block *block : others)
      rewriter.eraseBlock(*block);
  }
};

bool mergeBlocksOnce(Region &region, Rewriter &rewriter) {
  llvm::MapVector<uint64_t, SmallVector<Block *, 1>> alike;
  for (Block &block : region.blocks()) {
    llvm::hash_code hash = block.numArguments();
    for (Op op : block.ops())
      hash = llvm::hash_combine(hash, hashForm(op));
    for (Edge &edge : block.successors())
      hash = llvm::hash_combine(hash, edge.target);
    alike[size_t(hash) >> 1].push_back(&block);
  }

  bool changed = false;
  for (auto &[hash, blocks] : alike) {
    std::vector<Cluster> clusters;
    for (Block *block : blocks)
      if (blocks.size() > 1 && canBeMerged(*block) &&
          llvm::none_of(clusters, [&](Cluster &cluster) { return cluster.tryAdd(*block); }))
        clusters.push_back({block, {}, SmallBitVector()});
    for (Cluster &cluster : clusters) {
      if (!cluster.others.empty()) {
        cluster.merge(rewriter);
        changed = true;
      }
    }
  }
  return changed;
}

bool dropUniformArguments(Block &block, Rewriter &rewriter) {
  if (block.predecessors().empty() || !hasOnlyKnownBranches(block))
    return false;
  SmallBitVector uniform(block.numArguments());
  for (Value argument : block.arguments()) {
    auto passedBy = [&](Edge &edge) {
      return edge.branch().def().forwarded(edge.branch(), edge.index())[argument.index()].get();
    };
    Value first = passedBy(*block.predecessors().begin());
    if (first != argument && llvm::all_of(block.predecessors(), [&](Edge &edge) { return passedBy(edge) == first; })) {
      rewriter.replaceUses(argument, first);
      uniform.set(argument.index());
    }
  }
  if (uniform.any())
    eraseBlockArguments(block, uniform);
  return uniform.any();
}

} // namespace

bool mergeBlocks(Op root, Rewriter &rewriter) {
  bool changed = false;
  root.walk([&](Op op) {
    for (Region *region : op.regions()) {
      if (region->empty() || region->hasOneBlock())
        continue;
      while (mergeBlocksOnce(*region, rewriter))
        changed = true;
      for (Block &block : region->blocks())
        changed |= dropUniformArguments(block, rewriter);
    }
  });
  return changed;
}

} // namespace shale
