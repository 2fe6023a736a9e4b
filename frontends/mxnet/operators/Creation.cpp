// Imports the operators that read no elements.
#include "frontends/mxnet/Tensor.h"
#include "frontends/mxnet/Variables.h"

#include <cmath>
#include <numbers>

using namespace mlir;

namespace remx::mxnet {
namespace {

Type dtypeOrFloat(Call &call) { return call.dtype(call.builder.getF32Type()); }

Value fillWith(Call &call, double value) {
  std::optional<Ints> shape = markUnknownExtents(call.graph, call.tuple("shape"));
  call.demand("shape", shape || !call.has("shape"));
  return call.make<mx::FillOp>(value, shape.value_or(Ints()), dtypeOrFloat(call));
}

ImportFn fill(double value) {
  return [=](Call &call) { return fillWith(call, value); };
}

/// MXNet 2.0 stores a number under three names, and `value_type` says which of them counts.
double typedNumber(Call &call, StringRef plain, const std::array<StringRef, 3> &typed) {
  if (!call.has("value_type"))
    return call.real(plain);
  call.ignore(typed);
  return call.real(typed[call.choice<size_t>("value_type", {{"0", 0}, {"1", 1}, {"2", 2}})]);
}

Value full(Call &call) {
  return fillWith(call, typedNumber(call, "value", {"int_value", "uint_value", "double_value"}));
}

int64_t extent(Call &call, StringRef key, std::optional<int64_t> otherwise = {}) {
  int64_t value = call.integer(key, otherwise);
  call.demand(key, value >= 0);
  return value;
}

ImportFn fillLike(double value) {
  return [=](Call &call) {
    // GluonCV's CenterNet passes a `dtype`, which has no effect in MXNet.
    call.ignoreAll();
    return call.make<mx::FillLikeOp>(call.input(), value);
  };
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
    if (step != 0 && count <= INT32_MAX && (count >= 1 || call.graph.numpyShapes))
      length = int64_t(std::max(count, 0.0)) * repeat;
    else
      call.refuse("attributes 'start', 'stop' and 'step' give an empty or endless range");
  }
  return call.make<mx::ArangeOp>(start, step, repeat, length, dtypeOrFloat(call));
}

Value arangeLike(Call &call) {
  return call.make<mx::ArangeLikeOp>(call.input(), call.real("start", 0), call.real("step", 1),
                                     call.integer("repeat", 1), call.optionalInteger("axis"));
}

Value shapeArray(Call &call) { return call.make<mx::ShapeArrayOp>(call.input()); }

Value sizeArray(Call &call) {
  return call.make<mx::ShapeArrayOp>(call.reshape(call.input(), {mx::Infer}));
}

/// In float64.
Tensor evenlySpaced(Call &call) {
  double start = typedNumber(call, "start", {"start_int", "start_uint", "start_double"});
  double stop = typedNumber(call, "stop", {"stop_int", "stop_uint", "stop_double"});
  int64_t count = extent(call, "num");
  int64_t steps = call.flag("endpoint", true) ? count - 1 : count;
  Tensor values = Tensor::arange(call, count, call.builder.getF64Type(), start,
                                 steps > 0 ? (stop - start) / double(steps) : 0);
  if (steps < 1 || !call.has("value_type"))
    return values;
  // MXNet 2.0 ends on the very number.
  return (values.positions(0) == double(steps)).where(values.filled(stop), values);
}

Value linspace(Call &call) { return evenlySpaced(call).as(dtypeOrFloat(call)); }

Value logspace(Call &call) {
  return evenlySpaced(call)
      .combine(mx::BinaryKind::Power, call.real("base", 10), /*reversed=*/true)
      .as(dtypeOrFloat(call));
}

/// A sum of cosines, whose kth term has k periods and the weight `weights[k]`.
ImportFn window(const std::vector<double> &weights) {
  return [=](Call &call) -> Value {
    int64_t count = std::max<int64_t>(call.integer("M"), 0);
    Tensor sum = Tensor::fill(call, count > 1 ? weights[0] : 1, call.builder.getF64Type(), {count});
    for (size_t k = 1; k < weights.size() && count > 1; ++k) {
      double step = 2 * std::numbers::pi * double(k) / double(count - 1);
      Tensor angles = Tensor::arange(call, count, call.builder.getF64Type(), 0, step);
      sum = sum + angles.map(mx::UnaryKind::Cos) * weights[k];
    }
    return sum.as(dtypeOrFloat(call));
  };
}

/// How far each element of a matrix lies above the main diagonal.
Tensor heights(Call &call, int64_t rows, int64_t columns) {
  Type type = call.builder.getI32Type();
  return Tensor::arange(call, columns, type) -
         Tensor::arange(call, rows, type).apply<mx::ExpandDimsOp>(1);
}

Value eye(Call &call) {
  int64_t rows = extent(call, "N");
  int64_t columns = extent(call, "M", rows);
  if (columns == 0 && call.node.op == "_eye")
    columns = rows;
  return (heights(call, rows, columns) == double(call.integer("k", 0))).as(dtypeOrFloat(call));
}

Value identity(Call &call) {
  Ints shape = call.tuple("shape");
  call.demand("shape", shape.size() == 2 && std::min(shape[0], shape[1]) >= 0);
  shape.resize(2);
  return (heights(call, shape[0], shape[1]) == 0).as(dtypeOrFloat(call));
}

Tensor lowerTriangle(Call &call, StringRef rowsKey, StringRef columnsKey) {
  int64_t rows = extent(call, rowsKey);
  return heights(call, rows, extent(call, columnsKey, rows)) <= double(call.integer("k", 0));
}

Value tri(Call &call) { return lowerTriangle(call, "N", "M").as(dtypeOrFloat(call)); }

Outputs trilIndices(Call &call) {
  Tensor pairs(call, call.make<mx::CoordinatesOp>(mx::CoordinateKind::Nonzero,
                                                  lowerTriangle(call, "n", "m")));
  return ValueRange{pairs.slice(1, 0, 1).flatten(), pairs.slice(1, 1, 2).flatten()};
}

Value indices(Call &call) {
  Ints shape = call.tuple("dimensions");
  call.demand("dimensions", llvm::all_of(shape, [](int64_t size) { return size >= 0; }));
  Type type = call.dtype(call.builder.getI32Type());
  Tensor all(call, call.make<mx::CoordinatesOp>(mx::CoordinateKind::All,
                                                Tensor::fill(call, 0, type, shape)));
  return all.arrange(mx::Arrangement::Move, {-1}, {0}).as(type);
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
      {"_linspace _npi_linspace", linspace},
      {"_npi_logspace", logspace},
      {"_npi_hanning", window({0.5, -0.5})},
      {"_npi_hamming", window({0.54, -0.46})},
      {"_npi_blackman", window({0.42, -0.5, 0.08})},
      {"_eye _npi_eye", eye},
      {"_npi_identity", identity},
      {"_npi_tri", tri},
      {"_npi_tril_indices", trilIndices, {}, [](const Node &) { return unnamedOutputs(2); }},
      {"_npi_indices", indices},
  };
}

} // namespace remx::mxnet
