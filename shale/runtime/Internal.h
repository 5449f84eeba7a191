// What the runtime's parts share, and the part of libc that they use. It is declared here so that the runtime builds
// for any 64-bit Linux target without that target's headers.
#pragma once

#include "shale/runtime/Runtime.h"

#include <stdatomic.h>

typedef struct _IO_FILE FILE;
extern FILE *stdout, *stderr;

void *calloc(size_t, size_t);
int posix_memalign(void **, size_t, size_t);
size_t malloc_usable_size(void *);
void free(void *);
int madvise(void *, size_t, int);
void *memcpy(void *, const void *, size_t);
void *memset(void *, int, size_t);
int memcmp(const void *, const void *, size_t);
size_t strlen(const char *);
char *strstr(const char *, const char *);
unsigned long getauxval(unsigned long);
int snprintf(char *, size_t, const char *, ...);
int vsnprintf(char *, size_t, const char *, __builtin_va_list);
int fprintf(FILE *, const char *, ...);
size_t fwrite(const void *, size_t, size_t, FILE *);
[[noreturn]] void exit(int);
long syscall(long, ...);
int sched_yield(void);
int sched_getaffinity(int, size_t, void *);
int clock_gettime(int, void *);
int pthread_create(unsigned long *, const void *, void *(*)(void *), void *);
int pthread_detach(unsigned long);
unsigned long pthread_self(void);
int pthread_atfork(void (*)(void), void (*)(void), void (*)(void));
int pthread_getattr_np(unsigned long, void *);
int pthread_attr_getstack(const void *, void **, size_t *);
int pthread_attr_destroy(void *);

/// Room for a jmp_buf or a pthread_attr_t.
typedef struct {
  alignas(16) char bytes[512];
} Opaque;
[[gnu::returns_twice]] int _setjmp(Opaque *);
[[noreturn]] void _longjmp(Opaque *, int);

/// The blocks that a call has allocated and not freed: a hash set with linear probing.
typedef struct {
  void **slots;
  size_t capacity, count;
} LiveSet;

/// One running call, shared by the threads that work for it.
typedef struct {
  int threads;
  LiveSet live;
} Call;

typedef struct {
  Call *call;
  Opaque *landing;
  ShaleFailure *failure;
  const ShaleOutput *output;
  bool inParallelLoop;
  char *stackLimit;
  int64_t outstandingBlocks;
} Thread;
extern thread_local Thread shaleThread;

/// Runs `task` on this thread. Returns false, with `failure` filled in, if it fails.
bool shaleTry(ShaleTask task, void *captures, int64_t begin, int64_t end, ShaleFailure *failure);
/// Passes on a failure that `shaleTry` caught.
[[noreturn]] void shaleRaise(const ShaleFailure *failure);
/// Ends a call's ownership of its blocks, and frees them if it failed.
void shaleEndAllocations(Call *call, bool failed);

/// The first of `features` that this processor lacks, or null.
const char *shaleMissingFeature(const char *features);
void memrefCopy(int64_t bytes, const ShaleUnrankedMemRef *from, const ShaleUnrankedMemRef *to);

static inline void relax(void) {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif __has_builtin(__builtin_arm_yield)
  __builtin_arm_yield();
#endif
}

/// One turn of a wait for another thread, which gives up the core now and then in case that thread needs it.
static inline void backOff(unsigned turn) {
  if (turn % 256 == 255)
    sched_yield();
  else
    relax();
}

static inline void lock(atomic_bool *flag) {
  for (unsigned turn = 0; atomic_exchange_explicit(flag, true, memory_order_acquire); ++turn)
    backOff(turn);
}

static inline void unlock(atomic_bool *flag) { atomic_store_explicit(flag, false, memory_order_release); }

static inline int64_t nanoseconds(void) {
  enum { monotonicClock = 1 };
  int64_t time[2];
  clock_gettime(monotonicClock, time);
  return time[0] * 1000000000 + time[1];
}
