// The thread pool. Each thread starts on its own share of a loop, so that successive loops find their data in the
// same caches, and then helps with the others. The caller never waits for a worker that has not joined in.
#include "shale/runtime/Internal.h"

enum { maxThreads = 256, chunksPerThread = 8, spinNanoseconds = 500000, futexWait = 128, futexWake = 129 };
#if defined(__x86_64__)
enum { futexCall = 202 };
#else
enum { futexCall = 98 };
#endif

/// `pool.gate` counts the workers inside a loop, and has this bit while more may enter.
enum { gateOpen = 1 << 16 };

static struct {
  atomic_bool busy;
  int workers;
  alignas(64) atomic_uint loopsStarted;
  atomic_uint sleepers, gate;

  // The running loop.
  ShaleTask task;
  void *captures;
  int64_t chunk;
  atomic_int threads;
  Call *call;
  const ShaleOutput *output;
  alignas(64) _Atomic int64_t failedAt;
  atomic_bool failureLocked;
  ShaleFailure failure;
  struct {
    alignas(64) _Atomic int64_t next;
    int64_t end;
  } shares[maxThreads];
} pool;

static void runChunk(int64_t begin, int64_t end) {
  ShaleFailure failure;
  if (begin > pool.failedAt || shaleTry(pool.task, pool.captures, begin, end, &failure))
    return;
  lock(&pool.failureLocked);
  if (begin < pool.failedAt) {
    pool.failedAt = begin;
    pool.failure = failure;
  }
  unlock(&pool.failureLocked);
}

static void runShares(int self) {
  const int threads = pool.threads;
  const int64_t chunk = pool.chunk;
  for (int i = 0; i < threads; ++i) {
    auto share = &pool.shares[(self + i) % threads];
    for (int64_t begin; share->next < share->end && (begin = atomic_fetch_add(&share->next, chunk)) < share->end;)
      runChunk(begin, share->end - begin < chunk ? share->end : begin + chunk);
  }
}

/// Spins for a while if asked to, since loops come in bursts, and then sleeps.
static unsigned awaitLoop(unsigned seen, bool spin) {
  int64_t deadline = spin ? nanoseconds() + spinNanoseconds : 0;
  for (unsigned turn = 0; pool.loopsStarted == seen; ++turn) {
    if (turn % 64 != 0 || nanoseconds() < deadline) {
      backOff(turn);
      continue;
    }
    ++pool.sleepers;
    syscall(futexCall, &pool.loopsStarted, futexWait, seen, nullptr);
    --pool.sleepers;
  }
  return pool.loopsStarted;
}

static void *work(void *argument) {
  const int self = (int)(intptr_t)argument;
  shaleThread.inParallelLoop = true;
  for (unsigned seen = 0;;) {
    seen = awaitLoop(seen, self < pool.threads);
    unsigned gate = pool.gate;
    while ((gate & gateOpen) && !atomic_compare_exchange_weak(&pool.gate, &gate, gate + 1))
      relax();
    if (!(gate & gateOpen))
      continue;
    shaleThread.call = pool.call;
    shaleThread.output = pool.output;
    if (self < pool.threads)
      runShares(self);
    --pool.gate;
  }
  return nullptr;
}

static int countCores(void) {
  static atomic_int cores;
  if (!cores) {
    uint64_t mask[16] = {0};
    int count = 0;
    sched_getaffinity(0, sizeof mask, mask);
    for (size_t i = 0; i < 16; ++i)
      count += __builtin_popcountll(mask[i]);
    cores = count ? count : 1;
  }
  return cores;
}

/// Returns how many threads there are, the caller included, up to `wanted`.
static int startWorkers(int wanted) {
  for (unsigned long thread; pool.workers + 1 < wanted; ++pool.workers) {
    if (pthread_create(&thread, nullptr, work, (void *)(intptr_t)(pool.workers + 1)) != 0)
      return pool.workers + 1;
    pthread_detach(thread);
  }
  return wanted;
}

void shaleParallelFor(ShaleTask task, void *captures, int64_t count, int64_t leastShare) {
  Thread *thread = &shaleThread;
  int64_t threads = thread->call && thread->call->threads > 0 ? thread->call->threads : countCores();
  threads = threads < count / leastShare ? threads : count / leastShare;
  if (threads <= 1 || thread->inParallelLoop || atomic_exchange(&pool.busy, true)) {
    if (count > 0)
      task(captures, 0, count);
    return;
  }
  threads = startWorkers(threads < maxThreads ? threads : maxThreads);
  pool.task = task;
  pool.captures = captures;
  pool.chunk = (count - 1) / (threads * chunksPerThread) + 1;
  pool.call = thread->call;
  pool.output = thread->output;
  atomic_store_explicit(&pool.threads, threads, memory_order_relaxed);
  atomic_store_explicit(&pool.failedAt, INT64_MAX, memory_order_relaxed);
  for (int64_t i = 0, begin = 0; i < threads; ++i) {
    atomic_store_explicit(&pool.shares[i].next, begin, memory_order_relaxed);
    begin += count / threads + (i < count % threads);
    pool.shares[i].end = begin;
  }
  atomic_store_explicit(&pool.gate, gateOpen, memory_order_release);
  ++pool.loopsStarted;
  if (pool.sleepers)
    syscall(futexCall, &pool.loopsStarted, futexWake, maxThreads);

  thread->inParallelLoop = true;
  runShares(0);
  thread->inParallelLoop = false;
  pool.gate -= gateOpen;
  for (unsigned turn = 0; pool.gate; ++turn)
    backOff(turn);

  if (pool.failedAt != INT64_MAX) {
    ShaleFailure failure = pool.failure;
    unlock(&pool.busy);
    shaleRaise(&failure);
  }
  unlock(&pool.busy);
}

static void forgetWorkers(void) { memset(&pool, 0, offsetof(typeof(pool), shares)); }

/// A child of fork has none of its parent's threads, so it starts its own.
[[gnu::constructor]] static void restartPoolAfterFork(void) { pthread_atfork(nullptr, nullptr, forgetWorkers); }
