// The part of CUDA C++ that remx's kernels use, for the host's compiler.
#include "tests/cuda/Grid.h"

#define __device__
#define __forceinline__ inline
#define __global__
#define __launch_bounds__(threads)
#define __align__(bytes) __attribute__((aligned(bytes)))
#define memcpy __builtin_memcpy

static const remx::emulator::Thread *currentThread;

struct Index {
  unsigned x;
};
#define threadIdx (Index{currentThread->number})
#define blockIdx (Index{currentThread->block})
#define blockDim (Index{currentThread->blockThreads})

// `extern __shared__ char sharedBytes[]` then declares a pointer to the block's memory.
#define __shared__
char (*blockMemory)[];
#define sharedBytes (*blockMemory)

inline void __syncthreads() { currentThread->barrier(); }

template <typename T>
T __shfl_xor_sync(unsigned, T value, int distance) {
  unsigned long bits = 0;
  memcpy(&bits, &value, sizeof value);
  bits = currentThread->exchange(bits, distance);
  memcpy(&value, &bits, sizeof value);
  return value;
}

inline int __ffsll(long long x) { return __builtin_ffsll(x); }
inline unsigned atomicAdd(unsigned *total, unsigned more) { return (*total += more) - more; }

#define BUILTIN(name)                                                                              \
  static float name(float x) { return __builtin_##name##f(x); }                                    \
  static double name(double x) { return __builtin_##name(x); }
BUILTIN(fabs)
BUILTIN(ceil)
BUILTIN(floor)
BUILTIN(round)
BUILTIN(rint)
BUILTIN(sqrt)
BUILTIN(trunc)
static float copysign(float x, float sign) { return __builtin_copysignf(x, sign); }
static double copysign(double x, double sign) { return __builtin_copysign(x, sign); }
extern "C" float fmaf(float, float, float);
extern "C" double fma(double, double, double);

// The prelude has these in PTX.
inline float halfToFloat(unsigned short bits) { return __builtin_bit_cast(_Float16, bits); }
template <typename T>
unsigned short roundToHalf(T x) {
  return __builtin_bit_cast(unsigned short, _Float16(x));
}

inline void awaitEarlierKernels() {}

// A copy spoils its target at once, and arrives as late as it may.
namespace copies {
struct Copy {
  char *target, *source;
  int bytes, group;
};
struct Pending {
  Copy all[256];
  unsigned first, end;
  int groups;
};
static Pending pending[256];

template <int Bytes>
void start(char *target, char *source, bool exists) {
  Pending &own = pending[currentThread->number];
  if (((unsigned long)target | (exists ? (unsigned long)source : 0)) % Bytes ||
      own.end - own.first == 256)
    __builtin_trap();
  __builtin_memset(target, -1, Bytes);
  own.all[own.end++ % 256] = {target, exists ? source : nullptr, Bytes, own.groups};
}
inline void closeGroup() { ++pending[currentThread->number].groups; }
template <int Groups>
void awaitAllBut() {
  Pending &own = pending[currentThread->number];
  for (; own.first != own.end && own.all[own.first % 256].group < own.groups - Groups;
       ++own.first) {
    Copy &copy = own.all[own.first % 256];
    copy.source ? memcpy(copy.target, copy.source, copy.bytes)
                : __builtin_memset(copy.target, 0, copy.bytes);
  }
}
} // namespace copies

// So are the tensor cores. This follows the fragments' layouts in the PTX manual, element by
// element.
template <typename T>
struct Pack;

template <int PerWord, float (*Widen)(unsigned), typename Sums = Pack<float>>
Sums multiplyAddInWarp(unsigned a0, unsigned a1, unsigned a2, unsigned a3, unsigned b0, unsigned b1,
                       float c0, float c1, float c2, float c3) {
  static float a[32][16][8 * PerWord], b[32][8 * PerWord][8];
  unsigned warp = threadIdx.x / 32, group = threadIdx.x % 32 / 4, member = threadIdx.x % 4;
  const unsigned words[] = {a0, a1, a2, a3, b0, b1};
  auto element = [&](int i) { return Widen(words[i / PerWord] >> i % PerWord * 16); };
  for (int i = 0; i < 4 * PerWord; ++i)
    a[warp][group + i / PerWord % 2 * 8][(member + i / PerWord / 2 * 4) * PerWord + i % PerWord] =
        element(i);
  for (int i = 0; i < 2 * PerWord; ++i)
    b[warp][(member + i / PerWord * 4) * PerWord + i % PerWord][group] = element(4 * PerWord + i);
  currentThread->exchange(0, 0);
  Sums sums{{c0, c1, c2, c3}};
  for (int i = 0; i < 4; ++i)
    for (int k = 0; k < 8 * PerWord; ++k)
      sums.lanes[i] += a[warp][group + i / 2 * 8][k] * b[warp][k][2 * member + i % 2];
  currentThread->exchange(0, 0);
  return sums;
}

#define TENSOR_CORES(format, perWord, widened)                                                     \
  namespace format {                                                                               \
  inline float widen(unsigned bits) { return widened; }                                            \
  auto multiplyAdd(auto... registers) { return multiplyAddInWarp<perWord, widen>(registers...); }  \
  }
TENSOR_CORES(tf32, 1, __builtin_bit_cast(float, bits & ~0x1fffu))
TENSOR_CORES(f16, 2, halfToFloat(bits))
TENSOR_CORES(bf16, 2, __builtin_bit_cast(float, bits << 16))

namespace tf32 {
inline unsigned narrow(float x) { return x != x ? ~0u : __builtin_bit_cast(unsigned, x) + 0x1000; }
} // namespace tf32

namespace f16 {
inline unsigned narrow(float low, float high) {
  return roundToHalf(low) | unsigned(roundToHalf(high)) << 16;
}
} // namespace f16

namespace bf16 {
inline unsigned narrow(float low, float high) {
  auto rounded = [](float x) {
    auto bits = __builtin_bit_cast(unsigned, x);
    return x != x ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
  };
  return rounded(low) | rounded(high) << 16;
}
} // namespace bf16

template <typename T>
T toParameter(long word) {
  if constexpr (__is_pointer(T))
    return T(word ^ remx::emulator::deviceTag);
  else
    return T(word);
}

template <typename, int... Positions>
struct Sequence {};

template <auto Function, typename... Parameters, int... Positions>
void callWith(void (*)(Parameters...), const long *words, Sequence<int, Positions...>) {
  Function(toParameter<Parameters>(words[Positions])...);
}

template <auto Function, typename... Parameters>
constexpr remx::emulator::Kernel describe(void (*)(Parameters...)) {
  return {sizeof...(Parameters), [](const long *words, const remx::emulator::Thread *thread) {
            currentThread = thread;
            blockMemory = reinterpret_cast<char (*)[]>(thread->shared);
            callWith<Function>(Function, words,
                               __make_integer_seq<Sequence, int, sizeof...(Parameters)>());
          }};
}
