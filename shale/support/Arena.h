// Bump allocation for objects that have no destructor and die together.
#pragma once

#include "shale/support/Prelude.h"

namespace shale {

/// Hands out zeroed memory, aligned to 8 bytes. Not thread-safe.
class Arena {
public:
  Arena() = default;
  Arena(const Arena &) = delete;
  Arena &operator=(const Arena &) = delete;
  ~Arena();

  void *allocate(size_t bytes) {
    bytes = (bytes + 7) & ~size_t{7};
    if (bytes > size_t(end - next))
      return allocateInNewChunk(bytes);
    return std::exchange(next, next + bytes);
  }
  template <typename T> T *allocate(size_t count = 1) { return static_cast<T *>(allocate(count * sizeof(T))); }
  StringRef copy(StringRef text);

private:
  void *allocateInNewChunk(size_t bytes);

  char *next = nullptr;
  char *end = nullptr;
  size_t chunkSize = size_t{64} << 10;
  SmallVector<MutableArrayRef<char>, 0> chunks;
};

} // namespace shale
