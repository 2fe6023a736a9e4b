// One module's plans, by step and extents.
#pragma once

#include "runtime/onednn/Packer.h"

#include <algorithm>
#include <list>

namespace remx::onednn {

/// All that can differ between two calls of one step, but for the addresses.
struct Signature {
  /// The part of the frame that follows the addresses.
  std::span<const std::byte> integers;
  int threads;
};

struct CachedPlan {
  bool matches(const Signature &signature) const {
    return threads == signature.threads && std::ranges::equal(integers, signature.integers);
  }

  std::vector<std::byte> integers;
  int threads;
  Plan plan;
};

/// Thread-safe. Each step keeps the plans that it used most recently.
class PlanCache {
public:
  explicit PlanCache(size_t stepCount) : steps(stepCount) {}

  size_t stepCount() const { return steps.size(); }

  std::shared_ptr<const CachedPlan> get(size_t step, const Signature &signature,
                                        dnnl::stream &stream,
                                        const std::function<Plan(Packer &)> &makePlan);

private:
  /// Most recently used first.
  std::vector<std::list<std::shared_ptr<const CachedPlan>>> steps;
  PackedWeights weights;
};

} // namespace remx::onednn
