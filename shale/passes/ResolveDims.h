// The pattern behind --resolve-shaped-type-result-dims, for passes that clean up after themselves.
#pragma once

#include "shale/dialect/shaped/Ops.h"
#include "shale/rewrite/Rewriter.h"

namespace shale {

/// Computes the `dim` of an op's result from the op's operands.
bool resolveDim(shaped::Dim op, Rewriter &rewriter);

} // namespace shale
