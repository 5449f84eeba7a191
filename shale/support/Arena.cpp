// Finds an arena's chunks: small ones on the heap, which recycles them, and large ones in huge pages.
#include "shale/support/Arena.h"

#include <sys/mman.h>

namespace shale {

constexpr size_t hugePage = size_t{2} << 20;
/// Chunks double from the first size to the last on the heap. Later ones are mapped, and cost only what is touched.
constexpr size_t firstHeapChunk = size_t{4} << 10, lastHeapChunk = size_t{512} << 10, mappedChunk = 8 * hugePage;

static char *allocateChunk(size_t size) {
  if (size < hugePage)
    return static_cast<char *>(std::calloc(size, 1));
  void *memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED)
    return nullptr;
  madvise(memory, size, MADV_HUGEPAGE);
  return static_cast<char *>(memory);
}

Arena::~Arena() {
  for (MutableArrayRef<char> chunk : chunks)
    if (chunk.size() < hugePage)
      std::free(chunk.data());
    else
      munmap(chunk.data(), chunk.size());
}

void *Arena::allocateInNewChunk(size_t bytes) {
  if (chunks.empty())
    chunkSize = firstHeapChunk;
  bool isOwnChunk = bytes > chunkSize / 4;
  size_t size = isOwnChunk ? bytes : chunkSize;
  char *start = allocateChunk(size);
  if (!start)
    throw std::bad_alloc();
  chunks.emplace_back(start, size);
  if (!isOwnChunk) {
    next = start + bytes;
    end = start + size;
  }
  chunkSize = chunkSize < lastHeapChunk ? chunkSize * 2 : mappedChunk;
  return start;
}

StringRef Arena::copy(StringRef text) {
  char *bytes = allocate<char>(text.size() + 1);
  llvm::copy(text, bytes);
  return {bytes, text.size()};
}

} // namespace shale
