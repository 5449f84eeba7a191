// The C runtime: parallel loops, failures and allocation.
#include "shale/runtime/Runtime.h"

#include <gtest/gtest.h>

#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <thread>

namespace {

/// The failure's message, or nothing.
template <typename Body> std::string call(int threads, Body body) {
  ShaleFailure failure;
  return shaleCall([](void *p) { (*static_cast<Body *>(p))(); }, &body, threads, &failure) ? failure.message : "";
}

int64_t parallelSum(int64_t count) {
  std::atomic<int64_t> sum = 0;
  auto task = [](void *total, int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i)
      *static_cast<std::atomic<int64_t> *>(total) += i + 1;
  };
  call(3, [&] { shaleParallelFor(task, &sum, count, 1); });
  return sum;
}

TEST(Runtime, ParallelLoopsCoverTheirRangeOnceFromSeveralCallers) {
  auto sums = [] {
    for (int64_t count = 0; count < 300; ++count)
      ASSERT_EQ(parallelSum(count), count * (count + 1) / 2);
  };
  std::thread other(sums);
  sums();
  other.join();
}

TEST(Runtime, ThePoolWorksAfterFork) {
  ASSERT_EQ(parallelSum(100), 5050);
  pid_t child = fork();
  if (child == 0)
    _exit(parallelSum(100) != 5050);
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST(Runtime, TheLowestFailingIterationIsReported) {
  auto task = [](void *, int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i)
      if (i >= 37)
        shaleFail("", "{{} at {} of {}", i, 100, 0, 0);
  };
  for (int threads : {1, 2, 5})
    EXPECT_EQ(call(threads, [&] { shaleParallelFor(task, nullptr, 100, 1); }), "{} at 37 of 100");
}

TEST(Runtime, AFailedCallGivesItsMemoryBack) {
  void *first = nullptr, *second = nullptr;
  call(1, [&] {
    first = shaleAllocate(777777, 0, "");
    shaleFail("", "stop", 0, 0, 0, 0);
  });
  call(1, [&] { shaleFree(second = shaleAllocate(777777, 0, ""), ""); });
  EXPECT_EQ(first, second);
}

TEST(Runtime, BadAllocationsFail) {
  EXPECT_EQ(call(1, [] { shaleAllocate(INT64_MAX, 0, ""); }),
            "cannot allocate 9223372036854775807 bytes: there is not enough memory");
  auto freeTwice = [] {
    void *blocks[100];
    for (void *&block : blocks)
      block = shaleAllocate(&block - blocks, 0, "");
    for (void *block : blocks)
      shaleFree(block, "");
    shaleFree(blocks[50], "");
  };
  EXPECT_EQ(call(1, freeTwice), "this buffer has already been freed");
}

} // namespace
