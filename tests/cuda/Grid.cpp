// Each thread of a block is a fiber, which runs until it must wait for others. They take their
// turns backwards in every other block, so a missing barrier gives a wrong result in either
// direction.
#include "tests/cuda/Grid.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <memory>
#include <span>
#include <vector>

// Saves the registers that a call preserves, and continues on another stack.
extern "C" void switchStack(void **saved, void *next);
asm(R"(
  .text
  .hidden switchStack
switchStack:
  .irp name, rbx, rbp, r12, r13, r14, r15
  push %\name
  .endr
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  .irp name, r15, r14, r13, r12, rbp, rbx
  pop %\name
  .endr
  ret
)");

namespace remx::emulator {
namespace {

constexpr unsigned warpThreads = 32, mostThreads = 1024;
constexpr size_t stackWords = 32 << 10;

enum class State { Ready, AtBarrier, AtExchange, Done };

struct Fiber {
  void *stack;
  State state;
  unsigned long offered, received;
  int distance;
};

// The driver's lock guards these.
Thread current;
std::array<Fiber, mostThreads> fibers;
void *scheduler;
const Kernel *running;
const long *arguments;

void suspend(State state) {
  Fiber &fiber = fibers[current.number];
  fiber.state = state;
  switchStack(&fiber.stack, scheduler);
}

unsigned long exchange(unsigned long value, int distance) {
  fibers[current.number].offered = value;
  fibers[current.number].distance = distance;
  suspend(State::AtExchange);
  return fibers[current.number].received;
}

void start() {
  running->run(arguments, &current);
  suspend(State::Done);
}

bool allAre(std::span<Fiber> group, State state) {
  return std::ranges::all_of(group, [&](const Fiber &fiber) { return fiber.state == state; });
}

/// Lets go of each group that has all arrived, and says whether there was one.
bool release(std::span<Fiber> block) {
  bool any = allAre(block, State::AtBarrier);
  for (Fiber &fiber : any ? block : std::span<Fiber>())
    fiber.state = State::Ready;
  for (size_t first = 0; first < block.size(); first += warpThreads) {
    std::span warp = block.subspan(first, warpThreads);
    if (!allAre(warp, State::AtExchange))
      continue;
    for (unsigned lane = 0; lane < warpThreads; ++lane) {
      warp[lane].received = warp[lane ^ warp[lane].distance].offered;
      warp[lane].state = State::Ready;
    }
    any = true;
  }
  return any;
}

void runBlock(std::span<Fiber> block, bool backwards) {
  static auto stacks = std::make_unique_for_overwrite<void *[]>(mostThreads * (stackWords + 8));
  for (size_t number = 0; number < block.size(); ++number) {
    // Six registers, where to return to, and a word that aligns the stack as a call would.
    void **top = &stacks[(number + 1) * (stackWords + 8)];
    top[-2] = reinterpret_cast<void *>(start);
    block[number] = {top - 8, State::Ready};
  }
  do {
    for (unsigned turn = 0; turn < block.size(); ++turn) {
      current.number = backwards ? block.size() - 1 - turn : turn;
      if (block[current.number].state == State::Ready)
        switchStack(&scheduler, block[current.number].stack);
    }
  } while (release(block));
  if (!allAre(block, State::Done)) {
    fmt::print(stderr,
               "CUDA emulator: only some threads of block {} reach a barrier or a shuffle\n",
               current.block);
    std::abort();
  }
}

} // namespace

void runGrid(const Kernel &kernel, const long *parameters, unsigned blocks, unsigned threads,
             unsigned sharedBytes) {
  static bool backwards = false;
  running = &kernel;
  arguments = parameters;
  std::vector<char> shared(sharedBytes);
  for (unsigned block = 0; block < blocks; ++block) {
    std::ranges::fill(shared, -1); // As floats, these are NaN.
    current = {block, 0, threads, shared.data(), [] { suspend(State::AtBarrier); }, exchange};
    runBlock(std::span(fibers).first(threads), backwards = !backwards);
  }
}

} // namespace remx::emulator
