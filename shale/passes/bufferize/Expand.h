// Rewrites the tensor ops that have no form on buffers into ones that have.
#pragma once

#include "shale/ir/Op.h"

namespace shale::bufferize {

/// Elementwise ops, bitcasts, gathers, scatters, poison, pack, unpack and the Winograd ops.
void expandIfFormless(Op op);

} // namespace shale::bufferize
