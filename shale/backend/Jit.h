// Compiles a lowered module into this process.
#pragma once

#include "shale/ir/Op.h"

namespace shale::backend {

class Jit {
public:
  /// Only the entry points of `module` can be looked up. Its context's storage must outlive this, since weights are
  /// read in place. External symbols come from `libraries`, the runtime or the C library; a missing one is a located
  /// error.
  Jit(Op module, ArrayRef<std::string> libraries);
  ~Jit();

  /// The address of a function that the module defines.
  void *find(StringRef name) const;

private:
  struct State;
  std::unique_ptr<State> state;
};

} // namespace shale::backend
