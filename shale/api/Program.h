// A module as native code in this process.
//
//   Context context;
//   Program program(loadFile(context, "net.mlir"));
//   std::vector<Array> results = program.call(program.entry("forward"), {input});
#pragma once

#include "shale/api/Compile.h"
#include "shale/backend/Jit.h"
#include "shale/runtime/Array.h"

namespace shale {

class Program {
public:
  struct Function : EntryPoint {
    void (*address)(void *slots);
  };

  /// Lowers `module` in place. Its context must outlive the program.
  explicit Program(Op module, const CompileOptions &options = {});

  /// Makes `heir` the program's context. The one that it was compiled in may then go, and with it the IR and all
  /// constants that the code does not read.
  void moveTo(Context &heir);

  ArrayRef<Function> functions() const { return entries; }
  /// Fails if there is none of this name.
  const Function &entry(StringRef name) const;

  /// Tensor arguments are only read, and memref arguments may be written. An array that is not laid out as its
  /// argument must be is copied, and for a memref copied back. Results own their memory. Throws an Error if the
  /// arguments do not fit or a check fails. Safe from several threads at once.
  std::vector<Array> call(const Function &function, ArrayRef<Array> arguments) const;

  /// Runs `work` while no other thread uses the context.
  using Exclusion = function_ref<void(function_ref<void()> work)>;
  /// The same call, for one who also uses the context on other threads. Only making an error needs `exclusively`.
  std::vector<Array> call(const Function &function, ArrayRef<Array> arguments, Exclusion exclusively) const;

private:
  Context *context;
  std::vector<Function> entries;
  std::unique_ptr<backend::Jit> jit;
  unsigned threads;
  mutable std::mutex reporting;
};

/// The same type in another context.
FunctionType typeIn(Context &context, FunctionType type);
/// Gives the memory that compiling used and freed back to the system.
void trimMemory();

/// Fails unless there is an array that fits for each input, naming the first that does not.
void checkArguments(StringRef function, FunctionType type, ArrayRef<Array> arguments);

} // namespace shale
