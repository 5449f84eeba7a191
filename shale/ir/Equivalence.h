// Whether two ops compute the same thing.
#pragma once

#include "shale/ir/OpDef.h"

namespace shale {

/// The same definition, attributes, result types and numbers of everything else. Locations do not count.
bool haveSameForm(Op a, Op b);
uint64_t hashForm(Op op);

/// Also the same operands, in any order if the op is commutative, and equivalent regions.
bool areEquivalent(Op a, Op b);
uint64_t hashWithOperands(Op op);

} // namespace shale
