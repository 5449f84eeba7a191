// --strip-debuginfo: forgets every location.
#include "shale/rewrite/Pass.h"

namespace shale {
namespace {

void strip(Op op) {
  op.setLocation({});
  for (Region *region : op.regions())
    for (Block &block : region->blocks())
      for (Value argument : block.arguments())
        argument.setLocation({});
}

const PassDef pass({
    .name = "strip-debuginfo",
    .summary = "Forget all source locations",
    .scope = PassScope::Whole,
    .run = [](Op root, const PassOptions &) { root.walk(strip); },
});

} // namespace
} // namespace shale
