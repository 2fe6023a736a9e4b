#include "runtime/onednn/PlanCache.h"

#include <oneapi/dnnl/dnnl_threadpool.h>

#include <mutex>

#include <pthread.h>

namespace remx::onednn {
namespace {

/// Enough for the scales of an image pyramid.
constexpr size_t plansPerStep = 16;

/// One lock for all modules, held across `fork`, so that a child inherits neither a cache nor one
/// of oneDNN's own locks in mid-change. A run whose shapes repeat does not come here.
std::mutex planning;

[[maybe_unused]] const int forkHandlers =
    pthread_atfork([] { planning.lock(); }, [] { planning.unlock(); }, [] { planning.unlock(); });

} // namespace

std::shared_ptr<const CachedPlan> PlanCache::get(size_t step, const Signature &signature,
                                                 dnnl::stream &stream,
                                                 const std::function<Plan(Packer &)> &makePlan) {
  std::lock_guard lock(planning);
  auto &plans = steps.at(step);
  auto found = std::ranges::find_if(plans, [&](auto &plan) { return plan->matches(signature); });
  if (found != plans.end()) {
    plans.splice(plans.begin(), plans, found);
    return plans.front();
  }

  // A primitive fixes its division of work when it is made, from this per-thread setting.
  dnnl_threadpool_interop_set_max_concurrency(signature.threads);
  Packer packer(weights, stream);
  plans.push_front(std::make_shared<CachedPlan>(
      CachedPlan{{signature.integers.begin(), signature.integers.end()},
                 signature.threads,
                 makePlan(packer)}));
  if (plans.size() > plansPerStep)
    plans.pop_back();
  return plans.front();
}

} // namespace remx::onednn
