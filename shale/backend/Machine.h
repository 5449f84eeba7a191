// The processors that Shale compiles for.
#pragma once

#include "shale/support/Error.h"

namespace llvm {
class TargetMachine;
} // namespace llvm

namespace shale::backend {

struct Machine {
  static const Machine &host();
  /// `target` is an architecture or a triple, and empty for the host's. `cpu` is one of LLVM's names or "native".
  /// An empty one is this processor on the host's architecture, and else the baseline. Fails on an unknown name.
  static Machine get(StringRef target, StringRef cpu);

  /// "x86_64" or "aarch64".
  StringRef architecture() const { return StringRef(triple).split('-').first; }
  std::unique_ptr<llvm::TargetMachine> instantiate(bool optimizes = true) const;

  std::string triple, cpu;
  /// All that the processor has, and perhaps some that it lacks: "+avx2,+fma,-avx512f".
  std::string features;
};

} // namespace shale::backend
