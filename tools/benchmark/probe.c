// Loops that saturate one core's FMA units and its loads. machine.py builds and times them.
#include <stddef.h>

#ifdef __AVX512F__
enum { Lanes = 16 };
#else
enum { Lanes = 8 };
#endif
typedef float Vector __attribute__((vector_size(Lanes * sizeof(float)), aligned(sizeof(float))));

// Enough independent chains to cover the latency of two FMA units.
enum { Chains = 12 };

static void keep(Vector value) { __asm__ volatile("" : : "v"(value)); }

/// Returns the number of floating-point operations done.
double multiplyAdd(size_t steps, float factor) {
  Vector sums[Chains];
  for (int chain = 0; chain < Chains; ++chain)
    sums[chain] = (Vector){0} + (float)chain;
  for (size_t step = 0; step < steps; ++step)
    for (int chain = 0; chain < Chains; ++chain)
      sums[chain] = sums[chain] * factor + factor;
  for (int chain = 0; chain < Chains; ++chain)
    keep(sums[chain]);
  return 2.0 * Lanes * Chains * (double)steps;
}

/// Returns the number of bytes read.
double readMemory(const Vector *data, size_t bytes, size_t passes) {
  const size_t count = bytes / sizeof(Vector);
  for (size_t pass = 0; pass < passes; ++pass)
    for (size_t index = 0; index < count; ++index)
      keep(data[index]);
  return (double)(count * sizeof(Vector) * passes);
}
