// Rewrites the tensor ops that have no form on buffers into ones that have.
#pragma once

#include "shale/ir/Op.h"

namespace shale::bufferize {

/// Has an elementwise op or bitcast on unranked tensors work on tensors of rank 1. Returns the op that now does so.
Op flattenIfUnranked(Op op);

/// Elementwise ops, bitcasts, gathers, scatters, poison, scf.parallel, pack, unpack and the Winograd ops.
void expandIfFormless(Op op);

} // namespace shale::bufferize
