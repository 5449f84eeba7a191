// The canonicalization patterns of each scf op, in the order in which they are tried.
#pragma once

#include "shale/dialect/scf/Ops.h"
#include "shale/rewrite/Rewriter.h"

namespace shale::scf {

std::vector<Pattern> forPatterns();
std::vector<Pattern> whilePatterns();
std::vector<Pattern> parallelPatterns();
std::vector<Pattern> forallPatterns();
std::vector<Pattern> ifPatterns();
std::vector<Pattern> indexSwitchPatterns();
std::vector<Pattern> executeRegionPatterns();

/// Adds those that apply to any op with flows: they remove values that are invariant, repeated or unused.
std::vector<Pattern> withFlowPatterns(std::vector<Pattern> patterns);

/// `if not c` becomes `if c`, with its regions swapped.
bool foldNegatedCondition(If op);

/// Replaces `op` by the contents of one of its blocks, and its results by what that yields.
inline bool replaceByBody(Op op, Rewriter &rewriter, Block &body, Values arguments = {}) {
  return rewriter.replace(op, rewriter.inlineBody(body, op, arguments));
}

/// Moves all that follows `op` to a block of its own.
Block &splitAfter(Op op);
/// Moves the blocks of `region` before `exit`, which its yields then branch to. Returns where to enter them.
Block *spliceRegion(Rewriter &rewriter, Region &region, Block &exit);
bool inlineAsBlocks(ExecuteRegion op, Rewriter &rewriter);

/// Replaces a parallel loop's terminator by its combinations of `totals` with its operands, and returns those.
ValueList inlineReductions(Op terminator, Rewriter &rewriter, Values totals);

/// The values of each list, one list after another.
inline ValueList joined(Values first, Values second) {
  ValueList all = first.toList();
  llvm::append_range(all, second);
  return all;
}

} // namespace shale::scf
