// Greedy by size (Pisarchyk and Lee, 2020): the largest buffer goes first, and each takes the
// lowest gap that is free for its lifetime. That fixes, at the typical shape, which buffer lies
// above which. Each offset is then the highest end among those below it, which is right for every
// shape but may leave gaps far from the typical one. It is quadratic in the number of buffers.
#include "compiler/Passes.h"
#include "dialects/nn/Hints.h"
#include "remx/abi.h"

#include "llvm/ADT/StringSet.h"

#include <fmt/format.h>

using namespace mlir;

namespace remx {
#define GEN_PASS_DEF_PLANARENAPASS
#include "compiler/Passes.h.inc"

namespace {

using nn::Expr;

struct Buffer {
  exec::BufferOp op;
  Expr bytes;
  int64_t firstUse = 0, lastUse = 0;
  int64_t typicalBytes = 0, typicalOffset = 0;
  Expr offset, end;

  bool livesWith(const Buffer &other) const {
    return firstUse <= other.lastUse && other.firstUse <= lastUse;
  }
};

/// Finds the buffers whose sizes are known at entry, and when each is in use.
class Lifetimes {
public:
  explicit Lifetimes(exec::ProgramOp program) : hints(program) { visit(*program.getBody()); }

  std::vector<Buffer> buffers;

private:
  void visit(Block &block) {
    for (Operation &op : block) {
      ++time;
      if (auto measure = dyn_cast<exec::MeasureOp>(op))
        measured.insert(measure.getName());
      else if (auto buffer = dyn_cast<exec::BufferOp>(op))
        add(buffer);
      else if (auto loop = dyn_cast<exec::LoopOp>(op))
        visitLoop(loop);
      for (Value operand : op.getOperands())
        for (size_t owner : owners.lookup(operand)) {
          buffers[owner].lastUse = time;
          if (isa<exec::OffsetOp, exec::SelectOp>(op))
            owners[op.getResult(0)].push_back(owner);
        }
    }
  }

  /// What a round uses from outside, the next one needs again.
  void visitLoop(exec::LoopOp loop) {
    int64_t start = time;
    size_t outside = buffers.size();
    visit(*loop.getBody());
    for (Buffer &buffer : MutableArrayRef(buffers).take_front(outside))
      if (buffer.lastUse > start)
        buffer.lastUse = time;
  }

  void add(exec::BufferOp op) {
    bool dependsOnData = false;
    op.getBytes().walk([&](const nn::Atom &x) { dependsOnData |= measured.contains(x.name); });
    if (dependsOnData)
      return;
    Expr bytes = nn::ceilDiv(op.getBytes(), abi::alignment) * abi::alignment;
    owners[op] = {buffers.size()};
    buffers.push_back({op, bytes, time, time, std::max(hints(bytes), abi::alignment)});
  }

  nn::Hints hints;
  int64_t time = 0;
  /// The buffers that an address may point into.
  DenseMap<Value, SmallVector<size_t, 1>> owners;
  llvm::StringSet<> measured;
};

/// Sets each typical offset, and returns the buffers from the bottom up.
std::vector<Buffer *> packAtTypicalShape(std::vector<Buffer> &buffers) {
  llvm::stable_sort(
      buffers, [](const Buffer &a, const Buffer &b) { return a.typicalBytes > b.typicalBytes; });
  std::vector<Buffer *> placed;
  for (Buffer &buffer : buffers) {
    for (const Buffer *other : placed)
      if (buffer.livesWith(*other) &&
          other->typicalOffset < buffer.typicalOffset + buffer.typicalBytes)
        buffer.typicalOffset =
            std::max(buffer.typicalOffset, other->typicalOffset + other->typicalBytes);
    placed.insert(
        std::ranges::upper_bound(placed, buffer.typicalOffset, {}, &Buffer::typicalOffset),
        &buffer);
  }
  return placed;
}

struct PlanArenaPass : impl::PlanArenaPassBase<PlanArenaPass> {
  void runOnOperation() override {
    exec::ProgramOp program = getOperation();
    std::vector<Buffer> buffers = Lifetimes(program).buffers;
    std::vector<Buffer *> stack = packAtTypicalShape(buffers);

    // After the inputs, which define the symbols, and the checks, which keep the sizes sane.
    auto start = llvm::find_if_not(*program.getBody(), llvm::IsaPred<exec::InputOp, nn::RequireOp>);
    ImplicitLocOpBuilder builder(program.getLoc(), program.getBody(), start);
    // Naming each maximum keeps the expressions from nesting as deep as the network.
    std::map<Expr, Expr> names;
    auto higher = [&](const Expr &a, const Expr &b) {
      Expr top = nn::max(a, b);
      if (top == a || top == b)
        return top;
      std::string name = fmt::format("arena.{}", names.size());
      auto [entry, isNew] = names.try_emplace(top, Expr::symbol(name));
      if (isNew)
        builder.create<exec::LetOp>(name, top);
      return entry->second;
    };

    Expr total;
    for (auto [height, buffer] : llvm::enumerate(stack)) {
      for (const Buffer *below : ArrayRef(stack).take_front(height))
        if (buffer->livesWith(*below))
          buffer->offset = higher(buffer->offset, below->end);
      buffer->end = buffer->offset + buffer->bytes;
      total = higher(total, buffer->end);
    }

    Value arena = builder.create<exec::ArenaOp>(exec::AddressType::get(&getContext()), total);
    for (Buffer &buffer : buffers) {
      builder.setInsertionPoint(buffer.op);
      buffer.op.replaceAllUsesWith(
          builder.create<exec::OffsetOp>(arena.getType(), arena, buffer.offset).getResult());
      buffer.op.erase();
    }
  }
};

} // namespace
} // namespace remx
