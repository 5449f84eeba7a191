// The table of targets.
#include "shale/plan/Options.h"

#include "shale/support/Error.h"

namespace shale::plan {

Target Target::named(StringRef instructionSet) {
  static const std::pair<StringRef, Target> targets[] = {
      {"sse2", {}},
      {"avx2", {.vectorBits = 256, .hasFma = true}},
      {"avx512",
       {.vectorBits = 512,
        .vectorRegisters = 32,
        .hasFma = true,
        .hasMaskRegisters = true,
        .secondCacheBytes = 1 << 20}},
      {"neon", {.vectorRegisters = 32, .hasFma = true, .firstCacheBytes = 64 << 10}}};
  for (const auto &[name, target] : targets)
    if (name == instructionSet)
      return target;
  fail({}, "expected one of ", llvm::make_first_range(targets), ", but found '", instructionSet, "'");
}

Target Target::describe(StringRef architecture, StringRef features) {
  auto has = [&](StringRef feature) { return llvm::is_contained(llvm::split(features, ','), feature); };
  Target target = named(architecture == "aarch64"     ? "neon"
                        : has("+avx512f")             ? "avx512"
                        : has("+avx2") && has("+fma") ? "avx2"
                                                      : "sse2");
  // Only on AMD's processors, which SSE4a marks, is the instruction as quick as a multiply-add.
  target.hasPairedBf16 = has("+avx512bf16") && has("+sse4a");
  target.hasByteProducts = has("+avx512vnni");
  return target;
}

} // namespace shale::plan
