// Allocation for compiled code. Freed blocks wait in lists by size, so that a repeated call touches no fresh page,
// and each call knows its live blocks, so that a failed one leaks nothing.
#include "shale/runtime/Internal.h"

enum { leastAlignment = 64, page = 4 << 10, largeBlock = 128 << 10, hugePage = 2 << 20 };
enum { adviseHugePages = 14, classesPerDoubling = 4, sizeClasses = 240 };

static struct {
  atomic_bool locked;
  /// Linked through each block's first word. The second says which thread freed it.
  void *lists[sizeClasses];
  size_t keptBytes;
  /// What running calls hold now, and the most that they ever held.
  size_t liveBytes, peakBytes;
} heap;

/// Classes step by 64 bytes up to 512, and then by a quarter of a power of two.
static size_t classBytes(unsigned sizeClass) {
  unsigned doublings = sizeClass / classesPerDoubling, step = sizeClass % classesPerDoubling;
  return doublings == 0 ? step * leastAlignment
                        : (size_t)(classesPerDoubling + step) * leastAlignment << (doublings - 1);
}

/// The largest class that fits in `bytes`.
static unsigned classWithin(size_t bytes) {
  size_t units = bytes / leastAlignment;
  if (units < classesPerDoubling)
    return units;
  unsigned shift = 61 - __builtin_clzll(units);
  return shift * classesPerDoubling + (units >> shift);
}

static size_t homeSlot(const LiveSet *set, void *block) {
  return ((uintptr_t)block * 0x9E3779B97F4A7C15 >> 32) & (set->capacity - 1);
}

/// The slot that holds `block`, or the empty one where it belongs.
static size_t findSlot(const LiveSet *set, void *block) {
  size_t slot = homeSlot(set, block);
  while (set->slots[slot] && set->slots[slot] != block)
    slot = (slot + 1) & (set->capacity - 1);
  return slot;
}

static bool insert(LiveSet *set, void *block) {
  if (2 * set->count >= set->capacity) {
    size_t capacity = set->capacity ? 2 * set->capacity : 16;
    LiveSet larger = {calloc(capacity, sizeof(void *)), capacity, set->count};
    if (!larger.slots)
      return false;
    for (size_t i = 0; i < set->capacity; ++i)
      if (set->slots[i])
        larger.slots[findSlot(&larger, set->slots[i])] = set->slots[i];
    free(set->slots);
    *set = larger;
  }
  set->slots[findSlot(set, block)] = block;
  ++set->count;
  return true;
}

static bool erase(LiveSet *set, void *block) {
  size_t hole = set->count ? findSlot(set, block) : 0, mask = set->capacity - 1;
  if (!set->count || !set->slots[hole])
    return false;
  for (size_t next = (hole + 1) & mask; set->slots[next]; next = (next + 1) & mask)
    if (((next - homeSlot(set, set->slots[next])) & mask) >= ((next - hole) & mask)) {
      set->slots[hole] = set->slots[next];
      hole = next;
    }
  set->slots[hole] = nullptr;
  --set->count;
  return true;
}

/// The link to a block that this thread freed, and so has in its own cache, if one is near the front; else the first.
static void **preferOwn(void **list) {
  enum { mostTried = 16 };
  void **link = list;
  for (int tried = 0; *link && tried < mostTried; ++tried, link = *link)
    if (((void **)*link)[1] == &shaleThread)
      return link;
  return list;
}

static void *takeKept(void **link) {
  void *block = *link;
  *link = *(void **)block;
  heap.keptBytes -= malloc_usable_size(block);
  return block;
}

static void releaseKept(void) {
  for (unsigned sizeClass = 0; sizeClass < sizeClasses; ++sizeClass)
    while (heap.lists[sizeClass])
      free(takeKept(&heap.lists[sizeClass]));
}

