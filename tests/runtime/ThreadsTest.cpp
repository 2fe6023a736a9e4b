#include "tests/runtime/FailsWith.h"
#include "tests/runtime/TestModule.h"

#include <latch>
#include <mutex>
#include <numeric>
#include <set>
#include <thread>

#include <sys/wait.h>
#include <xmmintrin.h>

using namespace remx;
using namespace remx::test;
using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::Pair;

namespace {

using Ranges = std::multiset<std::pair<int64_t, int64_t>>;

void runOnce(int threads, const std::function<void(const HostCall &)> &body) {
  auto program = [&](const HostCall &call) {
    call.reserve(0, 64);
    body(call);
    return 0;
  };
  loadProgram(makeManifest(), program).run({}, {.threads = threads});
}

/// The ranges that one launch's kernel is called with.
Ranges partsOf(int threads, int64_t items, int64_t cycles = expensive) {
  Ranges ranges;
  std::mutex mutex;
  runOnce(threads, [&](const HostCall &call) {
    call.launch(items, cycles, [&](int64_t begin, int64_t end, void *) {
      std::lock_guard lock(mutex);
      ranges.emplace(begin, end);
    });
  });
  return ranges;
}

/// Calls `body(scratch)` on `threads` threads at once. It hangs unless all of them take part.
void onEveryThread(int threads, const std::function<void(void *)> &body) {
  std::latch arrived(threads);
  runOnce(threads, [&](const HostCall &call) {
    call.launch(threads, expensive, [&](int64_t, int64_t, void *scratch) {
      arrived.arrive_and_wait();
      body(scratch);
    });
  });
}

/// Outputs 0 + 1 + ... + 999, from a chain of launches that each read what other threads wrote.
Module makeSummingModule() {
  return loadProgram(makeManifest({}, {{"sum", format::DType::I64}}), [](const HostCall &call) {
    constexpr int64_t size = 1000;
    int64_t *from = call.reserve<int64_t>(2 * size * sizeof(int64_t)), *to = from + size;
    std::iota(from, to, -20);
    for (int pass = 0; pass < 20; ++pass, std::swap(from, to))
      call.launch(size, expensive, [&](int64_t begin, int64_t end, void *) {
        for (int64_t i = begin; i < end; ++i)
          to[i] = from[size - 1 - i] + 1;
      });
    *call.output<int64_t>(0, {}) = std::accumulate(from, from + size, int64_t{0});
    return 0;
  });
}

bool sumsCorrectly(const Module &module) {
  return module.run({}, {.threads = 3})[0].values<int64_t>()[0] == 499'500;
}

TEST(Launch, SplitsIntoOneEqualPartForEachThread) {
  EXPECT_THAT(partsOf(4, 10), ElementsAre(Pair(0, 3), Pair(3, 6), Pair(6, 8), Pair(8, 10)));
  EXPECT_THAT(partsOf(4, 2), ElementsAre(Pair(0, 1), Pair(1, 2)));
  EXPECT_THAT(partsOf(1, 10), ElementsAre(Pair(0, 10)));
  EXPECT_THAT(partsOf(4, 0), ElementsAre());
}

TEST(Launch, KeepsShortKernelsWhole) { EXPECT_THAT(partsOf(4, 10, 100), ElementsAre(Pair(0, 10))); }

TEST(Launch, RefusesANegativeThreadCount) {
  EXPECT_THAT([] { partsOf(-1, 1); }, failsWith(REMX_ERROR_ARGUMENT, "thread count is -1"));
}

TEST(Launch, GivesEachThreadItsOwnScratch) {
  std::set<void *> seen;
  std::mutex mutex;
  onEveryThread(4, [&](void *scratch) {
    std::lock_guard lock(mutex);
    seen.insert(scratch);
  });
  EXPECT_EQ(seen.size(), 4);
}

TEST(Launch, FlushesDenormalsOnEveryThreadAndRestoresTheCallersMode) {
  unsigned original = _mm_getcsr(), callers = original | _MM_ROUND_TOWARD_ZERO;
  _mm_setcsr(callers);
  onEveryThread(3, [](void *) {
    volatile float denormal = 1e-40F;
    EXPECT_EQ(denormal * 1e10F, 0);
    EXPECT_EQ(_MM_GET_ROUNDING_MODE(), _MM_ROUND_NEAREST);
  });
  EXPECT_EQ(_mm_getcsr() & ~_MM_EXCEPT_MASK, callers & ~_MM_EXCEPT_MASK);
  _mm_setcsr(original);
}

TEST(Pool, WorkersSleepWhenIdleAndWakeAgain) {
  onEveryThread(3, [](void *) {});
  std::this_thread::sleep_for(100ms);
  std::clock_t before = std::clock();
  std::this_thread::sleep_for(100ms);
  EXPECT_LT(std::clock() - before, CLOCKS_PER_SEC / 100);
  onEveryThread(3, [](void *) {});
}

TEST(Pool, ARunThatFindsItBusyStaysOnItsOwnThread) {
  runOnce(2, [](const HostCall &call) {
    call.launch(2, expensive, [](auto...) {});
    std::thread([] { EXPECT_THAT(partsOf(2, 10), ElementsAre(Pair(0, 10))); }).join();
  });
  EXPECT_EQ(partsOf(2, 10).size(), 2);
}

TEST(Pool, TenThreadsShareTwentyModulesAndFreeThemInAnyOrder) {
  std::vector<std::shared_ptr<Module>> modules(20);
  for (auto &module : modules)
    module = std::make_shared<Module>(makeSummingModule());
  std::vector<std::jthread> threads;
  for (int i = 0; i < 10; ++i)
    threads.emplace_back([mine = modules, i]() mutable {
      std::ranges::rotate(mine, mine.begin() + i);
      for (; !mine.empty(); mine.pop_back())
        for (int run = 0; run < 20; ++run)
          EXPECT_TRUE(sumsCorrectly(*mine.back()));
    });
  modules.clear();
}

TEST(Pool, WorksInAChildForkedDuringAnotherThreadsRun) {
  Module module = makeSummingModule();
  std::jthread busy([&](const std::stop_token &stop) {
    while (!stop.stop_requested())
      EXPECT_TRUE(sumsCorrectly(module));
  });
  for (int i = 0; i < 20; ++i) {
    pid_t child = fork();
    if (child == 0) {
      alarm(30);
      onEveryThread(3, [](void *) {});
      _exit(sumsCorrectly(module) ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    ASSERT_EQ(status, 0);
  }
}

} // namespace
