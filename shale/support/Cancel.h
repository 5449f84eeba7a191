// Lets another thread stop long work, such as a compilation that the user interrupts.
#pragma once

#include <atomic>

namespace shale {

/// Not an Error, so nothing that reports errors catches it.
struct Cancelled {};

/// Set by the embedder, on the thread that does the work.
inline constinit thread_local const std::atomic<bool> *cancellation = nullptr;

inline void throwIfCancelled() {
  if (cancellation && cancellation->load(std::memory_order_relaxed)) [[unlikely]]
    throw Cancelled();
}

} // namespace shale
