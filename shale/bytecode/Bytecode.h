// MLIR's bytecode, in and out.
#pragma once

#include "shale/text/Text.h"

namespace shale {

inline constexpr StringRef bytecodeMagic = "ML\xEFR";

inline bool isBytecode(StringRef bytes) { return bytes.starts_with(bytecodeMagic); }

/// As parseOps. Constants and resources refer to `bytes`, which are padded as an InputFile is and outlive the context.
Block &readBytecode(Context &context, StringRef bytes, ExternalResources *externals = nullptr);
void writeBytecode(llvm::raw_ostream &out, Op op, ArrayRef<ExternalResource> externals = {},
                   bool withResourceData = true);

} // namespace shale
