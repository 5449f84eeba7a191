// The two steps of the pipeline that turn structured ops into fused, tiled and threaded kernels.
#pragma once

#include "shale/ir/Op.h"
#include "shale/plan/Options.h"

namespace shale::kernels {

/// Replaces each run of tensor ops that can be planned by one `shale.launch` of a new function on memrefs, and each
/// large structured op on memrefs by a call. Run-time checks must have been inserted. Other ops stay as they are.
void planKernels(Op module, const plan::Options &options);

/// After bufferization, turns each `shale.launch` into a call.
void lowerLaunches(Op module);

} // namespace shale::kernels
