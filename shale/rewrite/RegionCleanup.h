// Simplifications of regions as wholes. Each works on everything inside `root`, and says whether it changed anything.
#pragma once

#include "shale/rewrite/Rewriter.h"

namespace shale {

bool eraseUnreachableBlocks(Op root, Rewriter &rewriter);

/// Erases ops and block arguments that nothing with an effect depends on, cycles of them included.
bool eraseDeadValues(Op root, Rewriter &rewriter);

/// Merges blocks that differ only in their operands, and drops arguments that every branch gives the same value.
bool mergeBlocks(Op root, Rewriter &rewriter);

inline bool cleanUpRegions(Op root, Rewriter &rewriter, bool merges) {
  bool changed = eraseUnreachableBlocks(root, rewriter);
  changed |= eraseDeadValues(root, rewriter);
  return (merges && mergeBlocks(root, rewriter)) || changed;
}

/// Whether every branch to the block says which operands it passes, so that its arguments may change.
bool hasOnlyKnownBranches(const Block &block);

/// Removes arguments, which must be unused, from such a block and from the branches to it.
void eraseBlockArguments(Block &block, const SmallBitVector &erased);

} // namespace shale
