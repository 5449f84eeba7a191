// Starts threads for each parallel job, so that none is left running and fork is safe.
#include "shale/support/Threads.h"

#include <llvm/Support/thread.h>

#include <sched.h>

namespace shale {

constinit thread_local unsigned currentWorker = 0;

namespace {
constexpr std::optional<unsigned> deepStackBytes = 192U << 20;
constinit thread_local bool hasDeepStack = false;
constinit thread_local bool isInParallelJob = false;
} // namespace

unsigned availableCores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

void parallelFor(size_t count, unsigned threads, function_ref<void(size_t)> body) {
  threads = std::min<size_t>({threads, maxWorkers, count});
  if (threads <= 1 || isInParallelJob) {
    for (size_t index = 0; index < count; ++index)
      body(index);
    return;
  }

  size_t batch = std::clamp<size_t>(count / (size_t{threads} * 64), 1, 32);
  std::atomic<size_t> next = 0, firstFailure = count;
  std::exception_ptr failure;
  std::mutex failureLock;
  auto work = [&] {
    isInParallelJob = true;
    for (size_t start; (start = next.fetch_add(batch)) < firstFailure;) {
      for (size_t index = start; index < start + batch && index < firstFailure; ++index) {
        try {
          body(index);
        } catch (...) {
          std::lock_guard lock(failureLock);
          if (index < firstFailure) {
            firstFailure = index;
            failure = std::current_exception();
          }
        }
      }
    }
    isInParallelJob = false;
  };

  std::vector<llvm::thread> others;
  others.reserve(threads - 1);
  for (unsigned worker = 1; worker < threads; ++worker)
    others.emplace_back(deepStackBytes, [&work, worker] {
      currentWorker = worker;
      hasDeepStack = true;
      work();
    });
  work();
  for (llvm::thread &thread : others)
    thread.join();
  if (failure)
    std::rethrow_exception(failure);
}

void withDeepStack(function_ref<void()> body) {
  if (hasDeepStack)
    return body();
  std::exception_ptr failure;
  llvm::thread(deepStackBytes, [&] {
    hasDeepStack = true;
    try {
      body();
    } catch (...) {
      failure = std::current_exception();
    }
  }).join();
  if (failure)
    std::rethrow_exception(failure);
}

} // namespace shale
