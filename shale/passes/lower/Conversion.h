// The driver for lowerings whose output must be that of MLIR's dialect conversion.
#pragma once

#include "shale/rewrite/Rewriter.h"

namespace shale {

/// Visits the ops inside `root` once, outer ones first. Each that is not of the `settled` dialects is folded if it can
/// be. Otherwise, if `isLowered` holds, it is replaced by what `lower` makes before it.
void convertInOrder(Op root, ArrayRef<StringRef> settled, function_ref<bool(Op)> isLowered,
                    function_ref<ValueList(Rewriter &, Op)> lower);

} // namespace shale
