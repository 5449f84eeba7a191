// --canonicalize: folds, and applies every op's canonicalization patterns.
#include "shale/rewrite/Pass.h"

namespace shale {
namespace {

void run(Op root, const PassOptions &options) {
  StringRef level = options.text("region-simplify");
  RegionCleanup cleanup = level == "normal" ? RegionCleanup::Normal : RegionCleanup::Aggressive;
  applyGreedily(root, PatternSet::canonical(),
                {.topDown = options.flag("top-down"),
                 .cleanup = level == "disabled" ? RegionCleanup::None : cleanup,
                 .maxIterations = options.integer("max-iterations"),
                 .maxRewrites = options.integer("max-num-rewrites")});
  if (options.flag("test-convergence") && canonicalize(root))
    root.fail("still changes under canonicalization after ", options.integer("max-iterations"), " iterations");
}

const PassDef pass({
    .name = "canonicalize",
    .summary = "Fold and simplify ops",
    .options = {{"top-down", "Visit ops in program order", "true"},
                {"region-simplify", "How far to simplify regions", "normal", {"disabled", "normal", "aggressive"}},
                {"max-iterations", "The most sweeps over the IR; -1 for no limit", "10"},
                {"max-num-rewrites", "The most rewrites in a sweep; -1 for no limit", "-1"},
                {"test-convergence", "Fail if the sweeps did not reach a fixed point", "false"}},
    .run = run,
});

} // namespace
} // namespace shale
