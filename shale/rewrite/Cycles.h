// Values that depend on themselves, which only a graph region allows.
#pragma once

#include "shale/ir/Op.h"

namespace shale {

/// Adds the ops of `block` that are on a cycle of uses or use what comes from one, and all the ops inside those.
void findCyclicOps(Block &block, DenseSet<Op> &found);

} // namespace shale
