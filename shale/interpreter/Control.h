// What the meanings of scf's and affine's control flow share.
#pragma once

#include "shale/interpreter/Machine.h"

namespace shale::interpreter {

/// Runs `body` with these counters set, at each point of a box, in order.
void forEachPoint(ArrayRef<int64_t> lower, ArrayRef<int64_t> upper, ArrayRef<int64_t> steps, Values counters,
                  Machine &machine, function_ref<void()> body);
/// Runs one iteration of a loop whose counter has been set, and replaces `carried` by what it yields.
void runCarrying(Op loop, Data &carried, Machine &machine);
inline void runChosen(Op op, Region &region, Machine &machine) { machine.set(op.results(), machine.run(region)); }

} // namespace shale::interpreter
