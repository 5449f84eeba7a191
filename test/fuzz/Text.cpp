// A libFuzzer target for the text reader.
#include "test/fuzz/RoundTrip.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  shale::checkRoundTrip(llvm::toStringRef(llvm::ArrayRef(data, size)));
  return 0;
}
