// What compiled code calls. It is plain C that needs only libc, so that it can be linked into compiled libraries.
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// Calls.

typedef struct {
  /// "file:line:column", or empty. It points into the compiled code.
  const char *place;
  char message[488];
} ShaleFailure;

/// Runs `entry(arguments)` with up to `threads` threads, or all cores for 0. Returns 0, or else 1 after filling in
/// `failure` and freeing all that the call allocated. Safe from several threads at once, and after fork.
int shaleCall(void (*entry)(void *), void *arguments, int threads, ShaleFailure *failure);

/// Abandons the running call. Each {} in `message` shows the next value, and {{ shows a brace.
[[noreturn]] void shaleFail(const char *place, const char *message, int64_t a, int64_t b, int64_t c, int64_t d);

/// Returns `bytes` if the stack has room for that many more, and fails otherwise.
int64_t shaleReserveStack(int64_t bytes, const char *place);

// Threads.

typedef void (*ShaleTask)(void *captures, int64_t begin, int64_t end);

/// Runs `task` on ranges that cover 0 to `count`. If several fail, the lowest is reported. A loop that is nested in
/// another, or that finds the pool busy, runs on its caller's thread. No more threads join in than can each have
/// `leastShare`.
void shaleParallelFor(ShaleTask task, void *captures, int64_t count, int64_t leastShare);

// Memory.

/// Memory aligned to at least 64, which `free` also accepts once the call has returned. Fails rather than give null.
void *shaleAllocate(int64_t bytes, int64_t alignment, const char *place);
/// Keeps the memory for later allocations, which then cause no page faults. Takes null, and anything from `malloc`.
void shaleFree(void *memory, const char *place);
/// The blocks that this thread's finished calls left allocated, less those that it has since given to shaleFree.
int64_t shaleOutstandingBlocks(void);

// Compiled libraries.

/// How a C function takes an argument or result: by value, through a pointer, or as a pointer and its dynamic sizes.
enum ShalePassing { ShaleByValue, ShaleByPointer, ShaleAsBuffer };
enum ShaleStatus { ShaleOk, ShaleFailed, ShaleUnsupportedProcessor };
enum { ShaleMessageBytes = 1024 };

/// What each function of a compiled library does. `signature` has the counts of arguments and results, and then for
/// each its ShalePassing, element bytes, rank, offset, sizes and strides, with INT64_MIN for what is dynamic.
/// `parameters` points to each of the C function's. `features` is what the code needs, as in "+avx2,+fma". `message`
/// may be null.
int shaleCallExported(void (*entry)(void *), const int64_t *signature, void **parameters, int threads,
                      const char *features, char *message);

// Printing.

typedef struct {
  void (*write)(void *state, const char *text, size_t size);
  void *state;
} ShaleOutput;

/// Sends what this thread and its parallel loops print to `output`, or to stdout for null. Returns the earlier choice.
const ShaleOutput *shaleSetOutput(const ShaleOutput *output);

/// Code that was compiled for profiling calls this as each kernel starts on this thread. Null is none.
void shaleSetMarker(void (*function)(int64_t kernel));

/// MLIR's descriptors. The sizes of a ranked memref are followed by its strides, in elements.
typedef struct {
  void *allocated;
  char *aligned;
  int64_t offset;
  int64_t sizes[];
} ShaleMemRef;

typedef struct {
  int64_t rank;
  ShaleMemRef *ranked;
} ShaleUnrankedMemRef;

/// A function that programs written for mlir-runner declare. The signature has a letter for the result, then one for
/// each argument: v void, i 64-bit integer, h 16 bits, f float, d double, s string, and pointers to a ranked (R) or
/// unranked (U) descriptor. "?" is for a function that only compiled code calls.
typedef struct {
  const char *name;
  const char *signature;
  void (*address)(void);
} ShaleFunction;

/// All that compiled code may call, ending with a null name.
extern const ShaleFunction shaleFunctions[];

#ifdef __cplusplus
}
#endif
