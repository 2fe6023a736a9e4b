// Imports the operators that read no elements.
#include "frontends/mxnet/Call.h"
#include "frontends/mxnet/Variables.h"

#include <cmath>

using namespace mlir;

namespace remx::mxnet {
namespace {

Value fillWith(Call &call, double value) {
  std::optional<Ints> shape = markUnknownExtents(call.graph, call.tuple("shape"));
  call.demand("shape", shape || !call.has("shape"));
  return call.make<mx::FillOp>(value, shape.value_or(Ints()),
                               call.dtype(call.builder.getF32Type()));
}

ImportFn fill(double value) {
  return [=](Call &call) { return fillWith(call, value); };
}

Value full(Call &call) { return fillWith(call, call.real("value")); }

ImportFn fillLike(double value) {
  return [=](Call &call) { return call.make<mx::FillLikeOp>(call.input(), value); };
}

Value fullLike(Call &call) {
  return call.make<mx::FillLikeOp>(call.castIfAsked(call.input()), call.real("fill_value"));
}

Value arange(Call &call) {
  double start = call.real("start");
  double step = call.real("step", 1);
  int64_t repeat = call.integer("repeat", 1);
  int64_t length = mx::unknownExtent;
  if (bool isInferred = call.flag("infer_range"); call.has("stop") || !isInferred) {
    // One bound alone is the stop.
    double stop = call.has("stop") ? call.real("stop") : std::exchange(start, 0);
    double count = std::ceil((stop - start) / step);
    if (count >= 1 && count <= INT32_MAX)
      length = int64_t(count) * repeat;
    else
      call.refuse("attributes 'start', 'stop' and 'step' give an empty or endless range");
  }
  return call.make<mx::ArangeOp>(start, step, repeat, length,
                                 call.dtype(call.builder.getF32Type()));
}

Value arangeLike(Call &call) {
  return call.make<mx::ArangeLikeOp>(call.input(), call.real("start", 0), call.real("step", 1),
                                     call.integer("repeat", 1), call.optionalInteger("axis"));
}

Value shapeArray(Call &call) { return call.make<mx::ShapeArrayOp>(call.input()); }

Value sizeArray(Call &call) {
  return call.make<mx::ShapeArrayOp>(call.reshape(call.input(), {mx::Infer}));
}

} // namespace

std::vector<Operator> creationOperators() {
  return {
      {"_zeros _zeros_without_dtype _npi_zeros", fill(0)},
      {"_ones _npi_ones", fill(1)},
      {"_full _npi_full", full},
      {"zeros_like", fillLike(0)},
      {"ones_like", fillLike(1)},
      {"_npi_full_like", fullLike},
      {"_arange _npi_arange", arange},
      {"_contrib_arange_like _npx_arange_like", arangeLike},
      {"shape_array _npx_shape_array", shapeArray},
      {"size_array", sizeArray},
  };
}

} // namespace remx::mxnet
