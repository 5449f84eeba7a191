// The runtime's printing, comparing and timing functions, for callers other than compiled code.
#pragma once

#include "shale/runtime/Array.h"
#include "shale/runtime/Runtime.h"

namespace shale {

/// The function that an external declaration of this name stands for, with or without MLIR's `_mlir_ciface_` prefix.
/// Null if there is none.
const ShaleFunction *findBuiltin(StringRef name);

/// Calls it. A scalar is an array of rank 0. Fails, with no location, if the arguments do not suit the function.
/// `offset` is what a memref's printout shows as its offset.
std::optional<Array> callBuiltin(Context &context, const ShaleFunction &function, ArrayRef<Array> arguments,
                                 int64_t offset = 0);

/// Prints text, or a scalar as `vector.print` does, in order with all else that programs print.
void printText(StringRef text);
void printScalar(Attr scalar);

/// While this lives, what this thread's programs print is appended to `text`, without any addresses.
class CapturedOutput {
public:
  explicit CapturedOutput(std::string &text);
  CapturedOutput(const CapturedOutput &) = delete;
  ~CapturedOutput() { shaleSetOutput(earlier); }

private:
  ShaleOutput output;
  const ShaleOutput *earlier;
};

} // namespace shale
