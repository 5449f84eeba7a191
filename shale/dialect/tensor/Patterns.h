// Hooks and patterns that several ops on tensors share.
#pragma once

#include "shale/dialect/tensor/Ops.h"
#include "shale/rewrite/Rewriter.h"

namespace shale::tensor {

/// Checks the body of an op that yields an element for each index.
void verifyElementBody(Op op);

/// Whether the op, which may be in no block, passes its own `verify` hook.
bool isValid(Op op);

/// Makes a DestinationStyle op use the sources of the loosening casts among its operands, and casts its results back.
/// For an op with regions, the caller must know that it stays valid.
bool updateBeforeCasts(Op op, Rewriter &rewriter);

/// Whether an amount is a negative constant. MLIR's verifier lets that through, and it cuts elements off.
bool crops(Pad op);

/// A cast that adds sizes to a tensor.empty becomes part of its type.
bool castIntoEmpty(Cast op, Rewriter &rewriter);

/// Makes an insert_slice or parallel_insert_slice like `op`, with other operands.
InsertSlice createInsertLike(Builder &builder, InsertSlice op, Value source, Value dest, const shaped::Window &window);
/// Where the operands of such an op are computed: before it, or before the scf.forall.in_parallel around it.
inline Builder beforeInsertion(const Builder &builder, InsertSlice op) {
  return builder.before(op.is(parallelInsertSlice) ? op.parent() : op);
}

} // namespace shale::tensor
