// Tests on sixteen characters at once.
#pragma once

#include "shale/support/Prelude.h"

#include <cstring>

namespace shale {

using Bytes16 = uint8_t __attribute__((vector_size(16)));

inline Bytes16 loadBytes(const char *p) {
  Bytes16 bytes;
  std::memcpy(&bytes, p, sizeof bytes);
  return bytes;
}

inline void storeBytes(char *p, Bytes16 bytes) { std::memcpy(p, &bytes, sizeof bytes); }

/// A bit for each lane of a comparison.
template <typename Lanes> unsigned laneMask(Lanes lanes) {
  using Bits16 = bool __attribute__((ext_vector_type(16)));
  return __builtin_bit_cast(uint16_t, __builtin_convertvector(lanes, Bits16));
}

/// The lanes from `first` to `last`.
inline auto inRange(Bytes16 bytes, uint8_t first, uint8_t last) { return bytes - first <= uint8_t(last - first); }

} // namespace shale
