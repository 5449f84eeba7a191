// A libFuzzer target for the bytecode reader.
#include "test/fuzz/RoundTrip.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  llvm::StringRef input = llvm::toStringRef(llvm::ArrayRef(data, size));
  if (!shale::isBytecode(input))
    return -1; // Keeps it out of the corpus.
  shale::checkRoundTrip(input);
  return 0;
}
