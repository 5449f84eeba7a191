// Seeded choices that are the same on every platform.
#pragma once

#include "shale/support/Prelude.h"

namespace shale {

/// SplitMix64.
class Random {
public:
  explicit Random(uint64_t seed) : state(seed) {}

  uint64_t next() {
    uint64_t bits = state += 0x9E3779B97F4A7C15ULL;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9ULL;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBULL;
    return bits ^ bits >> 31;
  }
  /// `limit` is at least 1.
  int64_t below(int64_t limit) { return int64_t(__uint128_t(next()) * uint64_t(limit) >> 64); }
  /// Both ends included.
  int64_t between(int64_t least, int64_t most) { return least + below(most - least + 1); }
  bool oneIn(int64_t count) { return below(count) == 0; }
  template <typename Range> auto pick(const Range &range) { return std::begin(range)[below(std::size(range))]; }
  template <typename T> T pick(std::initializer_list<T> list) { return list.begin()[below(list.size())]; }

private:
  uint64_t state;
};

} // namespace shale
