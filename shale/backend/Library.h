// Compiles a lowered module, with its weights and the runtime, into a file for other programs to link.
#pragma once

#include "shale/backend/Machine.h"
#include "shale/ir/Op.h"

namespace shale::backend {

/// A C function that calls an entry point through shaleCallExported, which describes the signature.
struct Export {
  std::string name, function;
  std::vector<int64_t> signature;
  /// Of all its parameters but the last, which takes the message. Null for a pointer.
  std::vector<Type> parameters;
};

struct Interface {
  std::vector<Export> exports;
  /// The name of the function that frees a result.
  std::string free;
  unsigned threads = 0;
};

enum class Form : uint8_t { LLVM, Assembly, Object };

/// Only the interface and MLIR's `_mlir_ciface_` functions are visible from outside.
std::string compileLibrary(Op module, const Interface &interface, const Machine &machine, Form form);

/// Makes a shared library of an object file, with the C compiler: $CC, or else the usual one for the target.
std::string linkLibrary(StringRef object, const Machine &machine, ArrayRef<std::string> libraries);

} // namespace shale::backend
