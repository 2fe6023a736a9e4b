// Imports transforms along the last axis.
#include "frontends/mxnet/Call.h"

using namespace mlir;

namespace remx::mxnet {
namespace {

template <bool inverse>
Value fourier(Call &call) {
  call.ignore({"compute_size"});
  return call.make<mx::FourierOp>(call.input(), inverse);
}

Value countSketch(Call &call) {
  call.ignore({"processing_batch_size"});
  return call.make<mx::CountSketchOp>(call.input(), call.input(1), call.input(2),
                                      call.integer("out_dim"));
}

} // namespace

std::vector<Operator> fourierOperators() {
  return {
      {"_contrib_fft", fourier<false>},
      {"_contrib_ifft", fourier<true>},
      {"_contrib_count_sketch", countSketch},
  };
}

} // namespace remx::mxnet
