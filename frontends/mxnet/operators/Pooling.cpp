// Imports pooling.
#include "frontends/mxnet/Call.h"

#include <numeric>

using namespace mlir;

namespace remx::mxnet {
namespace {

using mx::PoolKind;

PoolKind readKind(Call &call) {
  using enum PoolKind;
  auto kind = call.choice<PoolKind>("pool_type",
                                    {{"max", Max}, {"avg", Avg}, {"sum", Sum}, {"lp", L2}}, "max");
  call.ignore({"p_value"});
  if (kind != L2)
    return kind;
  return call.choice<PoolKind>("p_value", {{"1", Sum}, {"2", L2}, {"3", L3}});
}

struct Window {
  explicit Window(Call &call)
      : kernel(call.tuple("kernel")), stride(call.tupleOr("stride", kernel.size(), 1)),
        pad(call.tupleOr("pad", kernel.size(), 0)),
        convention(call.choice<mx::Convention>("pooling_convention",
                                               {{"valid", mx::Convention::Valid},
                                                {"full", mx::Convention::Full},
                                                {"same", mx::Convention::Same}},
                                               "valid")) {
    // MXNet reads no more than it has axes, but lets `same` run only with three zeros of padding.
    pad.truncate(std::min(pad.size(), kernel.size()));
  }

  Ints kernel, stride, pad;
  mx::Convention convention;
};

Value pooling(Call &call) {
  PoolKind kind = readKind(call);
  bool excludesPad = !call.flag("count_include_pad", true);
  // MXNet 2.0 shares its attributes between this and adaptive pooling. Each skips the other's.
  call.ignore({"output_size"});
  return call.inLayout([&](auto channelsFirst) {
    Value input = channelsFirst(call.input());
    if (call.flag("global_pool")) {
      call.ignore({"kernel", "stride", "pad", "pooling_convention"});
      return call.make<mx::GlobalPoolingOp>(kind, input);
    }
    Window window(call);
    return call.make<mx::PoolingOp>(kind, input, window.kernel, window.stride, window.pad,
                                    window.convention, excludesPad);
  });
}

/// The old kernel pads with real zeros, and always averages over the whole window.
Value poolingV1(Call &call) {
  if (call.flag("global_pool"))
    return pooling(call);
  PoolKind kind = readKind(call);
  Window window(call);
  Ints width(4, 0);
  for (int64_t amount : window.pad)
    width.append(2, amount);
  Value padded = call.make<mx::PadOp>(mx::PadMode::Constant, call.input(), width, 0.0);
  Value pooled =
      call.make<mx::PoolingOp>(kind == PoolKind::Avg ? PoolKind::Sum : kind, padded, window.kernel,
                               window.stride, Ints(window.pad.size(), 0), window.convention);
  double area = std::accumulate(window.kernel.begin(), window.kernel.end(), 1.0, std::multiplies());
  return kind == PoolKind::Avg ? call.scale(pooled, 1 / area) : pooled;
}

Value adaptivePooling(Call &call) {
  call.ignore({"kernel", "stride", "pad", "pool_type", "global_pool", "pooling_convention",
               "p_value", "count_include_pad"});
  call.demand("layout", !call.has("layout") || call.node.find("layout") == "NCHW");
  Ints size = call.tupleOr("output_size", 1, 1);
  if (size.size() == 1)
    size.assign(2, size.front());
  return call.make<mx::AdaptivePoolingOp>(call.input(), size);
}

} // namespace

std::vector<Operator> poolingOperators() {
  return {
      {"Pooling _npx_pooling", pooling},
      {"Pooling_v1", poolingV1},
      {"_contrib_AdaptiveAvgPooling2D", adaptivePooling},
  };
}

} // namespace remx::mxnet
