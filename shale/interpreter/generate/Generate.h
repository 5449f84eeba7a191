// Seeded programs that are well defined, for property tests, and a way to shrink one that fails.
#pragma once

#include "shale/ir/Op.h"

namespace shale::generator {

struct Options {
  /// About how many statements the program has.
  unsigned length = 14;
  /// Without them there are only scalars, vectors and control flow, and all results are printed.
  bool usesTensorsAndMemRefs = true;
};

/// A module whose `main` takes nothing. It never has undefined behaviour, and the float arithmetic in its linalg and
/// vector ops is exact, so every right way to run it gives the same bits.
Op generate(Context &context, uint64_t seed, const Options &options = {});

/// A copy of `module` with as many ops taken out as `stillFails` allows. That is only given valid modules.
Op shrink(Op module, function_ref<bool(Op)> stillFails);

} // namespace shale::generator
