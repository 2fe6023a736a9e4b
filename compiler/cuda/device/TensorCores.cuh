// For each format of factors, `narrow` rounds a word of them, and `multiplyAdd` adds the product of
// a warp's fragments `a` and `b` to the sums `c`. Multiplier.cpp says what each thread holds.

#ifdef __CUDA_ARCH__

#define REMX_MULTIPLY_ADD(instructions)                                                            \
  REMX_INLINE Pack<float> multiplyAdd(uint32_t a0, uint32_t a1, uint32_t a2, uint32_t a3,          \
                                      uint32_t b0, uint32_t b1, float c0, float c1, float c2,      \
                                      float c3) {                                                  \
    asm volatile(instructions                                                                      \
                 : "+f"(c0), "+f"(c1), "+f"(c2), "+f"(c3)                                          \
                 : "r"(a0), "r"(a1), "r"(a2), "r"(a3), "r"(b0), "r"(b1));                          \
    return {{c0, c1, c2, c3}};                                                                     \
  }
#define REMX_MMA(shape, format, factors)                                                           \
  "mma.sync.aligned." shape ".row.col.f32." format "." format ".f32 {%0, %1, %2, %3}, " factors    \
  ", {%0, %1, %2, %3};"
#define REMX_ALL_FACTORS "{%4, %5, %6, %7}, {%8, %9}"

namespace tf32 {
REMX_INLINE uint32_t narrow(float x) {
  uint32_t bits;
  asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(bits) : "f"(x));
  return bits;
}
REMX_MULTIPLY_ADD(REMX_MMA("m16n8k8", "tf32", REMX_ALL_FACTORS))
} // namespace tf32

#define REMX_NARROW(instructions)                                                                  \
  REMX_INLINE uint32_t narrow(float low, float high) {                                             \
    uint32_t bits;                                                                                 \
    asm(instructions : "=r"(bits) : "f"(low), "f"(high));                                          \
    return bits;                                                                                   \
  }

namespace f16 {
#if __CUDA_ARCH__ >= 800
REMX_NARROW("cvt.rn.f16x2.f32 %0, %2, %1;")
REMX_MULTIPLY_ADD(REMX_MMA("m16n8k16", "f16", REMX_ALL_FACTORS))
#else
REMX_INLINE uint32_t narrow(float low, float high) {
  return arith::roundToHalf(low) | uint32_t(arith::roundToHalf(high)) << 16;
}
REMX_MULTIPLY_ADD(REMX_MMA("m16n8k8", "f16", "{%4, %5}, {%8}")
                      REMX_MMA("m16n8k8", "f16", "{%6, %7}, {%9}"))
#endif
} // namespace f16

namespace bf16 {
REMX_NARROW("cvt.rn.bf16x2.f32 %0, %2, %1;")
REMX_MULTIPLY_ADD(REMX_MMA("m16n8k16", "bf16", REMX_ALL_FACTORS))
} // namespace bf16

#endif
