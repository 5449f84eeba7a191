// The checks, folds and canonicalization patterns that the affine ops' definitions name.
#pragma once

#include "shale/dialect/affine/Ops.h"
#include "shale/rewrite/Rewriter.h"

namespace shale::affine {

void requireInputs(Op op, unsigned wanted, Values inputs);
/// Fails unless the values are valid dimensions and symbols where `op` is.
void requireAffine(Op op, Values dims, Values symbols = {});

/// Whether it is a valid symbol in the scope that defines it.
bool isSymbolWhereDefined(Value value);

Folded foldApply(Apply op);
Folded foldMinMax(Apply op);
bool foldMinMaxInputs(Apply op);
Folded foldLoad(Load op);
/// Accesses the source of a memref.cast in place of its result.
bool foldMemRefCasts(Op op);
bool foldTrivialLoop(For op, SmallVectorImpl<Folded> &results);
bool foldBounds(For op);
bool foldParallelBounds(Parallel op);
bool foldCondition(If op);
bool foldDelinearize(Delinearize op, SmallVectorImpl<Folded> &results);
Folded foldLinearize(Linearize op);
bool foldBasis(Op op);

/// For an op with fields named `map` and `inputs`.
bool composeInputs(Op op, Rewriter &rewriter);
std::vector<Pattern> minMaxPatterns();
std::vector<Pattern> ifPatterns();
std::vector<Pattern> delinearizePatterns();
std::vector<Pattern> linearizePatterns();

/// The loop whose counter `value` is; null if none.
inline For loopOf(Value value) {
  return value.isArgument() && value.index() == 0 ? value.block()->parent().as(for_) : For();
}

} // namespace shale::affine
