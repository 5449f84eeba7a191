// The quick verification that follows a pass on one function.
#pragma once

#include "shale/ir/Op.h"

namespace shale {

/// As `verify`, but looks only at the ops that changed and at their users. No symbol may have changed.
void verifyChanges(Op root);

} // namespace shale
