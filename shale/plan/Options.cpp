// The table of targets.
#include "shale/plan/Options.h"

namespace shale::plan {

Target Target::describe(StringRef architecture, StringRef features) {
  auto has = [&](StringRef feature) { return llvm::is_contained(llvm::split(features, ','), feature); };
  if (architecture == "aarch64")
    return {.vectorBits = 128, .vectorRegisters = 32, .hasFma = true, .firstCacheBytes = 64 << 10};
  if (has("+avx512f"))
    return {.vectorBits = 512, .vectorRegisters = 32, .hasFma = true, .secondCacheBytes = 1 << 20};
  return {.vectorBits = has("+avx") ? 256U : 128U, .hasFma = has("+fma")};
}

} // namespace shale::plan
