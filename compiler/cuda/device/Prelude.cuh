// What remx's generated kernels call. NVRTC has no standard headers, so this needs none.

#define REMX_INLINE __device__ __forceinline__

using int8_t = signed char;
using int16_t = short;
using int32_t = int;
using int64_t = long long;
using uint8_t = unsigned char;
using uint16_t = unsigned short;
using uint32_t = unsigned int;
using uint64_t = unsigned long long;

// These are only stored and converted.
struct Half {
  uint16_t bits;
};
struct BFloat {
  uint16_t bits;
};

// Memory

using Pointer = char *;

REMX_INLINE Pointer sharedMemory() {
  extern __shared__ __align__(16) char sharedBytes[];
  return sharedBytes;
}

template <typename T>
REMX_INLINE Pointer advance(Pointer base, uint64_t count) {
  return Pointer((T *)base + int64_t(count));
}
template <typename T>
REMX_INLINE T load(Pointer address) {
  return *(T *)address;
}
template <typename T>
REMX_INLINE T loadIf(bool wanted, Pointer address, T otherwise) {
  return wanted ? load<T>(address) : otherwise;
}
template <typename T>
REMX_INLINE void store(Pointer address, T value) {
  *(T *)address = value;
}

template <typename T>
struct __align__(sizeof(T) < 4 ? 4 * sizeof(T) : 16) Pack {
  T lanes[4];
};

template <typename T>
REMX_INLINE T laneOf(const Pack<T> &pack, uint64_t lane) {
  return pack.lanes[lane];
}
template <typename T>
REMX_INLINE Pack<T> loadPack(Pointer address) {
  return load<Pack<T>>(address);
}
template <typename T>
REMX_INLINE void storePack(Pointer address, T a, T b, T c, T d) {
  store(address, Pack<T>{{a, b, c, d}});
}

#ifdef __CUDA_ARCH__
// Lets the next kernel start, too. No pointer may be `restrict`, or loads would move above this.
REMX_INLINE void awaitEarlierKernels() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

// To shared memory. They run beside the thread where the card can do that.
namespace copies {
#if __CUDA_ARCH__ >= 800
template <int Bytes>
REMX_INLINE void start(Pointer target, Pointer source, bool exists) {
  auto place = uint32_t(__cvta_generic_to_shared(target));
  if (Bytes == 16)
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(place), "l"(source),
                 "r"(exists ? 16 : 0));
  else
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4, %2;" ::"r"(place), "l"(source),
                 "r"(exists ? 4 : 0));
}
REMX_INLINE void closeGroup() { asm volatile("cp.async.commit_group;"); }
template <int Groups>
REMX_INLINE void awaitAllBut() {
  asm volatile("cp.async.wait_group %0;" ::"n"(Groups) : "memory");
}
#else
template <int Bytes>
REMX_INLINE void start(Pointer target, Pointer source, bool exists) {
  if (Bytes == 16)
    store(target, loadIf(exists, source, Pack<float>{}));
  else
    store(target, loadIf(exists, source, 0.0f));
}
REMX_INLINE void closeGroup() {}
template <int Groups>
REMX_INLINE void awaitAllBut() {}
#endif
} // namespace copies
#endif

template <typename T, typename... Rest>
REMX_INLINE T nth(uint64_t position, T first, Rest... rest) {
  const T all[] = {first, rest...};
  return all[position];
}

// The value of the thread whose number in the warp differs in the bits of `distance`.
template <typename T>
REMX_INLINE T exchange(T value, uint32_t distance) {
  return T(__shfl_xor_sync(0xffffffffu, +value, int(distance)));
}

// Arithmetic, under the names of MLIR's ops. Integers are kept unsigned.

