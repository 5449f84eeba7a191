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

/// Nothing unless the bounds say it.
std::optional<uint64_t> tripCount(Mixed lower, Mixed upper, Mixed step, bool isUnsigned = false);

} // namespace shale::scf
