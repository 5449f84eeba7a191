// What the planner is told about the machine and about the user's wishes.
#pragma once

#include "shale/support/Prelude.h"

namespace shale::plan {

/// The facts about a processor from which vector widths, register tiles and cache blocks follow.
struct Target {
  /// From an LLVM architecture name and feature string, such as "x86_64" and "+avx2,+fma".
  static Target describe(StringRef architecture, StringRef features);
  /// Fails unless the name is sse2, avx2, avx512 or neon.
  static Target named(StringRef instructionSet);

  unsigned vectorBits = 128;
  unsigned vectorRegisters = 16;
  bool hasFma = false;
  /// A store to some lanes of a vector costs no more than one to all.
  bool hasMaskRegisters = false;
  int64_t firstCacheBytes = 32 << 10;
  int64_t secondCacheBytes = 512 << 10;
  /// The processor that will run the code multiplies pairs of bf16 faster than it does f32.
  bool hasPairedBf16 = false;
  /// It multiplies four unsigned bytes by four signed ones, in vectors of 512 bits.
  bool hasByteProducts = false;
  /// Decides how finely work is divided, and never what is computed.
  unsigned cores = 1;
};

/// One call of a kernel, as users see it.
struct KernelReport {
  /// Its kind and source lines, and its loops.
  std::string title, schedule;
  /// The multiplications and additions of its contractions; 0 if its sizes are dynamic.
  double operations = 0;
};

struct Options {
  Target target;
  /// Keeps the order of float reductions, rounds every product, and calls the C library for math functions.
  bool strictFp = false;
  /// Where to describe each kernel, if anywhere.
  llvm::raw_ostream *explanation = nullptr;
  /// If given, it gets each kernel, and the code passes `shaleMark` each one's position in it as it starts, and -1
  /// after the last of a graph.
  std::vector<KernelReport> *profiled = nullptr;
  /// The explanation is a Graphviz graph.
  bool draws = false;
};

} // namespace shale::plan