static void keep(void *block) {
  size_t bytes = malloc_usable_size(block);
  if ((uintptr_t)block % leastAlignment != 0 || bytes < leastAlignment) {
    free(block);
    return;
  }
  // Blocks of sizes that are no longer asked for must not pile up.
  if (heap.keptBytes > 4 * heap.peakBytes + (32 << 20))
    releaseKept();
  void **list = &heap.lists[classWithin(bytes)];
  ((void **)block)[0] = *list;
  ((void **)block)[1] = &shaleThread;
  *list = block;
  heap.keptBytes += bytes;
}

static bool isKept(void *block) {
  for (unsigned sizeClass = 0; sizeClass < sizeClasses; ++sizeClass)
    for (void *kept = heap.lists[sizeClass]; kept; kept = *(void **)kept)
      if (kept == block)
        return true;
  return false;
}

static void *findBlock(size_t bytes, size_t alignment) {
  unsigned wanted = classWithin(bytes ? bytes - 1 : 0) + 1;
  for (unsigned sizeClass = wanted; sizeClass < wanted + classesPerDoubling; ++sizeClass) {
    void **link = preferOwn(&heap.lists[sizeClass]);
    if (*link && (uintptr_t)*link % alignment == 0)
      return takeKept(link);
  }
  void *block = nullptr;
  bytes = classBytes(wanted);
  // Large arrays from malloc start just after a page does. A result that starts a little later still would have each
  // load wait for a recent store, since processors compare only the low bits of their addresses.
  if (bytes >= largeBlock && alignment < page)
    alignment = page;
  if (posix_memalign(&block, alignment, bytes) != 0) {
    releaseKept();
    if (posix_memalign(&block, alignment, bytes) != 0)
      return nullptr;
  }
  uintptr_t first = ((uintptr_t)block + hugePage - 1) & -hugePage, last = ((uintptr_t)block + bytes) & -hugePage;
  if (first < last)
    madvise((void *)first, last - first, adviseHugePages);
  return block;
}

void *shaleAllocate(int64_t bytes, int64_t alignment, const char *place) {
  if (bytes < 0)
    shaleFail(place, "cannot allocate a buffer whose size is negative or overflows", 0, 0, 0, 0);
  Call *call = shaleThread.call;
  lock(&heap.locked);
  void *block = findBlock(bytes, alignment < leastAlignment ? leastAlignment : alignment);
  if (block && call && insert(&call->live, block)) {
    heap.liveBytes += malloc_usable_size(block);
    if (heap.liveBytes > heap.peakBytes)
      heap.peakBytes = heap.liveBytes;
  }
  unlock(&heap.locked);
  if (!call)
    ++shaleThread.outstandingBlocks;
  if (!block)
    shaleFail(place, "cannot allocate {} bytes: there is not enough memory", bytes, 0, 0, 0);
  return block;
}

void shaleFree(void *memory, const char *place) {
  if (!memory)
    return;
  Call *call = shaleThread.call;
  if (!call)
    --shaleThread.outstandingBlocks;
  lock(&heap.locked);
  bool wasLive = call && erase(&call->live, memory), freedTwice = call && !wasLive && isKept(memory);
  if (wasLive)
    heap.liveBytes -= malloc_usable_size(memory);
  if (!freedTwice)
    keep(memory);
  unlock(&heap.locked);
  if (freedTwice)
    shaleFail(place, "this buffer has already been freed", 0, 0, 0, 0);
}

int64_t shaleOutstandingBlocks(void) { return shaleThread.outstandingBlocks; }

void shaleEndAllocations(Call *call, bool failed) {
  if (!failed)
    shaleThread.outstandingBlocks += call->live.count;
  if (call->live.count) {
    lock(&heap.locked);
    for (void **slot = call->live.slots; slot != call->live.slots + call->live.capacity; ++slot) {
      heap.liveBytes -= malloc_usable_size(*slot);
      if (*slot && failed)
        keep(*slot);
    }
    unlock(&heap.locked);
  }
  free(call->live.slots);
}

static void lockHeap(void) { lock(&heap.locked); }
static void unlockHeap(void) { unlock(&heap.locked); }

/// A child of fork must not inherit the lock from a thread that it does not have.
[[gnu::constructor]] static void holdHeapAcrossFork(void) { pthread_atfork(lockHeap, unlockHeap, unlockHeap); }
