// The threads that the compiler works on. Each has a stack deep enough for the nesting limit.
#pragma once

#include "shale/support/Prelude.h"

namespace shale {

inline constexpr unsigned maxWorkers = 32;

/// This thread's index, below maxWorkers, in the running parallelFor; 0 outside one.
extern constinit thread_local unsigned currentWorker;

/// How many cores this process may use.
unsigned availableCores();

/// Calls `body` for each index below `count`, on up to `threads` threads. A nested call runs on its caller's thread.
/// If several calls throw, the exception of the lowest index is rethrown.
void parallelFor(size_t count, unsigned threads, function_ref<void(size_t)> body);

/// Runs `body` on a deep stack, and rethrows what it throws. Free if the stack is already deep.
void withDeepStack(function_ref<void()> body);

} // namespace shale
