// What --resolve-shaped-type-result-dims does, for passes that clean up after themselves.
#pragma once

#include "shale/dialect/shaped/Ops.h"
#include "shale/rewrite/Rewriter.h"

namespace shale {

/// Computes the `dim` of an op's result from the op's operands.
bool resolveDim(shaped::Dim op, Rewriter &rewriter);

/// Does that for every `dim` in `root`, but computes each size only once, just after its op, which takes linear time.
void resolveDimsTogether(Op root);

} // namespace shale
