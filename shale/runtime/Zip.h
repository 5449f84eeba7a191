// Reads zip archives, which .npz files are.
#pragma once

#include "shale/support/Error.h"

namespace shale {

/// Bytes that are read with their bounds checked.
struct CheckedBytes {
  StringRef name, bytes;

  template <typename... Parts> [[noreturn]] void refuse(const Parts &...parts) const { fail({}, name, ": ", parts...); }
  StringRef slice(uint64_t start, uint64_t size) const {
    if (start > bytes.size() || size > bytes.size() - start)
      refuse("the file is truncated: it has ", counted(bytes.size(), "byte"), ", and needs ",
             llvm::SaturatingAdd(start, size));
    return bytes.substr(start, size);
  }
  /// A little-endian number.
  uint64_t number(uint64_t start, unsigned size) const {
    uint64_t value = 0;
    std::memcpy(&value, slice(start, size).data(), size);
    return value;
  }
};

/// In the order of the archive's directory. `contents` last only for the call.
void forEachZipMember(const CheckedBytes &zip, function_ref<void(StringRef name, const CheckedBytes &contents)> visit);

} // namespace shale
