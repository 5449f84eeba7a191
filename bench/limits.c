// Loops that only multiply, read or copy, to measure the machine. Each returns how many operations or bytes it did.
#include <stddef.h>

#if defined(__AVX512F__)
enum { VectorBytes = 64, Chains = 24 };
#elif defined(__AVX__)
enum { VectorBytes = 32, Chains = 12 };
#elif defined(__aarch64__)
enum { VectorBytes = 16, Chains = 24 };
#else
enum { VectorBytes = 16, Chains = 12 };
#endif

typedef float Vector __attribute__((vector_size(VectorBytes)));

// Enough independent chains of multiply-adds to fill the pipelines. `seed` keeps their values from the compiler.
double multiplyLoop(volatile Vector *seed, size_t bytes, size_t repeats) {
  Vector factor = *seed, sums[Chains];
#pragma unroll
  for (int i = 0; i < Chains; ++i)
    sums[i] = *seed;
  for (size_t repeat = 0; repeat < repeats; ++repeat) {
#pragma unroll
    for (int i = 0; i < Chains; ++i)
      sums[i] = sums[i] * factor + factor;
  }
#pragma unroll
  for (int i = 0; i < Chains; ++i)
    *seed = sums[i];
  return 2.0 * Chains * (VectorBytes / sizeof(float)) * repeats;
}

// Reads four streams at once, which keeps more loads in flight than one does.
double readLoop(volatile Vector *data, size_t bytes, size_t repeats) {
  size_t quarter = bytes / VectorBytes / 4;
  for (size_t repeat = 0; repeat < repeats; ++repeat)
    for (size_t i = 0; i < quarter; ++i)
      (void)data[i], (void)data[quarter + i], (void)data[2 * quarter + i], (void)data[3 * quarter + i];
  return 4.0 * quarter * VectorBytes * repeats;
}

double copyLoop(volatile Vector *data, size_t bytes, size_t repeats) {
  size_t half = bytes / VectorBytes / 2;
  for (size_t repeat = 0; repeat < repeats; ++repeat)
    for (size_t i = 0; i < half; ++i)
      data[half + i] = data[i];
  return 2.0 * half * VectorBytes * repeats;
}