namespace arith {

REMX_INLINE int32_t asSigned(bool x) { return -int32_t(x); }
REMX_INLINE int8_t asSigned(uint8_t x) { return int8_t(x); }
REMX_INLINE int16_t asSigned(uint16_t x) { return int16_t(x); }
REMX_INLINE int32_t asSigned(uint32_t x) { return int32_t(x); }
REMX_INLINE int64_t asSigned(uint64_t x) { return int64_t(x); }

template <typename To, typename From>
REMX_INLINE To bitcast(From x) {
  To result;
  memcpy(&result, &x, sizeof result);
  return result;
}

#define REMX_BINARY(Result, name, value)                                                           \
  template <typename T>                                                                            \
  REMX_INLINE Result name(T a, T b) {                                                              \
    return Result(value);                                                                          \
  }
REMX_BINARY(T, divsi, asSigned(a) / asSigned(b))
REMX_BINARY(T, remsi, asSigned(a) % asSigned(b))
REMX_BINARY(T, shrsi, asSigned(a) >> b)
REMX_BINARY(T, maxsi, asSigned(a) > asSigned(b) ? a : b)
REMX_BINARY(T, minsi, asSigned(a) < asSigned(b) ? a : b)
REMX_BINARY(T, maxui, a > b ? a : b)
REMX_BINARY(T, minui, b > a ? a : b)
REMX_BINARY(T, maximumf, a != a || a > b ? a : b)
REMX_BINARY(T, minimumf, a != a || b > a ? a : b)
REMX_BINARY(T, maxnumf, b != b || a > b ? a : b)
REMX_BINARY(T, minnumf, b != b || b > a ? a : b)
REMX_BINARY(bool, slt, asSigned(a) < asSigned(b))
REMX_BINARY(bool, sle, asSigned(a) <= asSigned(b))
REMX_BINARY(bool, sgt, asSigned(a) > asSigned(b))
REMX_BINARY(bool, sge, asSigned(a) >= asSigned(b))
REMX_BINARY(bool, uno, a != a || b != b)
REMX_BINARY(bool, ord, a == a && b == b)
REMX_BINARY(bool, one, b > a || a > b)
REMX_BINARY(bool, ueq, !one(a, b))
REMX_BINARY(bool, ult, !(a >= b))
REMX_BINARY(bool, ule, !(a > b))
REMX_BINARY(bool, ugt, !(b >= a))
REMX_BINARY(bool, uge, !(b > a))

#ifdef __CUDA_ARCH__
REMX_INLINE float halfToFloat(uint16_t bits) {
  float x;
  asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
  return x;
}
REMX_INLINE uint16_t roundToHalf(float x) {
  uint16_t bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
  return bits;
}
REMX_INLINE uint16_t roundToHalf(double x) {
  uint16_t bits;
  asm("cvt.rn.f16.f64 %0, %1;" : "=h"(bits) : "d"(x));
  return bits;
}
#endif

// Assigns a number to any type.
template <typename To, typename From>
REMX_INLINE void convert(To &to, From x) {
  to = To(x);
}
template <typename From>
REMX_INLINE void convert(Half &to, From x) {
  to = {roundToHalf(x * 1.0f)};
}
template <typename From>
REMX_INLINE void convert(BFloat &to, From x) {
  auto bits = bitcast<uint32_t>(float(x));
  to = {uint16_t(x != x ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16)};
}

template <typename T>
REMX_INLINE T asNumber(T x) {
  return x;
}
REMX_INLINE float asNumber(Half x) { return halfToFloat(x.bits); }
REMX_INLINE float asNumber(BFloat x) { return bitcast<float>(uint32_t(x.bits) << 16); }

#define REMX_CAST(name, value)                                                                     \
  template <typename To, typename From>                                                            \
  REMX_INLINE To name(From x) {                                                                    \
    To result;                                                                                     \
    convert(result, value);                                                                        \
    return result;                                                                                 \
  }
REMX_CAST(extf, asNumber(x))
REMX_CAST(truncf, asNumber(x))
REMX_CAST(extsi, asSigned(x))
REMX_CAST(trunci, x &From(To(~0ull)))
REMX_CAST(sitofp, asSigned(x))
REMX_CAST(uitofp, x)
REMX_CAST(fptosi, decltype(asSigned(To()))(asNumber(x)))
REMX_CAST(fptoui, asNumber(x))

} // namespace arith

namespace math {

#define REMX_UNARY(name, value)                                                                    \
  template <typename T>                                                                            \
  REMX_INLINE T name(T x) {                                                                        \
    return T(value);                                                                               \
  }
REMX_UNARY(absf, ::fabs(x))
REMX_UNARY(absi, arith::asSigned(x) < 0 ? -x : x)
REMX_UNARY(ceil, ::ceil(x))
REMX_UNARY(cttz, x == 0 ? 8 * sizeof(T) : __ffsll(x) - 1)
REMX_UNARY(floor, ::floor(x))
REMX_UNARY(round, ::round(x))
REMX_UNARY(roundeven, ::rint(x))
REMX_UNARY(sqrt, ::sqrt(x))
REMX_UNARY(trunc, ::trunc(x))
REMX_BINARY(T, copysign, ::copysign(a, b))

REMX_INLINE float fma(float a, float b, float c) { return ::fmaf(a, b, c); }
REMX_INLINE double fma(double a, double b, double c) { return ::fma(a, b, c); }

} // namespace math
