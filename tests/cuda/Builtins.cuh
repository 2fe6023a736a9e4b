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
