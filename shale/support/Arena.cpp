// Maps an arena's chunks, which grow so that large inputs take few page faults.
#include "shale/support/Arena.h"

#include <sys/mman.h>

namespace shale {

constexpr size_t hugePage = size_t{2} << 20;

Arena::~Arena() {
  for (MutableArrayRef<char> chunk : chunks)
    munmap(chunk.data(), chunk.size());
}

void *Arena::allocateInNewChunk(size_t bytes) {
  bool isOwnChunk = bytes > chunkSize / 4;
  size_t size = isOwnChunk ? bytes : chunkSize;
  // Small chunks are filled in one call; large ones are touched a huge page at a time.
  int flags = MAP_PRIVATE | MAP_ANONYMOUS | (size < hugePage ? MAP_POPULATE : 0);
  void *memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, flags, -1, 0);
  if (memory == MAP_FAILED)
    throw std::bad_alloc();
  if (size >= hugePage)
    madvise(memory, size, MADV_HUGEPAGE);
  char *start = static_cast<char *>(memory);
  chunks.emplace_back(start, size);
  if (!isOwnChunk) {
    next = start + bytes;
    end = start + size;
  }
  chunkSize = chunkSize < hugePage / 4 ? chunkSize * 2 : 8 * hugePage;
  return start;
}

StringRef Arena::copy(StringRef text) {
  char *bytes = allocate<char>(text.size() + 1);
  llvm::copy(text, bytes);
  return {bytes, text.size()};
}

} // namespace shale
