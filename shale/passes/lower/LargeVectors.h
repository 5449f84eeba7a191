// Keeps vectors that are far larger than the registers in memory.
#pragma once

#include "shale/ir/Op.h"

namespace shale {

bool isLargeVector(Type type);

/// Rewrites the ops on large vectors as loops over tensors, whose code does not grow with their size. Signatures and
/// the ops that have no such form keep their vectors. Returns whether anything changed.
bool convertLargeVectorsToTensors(Op module);

} // namespace shale
