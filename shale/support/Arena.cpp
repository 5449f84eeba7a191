// Takes memory from the heap and from the system, and shares it out in chunks.
#include "shale/support/Arena.h"

#include <llvm/Support/Alignment.h>

#include <sys/mman.h>

namespace shale {

constexpr size_t hugePage = size_t{2} << 20;
constexpr size_t mostFromHeap = size_t{512} << 10;
/// Only the part that is touched costs anything.
constexpr size_t sharedMapping = 16 * hugePage;

Pages::~Pages() {
  for (void *memory : onHeap)
    std::free(memory);
  for (MutableArrayRef<char> mapping : mappings)
    munmap(mapping.data(), mapping.size());
}

void Pages::expect(size_t bytes) {
  std::lock_guard guard(lock);
  if (bytes > mostFromHeap)
    demand += bytes;
}

MutableArrayRef<char> Pages::map(size_t bytes) {
  size_t size = bytes + hugePage; // With room to start on a boundary.
  void *memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED)
    throw std::bad_alloc();
  madvise(memory, size, MADV_HUGEPAGE);
  return mappings.emplace_back(static_cast<char *>(memory), size)
      .slice(llvm::offsetToAlignedAddr(memory, llvm::Align(hugePage)), bytes);
}

char *Pages::take(size_t bytes) {
  std::lock_guard guard(lock);
  if ((demand += bytes) <= mostFromHeap) {
    if (!onHeap.emplace_back(std::calloc(bytes, 1)))
      throw std::bad_alloc();
    return static_cast<char *>(onHeap.back());
  }
  if (bytes > sharedMapping / 4)
    return map(bytes).data();
  constexpr size_t cacheLine = 64; // No two threads' chunks share one.
  bytes = llvm::alignTo(bytes, cacheLine);
  if (bytes > spare.size())
    spare = map(sharedMapping);
  return std::exchange(spare, spare.drop_front(bytes)).data();
}

void *Arena::allocateInNewChunk(size_t bytes) {
  constexpr size_t firstChunk = size_t{4} << 10, largestChunk = size_t{128} << 10;
  chunkSize = std::clamp(2 * chunkSize, firstChunk, largestChunk);
  if (bytes > chunkSize / 4)
    return pages->take(bytes);
  char *start = pages->take(chunkSize);
  next = start + bytes;
  end = start + chunkSize;
  return start;
}

StringRef Arena::copy(StringRef text) {
  char *bytes = allocate<char>(text.size() + 1);
  llvm::copy(text, bytes);
  return {bytes, text.size()};
}

} // namespace shale
