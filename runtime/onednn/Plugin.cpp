// Runs the routines of library_calls.h on oneDNN.
#include "runtime/core/Plugin.h"

#include "runtime/format/Error.h"
#include "runtime/onednn/HostThreads.h"
#include "runtime/onednn/PlanCache.h"

#include <oneapi/dnnl/dnnl_threadpool.hpp>

#include <cstring>
#include <unordered_map>

namespace remx::onednn {
namespace {

/// A plan with memory objects for its arguments. Those are mutable, so each session has its own.
class BoundPlan {
public:
  BoundPlan() = default;
  BoundPlan(std::shared_ptr<const CachedPlan> shared, const dnnl::engine &engine)
      : cached(std::move(shared)) {
    auto bind = [&](int argument, const Desc &desc, void *data) {
      return arguments[argument] = dnnl::memory(desc, engine, data);
    };
    const Plan &plan = cached->plan;
    for (const auto &[argument, desc, data] : plan.constants)
      bind(argument, desc, data.get());
    for (const auto &[argument, desc, offset] : plan.operands)
      if (!desc.is_zero())
        operands.emplace_back(bind(argument, desc, DNNL_MEMORY_NONE), offset);
    scratchpadSize = plan.scratchpad.get_size();
    if (scratchpadSize > 0)
      scratchpad = bind(DNNL_ARG_SCRATCHPAD, plan.scratchpad, DNNL_MEMORY_NONE);
  }

  bool matches(const Signature &signature) const { return cached && cached->matches(signature); }

  void execute(const std::byte *frame, const dnnl::stream &stream, plugin::Host &host) {
    for (const auto &[memory, offset] : operands) {
      void *address = nullptr;
      std::memcpy(static_cast<void *>(&address), frame + offset, sizeof address);
      memory.set_data_handle(address);
    }
    if (scratchpadSize > 0)
      scratchpad.set_data_handle(host.workspace(scratchpadSize));
    cached->plan.primitive.execute(stream, arguments);
  }

private:
  std::shared_ptr<const CachedPlan> cached;
  std::unordered_map<int, dnnl::memory> arguments;
  /// Each with the offset of its address in the frame.
  std::vector<std::pair<dnnl::memory, size_t>> operands;
  dnnl::memory scratchpad;
  size_t scratchpadSize = 0;
};

class Session final : public plugin::Session {
public:
  Session(const dnnl::engine &engine, PlanCache &plans)
      : plans(plans), stream(dnnl::threadpool_interop::make_stream(engine, &threads)),
        latest(plans.stepCount()) {}

  void call(size_t step, library::Routine routine, const int64_t *frame,
            plugin::Host &host) override try {
    threads.attach(host);
    Call call{step, host};
    switch (routine) {
    case library::Routine::Convolution:
      return convolve(call, *reinterpret_cast<const library::ConvolutionFrame *>(frame));
    case library::Routine::Matmul:
      return multiply(call, *reinterpret_cast<const library::MatmulFrame *>(frame));
    case library::Routine::Rnn:
      return recur(call, *reinterpret_cast<const library::RnnFrame *>(frame));
    }
    throwError(REMX_ERROR_UNSUPPORTED, "this runtime has no library routine {}",
               fmt::underlying(routine));
  } catch (const dnnl::error &error) {
    throwError(error.status == dnnl_out_of_memory ? REMX_ERROR_MEMORY : REMX_ERROR_INTERNAL,
               "oneDNN failed: {}", error.what());
  }

private:
  struct Call {
    size_t step;
    plugin::Host &host;
  };

  void convolve(Call call, const library::ConvolutionFrame &frame) {
    if (frame.batch > 0 && frame.outChannels > 0 && frame.outSize[0] > 0 && frame.outSize[1] > 0)
      execute(call, frame, offsetof(library::ConvolutionFrame, batch), planConvolution);
  }

  void multiply(Call call, library::MatmulFrame frame) {
    if (frame.batch == 0 || frame.m == 0 || frame.n == 0)
      return;
    // oneDNN would leave the output unwritten. A sum of one zero is the same as a sum of nothing.
    std::vector<float> zeros;
    if (frame.k == 0) {
      zeros.resize(frame.batch * std::max(frame.m, frame.n));
      frame.lhs = frame.rhs = zeros.data();
      frame.k = 1;
      frame.constantRhs = 0;
    }
    execute(call, frame, offsetof(library::MatmulFrame, batch), planMatmul);
  }

  void recur(Call call, const library::RnnFrame &frame) {
    int64_t stateSize = frame.directions * frame.batch * frame.hiddenSize;
    if (frame.steps > 0 && stateSize > 0)
      return execute(call, frame, offsetof(library::RnnFrame, cell), planRnn);
    std::copy_n(frame.state, stateSize, frame.finalState);
    if (frame.cell == library::RnnCell::Lstm)
      std::copy_n(frame.cellState, stateSize, frame.finalCellState);
  }

  template <typename Frame>
  void execute(Call call, const Frame &frame, size_t integersOffset,
               Plan (*makePlan)(const Frame &, Packer &)) {
    std::span<const std::byte> bytes = std::as_bytes(std::span(&frame, 1));
    Signature signature{bytes.subspan(integersOffset), call.host.threadCount()};
    BoundPlan &plan = latest.at(call.step);
    if (!plan.matches(signature)) {
      auto make = [&](Packer &packer) { return makePlan(frame, packer); };
      plan = BoundPlan(plans.get(call.step, signature, stream, make), stream.get_engine());
    }
    plan.execute(bytes.data(), stream, call.host);
  }

  PlanCache &plans;
  HostThreads threads;
  dnnl::stream stream;
  /// What each step ran last, which is found without a lock.
  std::vector<BoundPlan> latest;
};

class Library final : public plugin::Library {
public:
  explicit Library(size_t stepCount) : plans(stepCount) {}

  std::unique_ptr<plugin::Session> openSession() override {
    return std::make_unique<Session>(engine, plans);
  }

private:
  dnnl::engine engine{dnnl::engine::kind::cpu, 0};
  PlanCache plans;
};

} // namespace
} // namespace remx::onednn

remx::plugin::Library *remx_plugin_open_1(size_t stepCount) {
  return new remx::onednn::Library(stepCount);
}
