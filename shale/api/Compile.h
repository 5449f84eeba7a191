// The pipeline from any mix of the dialects to the llvm dialect, for native code.
#pragma once

#include "shale/backend/Machine.h"
#include "shale/dialect/func/Ops.h"
#include "shale/plan/Options.h"

namespace shale {

struct CompileOptions {
  /// The functions that can be called; all public ones if empty.
  std::vector<std::string> entries;
  /// Check sizes, bounds and divisions at run time.
  bool checked = true;
  /// Keep the order of float reductions, round every product, and call the C library for math functions.
  bool strictFp = false;
  /// Promises that the arguments of a call never overlap, so that loops may keep their elements in registers.
  bool distinctArguments = false;
  /// The most threads that a call uses; 0 for all cores.
  unsigned threads = 0;
  /// Where external functions are looked for.
  std::vector<std::string> sharedLibraries;
  /// Gets a description of each kernel.
  llvm::raw_ostream *explanation = nullptr;
  /// The explanation is a Graphviz graph.
  bool draws = false;
  /// Tiles are chosen for this, if it is given, and not for the machine.
  std::optional<plan::Target> tilesFor;
  /// Gets each kernel, and makes the code report to `shaleSetMarker`'s function as each starts.
  std::vector<plan::KernelReport> *profiled = nullptr;
  /// Hears of the module after each stage.
  std::function<void(StringRef stage, Op module)> observer;
};

/// A function that can be called, with its type as it was written and as it is after bufferization.
struct EntryPoint {
  std::string name;
  Location location;
  FunctionType type, bufferType;
};

/// The function of this name, which must have a body. Without a name: `main`, or else the only public function.
/// For an llvm.func, this adds a function that calls it.
func::Func findEntry(Op module, StringRef name = {});
SmallVector<func::Func> entryFunctions(Op module, const CompileOptions &options);

/// Lowers `module` in place, keeping only what the entry points need.
std::vector<EntryPoint> lowerForMachine(Op module, const CompileOptions &options, const backend::Machine &machine);

} // namespace shale
