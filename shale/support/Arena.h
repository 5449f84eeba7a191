// Memory for objects that have no destructor and die together.
#pragma once

#include "shale/support/Prelude.h"

namespace shale {

/// Zeroed memory that is freed all at once. A little comes from the heap, which recycles it. More comes in huge pages,
/// each of which costs about as much as 30 of the 512 page faults that it saves. Thread-safe.
class Pages {
public:
  Pages() = default;
  Pages(const Pages &) = delete;
  Pages &operator=(const Pages &) = delete;
  ~Pages();

  /// Aligned to 16 bytes.
  char *take(size_t bytes);
  /// A hint that about this much will be taken.
  void expect(size_t bytes);

private:
  MutableArrayRef<char> map(size_t bytes);

  std::mutex lock;
  size_t demand = 0;
  /// What is left of the latest mapping.
  MutableArrayRef<char> spare;
  SmallVector<void *, 0> onHeap;
  SmallVector<MutableArrayRef<char>, 0> mappings;
};

/// One thread's share of some Pages, which must outlive it. It hands out zeroed memory, aligned to 8 bytes.
class Arena {
public:
  explicit Arena(Pages *pages = nullptr) : pages(pages) {}
  Arena(Arena &&) = default;
  Arena &operator=(Arena &&) = default;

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

  Pages *pages;
  char *next = nullptr;
  char *end = nullptr;
  size_t chunkSize = 0;
};

} // namespace shale
