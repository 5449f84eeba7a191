// Tests on sixteen characters at once.
#pragma once

#include "shale/support/Prelude.h"

#include <bit>
#include <cstring>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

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
#ifdef __SSE2__
  return _mm_movemask_epi8(std::bit_cast<__m128i>(lanes));
#else
  // Each lane keeps a different bit, and the product adds up a word's lanes in its top byte.
  auto gather = [](uint64_t word) { return unsigned((word & 0x8040201008040201) * 0x0101010101010101 >> 56); };
  auto [low, high] = std::bit_cast<std::array<uint64_t, 2>>(lanes);
  return gather(low) | gather(high) << 8;
#endif
}

/// The lanes from `first` to `last`.
inline auto inRange(Bytes16 bytes, uint8_t first, uint8_t last) { return bytes - first <= uint8_t(last - first); }

} // namespace shale
