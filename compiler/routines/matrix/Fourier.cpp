// Discrete Fourier transforms, by the KISS FFT that Eigen includes.
#include "compiler/routines/matrix/Batch.h"

#include <unsupported/Eigen/FFT>

#include <optional>

namespace remx::routines {
namespace {

/// A last axis of 2 holds real and imaginary parts. `roots` are the powers of the root of unity,
/// which `Eigen::FFT` would compute again on every call.
template <typename T>
void fourier(Items items, In<T, 3> signals, In<T, 2> roots, Out<T, 3> spectra, Heaps heaps,
             Faults faults, bool inverse) {
  using Complex = std::complex<T>;
  auto numbersOf = [](In<T, 2> pairs) { return reinterpret_cast<const Complex *>(pairs.data); };
  int64_t length = roots.shape[0];
  std::optional<Eigen::internal::kiss_cpx_fft<T>> plan;
  forEachMatrix(items, signals.shape[0], heaps, faults, [&](int64_t at) {
    if (length == 1) {
      copyInto(spectra[at], signals[at]);
      return true;
    }
    if (!plan) {
      plan.emplace().m_inverse = inverse;
      plan->m_twiddles.assign(numbersOf(roots), numbersOf(roots) + length);
      plan->factorize(int(length));
    }
    plan->work(0, reinterpret_cast<Complex *>(spectra[at].data), numbersOf(signals[at]), 1, 1);
    return true;
  });
}

} // namespace

REMX_FLOAT_ROUTINES(fourier, fourier)

} // namespace remx::routines
