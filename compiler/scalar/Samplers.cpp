// The distributions that take a loop to draw from. A vector goes round until its last lane is done.
#include "compiler/scalar/Control.h"
#include "compiler/scalar/Expansions.h"
#include "compiler/scalar/Functions.h"
#include "compiler/scalar/Random.h"

namespace remx::scalar {
namespace {

/// From this mean on, counts are drawn by rejection rather than by walking up from 0.
constexpr double largeMean = 10;

/// In the lanes that are `wanted`, the first candidate that is not NaN. Elsewhere NaN.
Scalar firstAccepted(Scalar key, Scalar counter, Scalar wanted,
                     llvm::function_ref<Scalar(Draws &)> candidate) {
  // Each attempt succeeds more often than not, unless the parameters overflow.
  constexpr int mostAttempts = 64;
  constexpr int keysPerAttempt = 4;
  State last = repeatWhile(
      {Scalar(NAN).like(key.reinterpret()), Scalar(1).like(key)},
      [&](const State &state) { return wanted & isNan(state[0]) & (state[1] <= mostAttempts); },
      [&](const State &state) -> State {
        Draws draws(key + state[1] * keysPerAttempt, counter, 1);
        return {candidate(draws), state[1] + 1};
      });
  return last[0];
}

/// Inverts a distribution of counts with a small mean, where 0 has the probability `atZero`, and k
/// has `ratio(k)` times that of k - 1.
Scalar walkUp(Scalar uniform, Scalar wanted, Scalar atZero,
              llvm::function_ref<Scalar(Scalar)> ratio) {
  State last = repeatWhile(
      {Scalar(0).like(uniform), atZero, uniform},
      // Rounding may leave more of the uniform than the whole tail takes away.
      [&](const State &state) { return wanted & (state[2] > state[1]) & (state[1] > 1e-18); },
      [&](const State &state) -> State {
        Scalar count = state[0] + 1;
        return {count, state[1] * ratio(count), state[2] - state[1]};
      });
  return last[0];
}

/// Hörmann's transformed rejection (1993), whose hat has this form for both of his distributions.
struct Hat {
  Scalar a, b, centre, height;

  Scalar tryOnce(Draws &draws, Scalar largest,
                 llvm::function_ref<Scalar(Scalar)> logProbability) const {
    Scalar u = draws.uniform(64) - 0.5;
    Scalar edge = 0.5 - abs(u);
    Scalar count = floor((2 * a / edge + b) * u + centre);
    Scalar level = log(draws.uniform(64) * height / (a / (edge * edge) + b));
    Scalar isAccepted = (count >= 0) & (count <= largest) & (level <= logProbability(count));
    return select(isAccepted, count, NAN);
  }
};

} // namespace

/// Marsaglia and Tsang's method (2000).
Scalar expandGamma(Scalar key, Scalar counter, Scalar shape) {
  Scalar d = select(shape < 1, shape + 1, shape) - 1. / 3;
  Scalar c = 1 / sqrt(9 * d);
  Scalar sample = firstAccepted(key, counter, shape >= 0, [&](Draws &draws) {
    Scalar x = draws.normal(64);
    Scalar v = wholePower(1 + c * x, 3);
    return select(-draws.exponential(64) < 0.5 * x * x + d * (1 - v + log(v)), d * v, NAN);
  });
  auto shrink = [&]() -> State {
    return {sample * exp(-Draws(key, counter).exponential(64) / shape)};
  };
  return selectRare(shape < 1, shrink, {sample})[0];
}

Scalar expandPoisson(Scalar key, Scalar counter, Scalar mean) {
  Scalar isSmall = (mean >= 0) & (mean < largeMean);
  Scalar walked = walkUp(Draws(key, counter).uniform(64), isSmall, exp(-mean),
                         [&](Scalar count) { return mean / count; });
  Scalar rejected = firstAccepted(key, counter, mean >= largeMean, [&](Draws &draws) {
    Scalar b = 0.931 + 2.53 * sqrt(mean);
    Hat hat{-0.059 + 0.02483 * b, b, mean + 0.43, 1.1239 + 1.1328 / (b - 3.4)};
    return hat.tryOnce(draws, HUGE_VAL, [&](Scalar count) {
      return count * log(mean) - mean - logGamma(count + 1);
    });
  });
  return select(isSmall, walked, rejected);
}

Scalar expandBinomial(Scalar key, Scalar counter, Scalar trials, Scalar chance) {
  // Of successes and failures, the rarer are counted.
  Scalar n = floor(trials);
  Scalar p = min(chance, 1 - chance);
  Scalar odds = p / (1 - p);
  Scalar isValid = (n >= 0) & (p >= 0);
  Scalar isSmall = isValid & (n * p < largeMean);
  Scalar walked = walkUp(Draws(key, counter).uniform(64), isSmall, exp(n * log1p(-p)),
                         [&](Scalar count) { return (n + 1 - count) / count * odds; });
  Scalar rejected = firstAccepted(key, counter, isValid & ~isSmall, [&](Draws &draws) {
    Scalar deviation = sqrt(n * p * (1 - p));
    Scalar b = 1.15 + 2.53 * deviation;
    Hat hat{-0.0873 + 0.0248 * b + 0.01 * p, b, n * p + 0.5, (2.83 + 5.1 / b) * deviation};
    auto logWeight = [&](Scalar count) {
      return count * log(odds) - logGamma(count + 1) - logGamma(n - count + 1);
    };
    return hat.tryOnce(
        draws, n, [&](Scalar count) { return logWeight(count) - logWeight(floor((n + 1) * p)); });
  });
  Scalar rarer = select(isSmall, min(walked, n), rejected);
  return select(chance > 0.5, n - rarer, rarer);
}

} // namespace remx::scalar
