// NumPy's .npy and .npz files.
#pragma once

#include "shale/runtime/Array.h"

namespace shale {

struct NamedArray {
  std::string name;
  Array array;
};

/// The one array in a .npy file, or all those in a .npz file, in the order they were saved. Each is row-major and
/// little-endian. Fails with a message that starts with `name` and gives the cause.
std::vector<NamedArray> readNumPy(Context &context, StringRef name, StringRef bytes);

/// Writes a .npy file. Fails if NumPy has no type for the elements; bf16 is saved as ml_dtypes saves it.
void writeNumPy(llvm::raw_ostream &out, const Array &array);

} // namespace shale
