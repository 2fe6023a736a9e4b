// Imports the operators that scan, count or order the elements of a tensor.
#include "frontends/mxnet/Tensor.h"

using namespace mlir;

namespace remx::mxnet {
namespace {

Value cumsum(Call &call) {
  return call.make<mx::CumsumOp>(call.castIfAsked(inputAlongAxis(call)), call.integer("axis", 0));
}

Tensor differences(const Tensor &x, int64_t axis) {
  return x.slice(axis, 1, {}) - x.slice(axis, {}, -1);
}

Value diff(Call &call) {
  constexpr int64_t mostTimes = 64;
  int64_t times = call.integer("n", 1);
  int64_t axis = call.integer("axis", -1);
  call.demand("n", times >= 0 && times <= mostTimes);
  Tensor result = Tensor::input(call);
  for (int64_t done = 0; done < std::min(times, mostTimes); ++done)
    result = differences(result, axis);
  return result;
}

Value ediff1d(Call &call) {
  Tensor flat = Tensor::input(call).flatten();
  SmallVector<Tensor> parts{differences(flat, 0)};
  size_t nextInput = 1;
  for (std::string end : {"to_begin", "to_end"}) {
    auto *place = end == "to_begin" ? parts.begin() : parts.end();
    if (bool isNumber = call.has(end + "_scalar"); call.flag(end + "_arr_given"))
      parts.insert(place, Tensor::input(call, nextInput++).flatten());
    else if (isNumber)
      parts.insert(place, flat.at(0, 0).filled(call.real(end + "_scalar")));
  }
  return Tensor::concat(parts);
}

Value bincount(Call &call) {
  Tensor data = Tensor::input(call);
  Tensor positions = data.asInt64();
  positions = positions.unless((data < 0) | (positions >= INT32_MAX),
                               "the values to count must be from 0 to 2^31 - 2");
  Tensor least =
      Tensor::fill(call, double(call.integer("minlength", 0)), call.builder.getI64Type(), {1});
  Tensor bins = Tensor::concat({positions + 1, least})
                    .reduce(mx::ReduceKind::Max, {0}, /*keepdims=*/true)
                    .apply<mx::MeasureOp>();
  // Without weights, MXNet counts in the type of the data.
  return positions.apply<mx::TallyOp>(bins,
                                      call.flag("has_weights") ? call.input(1) : data.filled(1));
}

Tensor evenEdges(Call &call) {
  int64_t bins = call.integer("bin_cnt");
  SmallVector<double, 4> range = call.reals("range", 0);
  call.demand("bin_cnt", bins > 0);
  call.demand("range", range.size() == 2 && range[0] <= range[1]);
  range.resize(2);
  double margin = range[0] == range[1] ? 0.5 : 0;
  // Dividing last keeps an edge exact where it can be.
  Tensor scaled =
      Tensor::arange(call, bins + 1, call.builder.getF64Type(), (range[0] - margin) * double(bins),
                     range[1] - range[0] + 2 * margin);
  return (scaled / double(bins)).apply<mx::CastLikeOp>(call.input());
}

Outputs histogram(Call &call) {
  Tensor data = Tensor::input(call).flatten();
  Tensor edges = call.has("bin_cnt") ? evenEdges(call) : Tensor::input(call, 1);
  call.demand("range", call.has("range") == call.has("bin_cnt"));
  Tensor starts = edges.slice(0, {}, -1);
  Tensor bin = starts.apply<mx::SearchOp>(data) - 1;
  bin = (data <= edges.at(0, -1)).where(bin, bin.filled(-1));
  return ValueRange{bin.apply<mx::TallyOp>(starts, Value()), edges};
}

Value percentile(Call &call) {
  using enum mx::Interpolation;
  auto interpolation = call.choice<mx::Interpolation>("interpolation",
                                                      {{"linear", Linear},
                                                       {"lower", Lower},
                                                       {"higher", Higher},
                                                       {"midpoint", Midpoint},
                                                       {"nearest", Nearest}},
                                                      "linear");
  bool isFixed = call.has("q_scalar");
  double fixed = call.real("q_scalar", 0);
  call.demand("q_scalar", fixed >= 0 && fixed <= 100);
  Tensor percents =
      isFixed ? Tensor::fill(call, fixed, call.builder.getF64Type()) : Tensor::input(call, 1);
  if (!isFixed)
    percents =
        percents.unless((percents < 0) | (percents > 100), "percentiles must be from 0 to 100");
  return call.make<mx::PercentileOp>(interpolation, call.input(), percents,
                                     call.optionalTuple("axis"), call.flag("keepdims"));
}

constexpr std::array uniqueExtras{"return_index", "return_inverse", "return_counts"};

mx::UniqueOp findUnique(Call &call, Value input, int64_t axis) {
  return call.builder.create<mx::UniqueOp>(call.unknowns(4), input, axis);
}

Outputs unique(Call &call) {
  mx::UniqueOp op = findUnique(call, inputAlongAxis(call), call.integer("axis", 0));
  Outputs outputs = op.getSlices();
  for (auto [key, result] : llvm::zip(uniqueExtras, op.getResults().drop_front()))
    if (call.flag(key))
      outputs.push_back(result);
  return outputs;
}

std::vector<std::string> uniqueOutputs(const Node &node) {
  auto isAsked = [&](StringRef key) { return parseFlag(node.find(key).value_or("")) == true; };
  return unnamedOutputs(1 + llvm::count_if(uniqueExtras, isAsked));
}

Value interp(Call &call) {
  Tensor knots = Tensor::input(call, 0).asFloat64();
  Tensor values = Tensor::input(call, 1).asFloat64();
  // Choosing between them holds both to one shape.
  values = {call, call.make<mx::WhereOp>(knots.filled(1), values, knots)};
  double fixed = call.real("x_scalar", 0);
  Tensor x = call.flag("x_is_scalar") ? Tensor::fill(call, fixed, call.builder.getF64Type())
                                      : Tensor::input(call, 2).asFloat64();
  if (call.has("period")) {
    double period = std::abs(call.real("period"));
    call.demand("period", period > 0);
    call.ignore({"left", "right"});
    x = x % period;
    mx::UniqueOp sorted = findUnique(call, knots % period, 0);
    knots = {call, sorted.getSlices()};
    values = values.take(sorted.getFirsts());
    knots = Tensor::concat({knots.at(0, -1) - period, knots, knots.at(0, 0) + period});
    values = Tensor::concat({values.at(0, -1), values, values.at(0, 0)});
  }
  Tensor above = knots.apply<mx::SearchOp>(x);
  Tensor low = knots.take(above - 1);
  Tensor high = knots.take(above);
  Tensor weight = (x - low) / (high - low);
  Tensor start = values.take(above - 1);
  Tensor result = ((x <= low) | (x > high))
                      .where(start, start * (weight * -1 + 1) + values.take(above) * weight);
  if (call.has("left") && !call.has("period"))
    result = (x < low).where(result.filled(call.real("left")), result);
  if (call.has("right") && !call.has("period"))
    result = (x > high).where(result.filled(call.real("right")), result);
  return result;
}

Outputs hawkes(Call &call) {
  auto inputs = llvm::map_to_vector(llvm::seq<size_t>(8), [&](size_t k) { return call.input(k); });
  return ValueRange(call.builder.create<mx::HawkesOp>(call.unknowns(2), inputs).getResults());
}

std::vector<std::string> hawkesOutputs(const Node &) { return {"output", "out_state"}; }

} // namespace

std::vector<Operator> statisticsOperators() {
  return {
      {"cumsum _np_cumsum _npi_cumsum", cumsum},
      {"_npi_diff", diff},
      {"_npi_ediff1d", ediff1d},
      {"_npi_bincount", bincount},
      {"_histogram _npi_histogram", histogram, {}, [](const Node &) { return unnamedOutputs(2); }},
      {"_npi_percentile", percentile},
      {"_npi_unique", unique, {}, uniqueOutputs},
      {"_npi_interp", interp},
      {"_contrib_hawkesll", hawkes, {}, hawkesOutputs},
  };
}

} // namespace remx::mxnet
