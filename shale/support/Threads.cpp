// Starts threads for each parallel job, so that none is left running and fork is safe.
#include "shale/support/Threads.h"

#include <deque>
#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

namespace shale {

constinit thread_local unsigned currentWorker = 0;

namespace {
/// Linux leaves at least this much room for the first thread's stack to grow into.
constexpr size_t deepStackBytes = size_t{120} << 20;
constinit thread_local bool hasDeepStack = false;
constinit thread_local bool isInParallelJob = false;

/// Runs on a deep stack, and is joined when it dies. It does nothing if the system has no room for another thread.
class Thread {
public:
  /// With `elsewhere` it starts off its maker's core, where a busy scheduler would leave it waiting through a short
  /// job.
  Thread(std::function<void()> work, bool elsewhere) : body(std::move(work)) {
    pthread_attr_t options;
    pthread_attr_init(&options);
    pthread_attr_setstacksize(&options, deepStackBytes);
    if (elsewhere && sched_getaffinity(0, sizeof cores, &cores) == 0 && CPU_COUNT(&cores) > 1) {
      cpu_set_t others = cores;
      CPU_CLR(sched_getcpu(), &others);
      pthread_attr_setaffinity_np(&options, sizeof others, &others);
    }
    auto start = [](void *self) -> void * {
      hasDeepStack = true;
      Thread &thread = *static_cast<Thread *>(self);
      if (CPU_COUNT(&thread.cores) > 1)
        sched_setaffinity(0, sizeof thread.cores, &thread.cores);
      thread.body();
      return nullptr;
    };
    isRunning = pthread_create(&handle, &options, start, this) == 0;
    pthread_attr_destroy(&options);
  }
  Thread(const Thread &) = delete;
  ~Thread() {
    if (isRunning)
      pthread_join(handle, nullptr);
  }

  bool isRunning;

private:
  std::function<void()> body;
  cpu_set_t cores{};
  pthread_t handle;
};

bool isFirstThreadWithDeepStack() {
  rlimit limit;
  return gettid() == getpid() && getrlimit(RLIMIT_STACK, &limit) == 0 && limit.rlim_cur >= deepStackBytes;
}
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

  std::deque<Thread> others;
  for (unsigned worker = 1; worker < threads; ++worker)
    others.emplace_back([&work, worker] { currentWorker = worker, work(); }, true);
  work();
  others.clear();
  if (failure)
    std::rethrow_exception(failure);
}

void withDeepStack(function_ref<void()> body) {
  if (hasDeepStack || (hasDeepStack = isFirstThreadWithDeepStack()))
    return body();
  std::exception_ptr failure;
  auto guarded = [&] {
    try {
      body();
    } catch (...) {
      failure = std::current_exception();
    }
  };
  if (!Thread(guarded, false).isRunning)
    throw std::bad_alloc();
  if (failure)
    std::rethrow_exception(failure);
}

} // namespace shale
