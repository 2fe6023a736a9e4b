// Drives the stages of a chain, each a function of its own. A tensor between two of them exists
// only as a window of rows in the thread's scratch memory.
//
//   for each band of the last stage's items
//     from last to first: find the items that each stage must have done by then
//     from first to last: slide its window down if it is full, and run the stage on those not done
//     yet
//
// So a thread computes no row twice, and threads repeat only the rows where their shares meet.
#include "compiler/cpu/Kernel.h"
#include "compiler/optimize/Layout.h"
#include "compiler/schedule/Stages.h"

using namespace mlir;

namespace remx::cpu {
namespace {

/// A generated stage. Items and rows count from the top of one image.
struct Callee {
  Value result;
  LLVM::LLVMFuncOp function;
  Layouts layouts;
  LaunchInfo launch;
  Expr height;
  /// How the next stage reads its result, and where that is.
  Reach reach;
  Array window;
  Expr windowRows;
  Value frame;

  Expr items() const { return itemsThrough(height); }
  Expr itemAt(const Expr &row) const {
    const auto &[rows, units, unitsPerItem] = launch.strips;
    return nn::floorDiv(nn::floorDiv(row, rows) * units, unitsPerItem);
  }
  Expr itemsThrough(const Expr &endRow) const {
    const auto &[rows, units, unitsPerItem] = launch.strips;
    return nn::ceilDiv(nn::ceilDiv(endRow, rows) * units, unitsPerItem);
  }
  Expr firstRowOf(const Expr &item) const {
    const auto &[rows, units, unitsPerItem] = launch.strips;
    Expr latest = nn::max(nn::ceilDiv(height, rows) * units - unitsPerItem, 0);
    return nn::floorDiv(nn::min(item * unitsPerItem, latest), units) * rows;
  }
  /// The end of the last strip that the first `count` items touch, which may be past the image.
  Expr endRowOf(const Expr &count) const {
    const auto &[rows, units, unitsPerItem] = launch.strips;
    return nn::ceilDiv(count * unitsPerItem, units) * rows;
  }
  /// The most rows that any `count` items in a row touch.
  Expr rowsOf(int64_t count) const { return endRowOf(count) + launch.strips.rows; }
  Expr clamp(const Expr &row) const { return nn::min(nn::max(row, 0), height); }
};

class ChainGenerator {
public:
  explicit ChainGenerator(Kernel &kernel) : kernel(kernel) {}

  LogicalResult generate(exec::KernelOp source) {
    for (Operation *op = &source.getBody()->front(); op->getNextNode();) {
      ChainStage stage = ChainStage::startingAt(op);
      if (failed(addStage(source, stage)))
        return failure();
      op = stage.back()->getNextNode();
    }
    int64_t band = chooseBand();
    allocateWindows(band);
    for (Callee &stage : stages)
      makeFrame(stage);

    Value result = stages.back().result;
    Expr images = nn::product(ArrayRef(nn::shapeOf(result)).take_front(*imageRankOf(result)));
    kernel.forItems(images, stages.back().items(),
                    [&](const Shape &image, const Expr &first, const Expr &last) {
                      runBands(image[0], first, last, band);
                    });
    return success();
  }

private:
  LogicalResult addStage(exec::KernelOp source, const ChainStage &stage) {
    SetVector<Value> tensors = inputsOf(stage);
    tensors.insert(stage.result());
    Layouts layouts;
    for (Value tensor : tensors)
      layouts[tensor] = isChained(tensor) ? windowStrides(tensor) : kernel.arrayOf(tensor).strides;
    Kernel callee(source, source.getSymName() + "." + Twine(stages.size()), layouts,
                  /*inChain=*/true);
    if (failed(generateStage(callee, stage.front())))
      return failure();
    callee.builder.create<LLVM::ReturnOp>(ValueRange());

    if (!stages.empty()) {
      std::optional<Reach> reach = stage.reachInto(stages.back().result);
      if (!reach)
        return stage.main()->emitOpError("does not read its chained input row by row");
      stages.back().reach = *reach;
      kernel.launch.algorithm += " + ";
    }
    kernel.launch.algorithm += callee.launch.algorithm;
    kernel.launch.cycles += callee.launch.cycles;
    // Stages keep nothing from one call to the next, so they share their scratch memory.
    kernel.launch.scratchBytes = nn::max(kernel.launch.scratchBytes, callee.launch.scratchBytes);
    stages.push_back(
        {stage.result(), callee.function, layouts, callee.launch, heightOf(stage.result())});
    return success();
  }

  /// Every image uses the same window.
  static Shape windowStrides(Value tensor) {
    Shape strides = denseStrides(nn::shapeOf(tensor), orderOf(tensor).value_or(Order()));
    std::fill_n(strides.begin(), imageRankOf(tensor).value_or(0), 0);
    return strides;
  }

  /// The most items of the last stage whose windows fill no more than a part of the cache.
  int64_t chooseBand() const {
    const Callee &last = stages.back();
    auto bytesFor = [&](int64_t rows) {
      int64_t bytes = 0;
      for (const Callee &stage : llvm::reverse(ArrayRef(stages).drop_back())) {
        rows = stage.reach.span(rows) + stage.launch.strips.rows - 1;
        bytes += nn::elementBytes(stage.result.getType()) * rows *
                 kernel.typical(rowLengthOf(stage.result));
      }
      return bytes;
    };
    int64_t step = last.launch.strips.rows;
    int64_t rows = step;
    while (rows < kernel.typical(last.height) && bytesFor(rows + step) <= kernel.target.l2Bytes / 3)
      rows += step;
    return std::max<int64_t>(kernel.typical(last.itemsThrough(rows)), 1);
  }

  void allocateWindows(int64_t band) {
    Expr rows = stages.back().rowsOf(band);
    for (Callee &stage : llvm::reverse(MutableArrayRef(stages).drop_back())) {
      // Items overshoot the rows that are read at both ends, and a stride may skip some between.
      rows = stage.reach.span(rows) + stage.reach.stride + 2 * stage.rowsOf(1);
      stage.windowRows = rows;
      // One vector more lets `slide` do without a mask.
      Expr bytes = rows * rowLengthOf(stage.result) * nn::elementBytes(stage.result.getType());
      stage.window = {kernel.allocateScratch(nn::ceilDiv(bytes, 4) + kernel.target.lanes).base,
                      nn::scalarTypeOf(stage.result.getType())};
    }
  }

  void setWord(const Callee &stage, size_t position, Value value) {
    kernel.builder.create<LLVM::StoreOp>(
        value, kernel.advance(stage.frame, kernel.builder.getI64Type(), int64_t(position)));
  }

  void makeFrame(Callee &stage) {
    size_t words = stage.layouts.size() + stage.launch.symbols.size();
    stage.frame = kernel.make<LLVM::AllocaOp>(
        kernel.scratch().getType(), kernel.builder.getI64Type(), kernel.eval(int64_t(words)));
    for (auto [position, layout] : llvm::enumerate(stage.layouts))
      if (!isChained(layout.first))
        setWord(stage, position, kernel.arrayOf(layout.first).base);
    for (auto [position, name] : llvm::enumerate(stage.launch.symbols))
      setWord(stage, stage.layouts.size() + position, kernel.eval(Expr::symbol(name)));
  }

  /// The first row of stage `at` that the next stage reads from its `item` on.
  Expr firstRowRead(size_t at, const Expr &item) {
    const Callee &stage = stages[at];
    Expr row = kernel.let(stages[at + 1].firstRowOf(item));
    return kernel.let(stage.clamp(row * stage.reach.stride + stage.reach.begin));
  }

  void runBands(const Expr &image, const Expr &first, const Expr &last, int64_t band) {
    // For each window: the items done so far, then the row at its top.
    size_t windows = stages.size() - 1;
    Values state(2 * windows);
    Expr item = first;
    for (size_t at = windows; at-- > 0;) {
      item = kernel.let(stages[at].itemAt(firstRowRead(at, item)));
      state[at] = kernel.eval(item);
      state[windows + at] = kernel.eval(stages[at].firstRowOf(item));
    }

    Expr start = kernel.declare();
    kernel.loop(start, first, last, band, state, [&](Values next) {
      auto variables = llvm::map_to_vector(next, [&](Value x) { return kernel.let(x); });
      auto done = Shape(ArrayRef(variables).take_front(windows));
      done.push_back(start);
      Shape due(stages.size(), kernel.let(nn::min(start + band, last)));
      for (size_t at = windows; at-- > 0;) {
        const Callee &stage = stages[at];
        Expr end = kernel.let(stages[at + 1].endRowOf(due[at + 1]));
        end = kernel.let(stage.clamp((end - 1) * stage.reach.stride + stage.reach.end));
        due[at] = kernel.let(nn::max(stage.itemsThrough(end), done[at]));
        next[at] = kernel.eval(due[at]);
      }
      for (auto [at, stage] : llvm::enumerate(stages)) {
        if (at < windows)
          next[windows + at] = kernel.eval(slide(at, variables[windows + at], done, due[at]));
        run(stage, image, done[at], due[at]);
      }
      return next;
    });
  }

  /// Makes room for the items that are `due` in a window that starts at row `top`, and returns
  /// where it then starts. Rows that are still needed are moved only when they must be.
  Expr slide(size_t at, const Expr &top, const Shape &done, const Expr &due) {
    const Callee &stage = stages[at];
    Expr length = rowLengthOf(stage.result);
    Expr keep = kernel.let(nn::min(firstRowRead(at, done[at + 1]), stage.firstRowOf(done[at])));
    Value stays = kernel.test({top + stage.windowRows - stage.clamp(stage.endRowOf(due)),
                               stage.clamp(stage.endRowOf(done[at])) - keep - 1});
    keep = kernel.let(kernel.make<arith::SelectOp>(stays, kernel.eval(top), kernel.eval(keep)));
    kernel.when(kernel.test(keep - top - 1), [&] {
      Expr rows = nn::max(stage.clamp(stage.endRowOf(done[at])) - keep, 0);
      int64_t width = kernel.target.lanes * 4 / nn::elementBytes(stage.result.getType());
      auto move = [&](const Expr &start) {
        Expr offset = kernel.let(start);
        Lanes lanes(kernel, offset, width);
        lanes.store(lanes.load(stage.window, (keep - top) * length + offset), stage.window, offset);
      };
      kernel.loop(0, kernel.let(rows * length), move, width);
    });
    Value origin = kernel.advance(stage.window.base, stage.window.element, -keep * length);
    for (const Callee &user : ArrayRef(stages).slice(at, 2))
      setWord(user, user.layouts.find(stage.result) - user.layouts.begin(), origin);
    return keep;
  }

  void run(const Callee &stage, const Expr &image, const Expr &begin, const Expr &end) {
    kernel.when(kernel.test(end - begin - 1), [&] {
      Expr before = image * stage.items();
      Values arguments{stage.frame, kernel.eval(before + begin), kernel.eval(before + end),
                       kernel.scratch()};
      kernel.builder.create<LLVM::CallOp>(stage.function, arguments);
    });
  }

  Kernel &kernel;
  std::vector<Callee> stages;
};

} // namespace

LogicalResult generateChain(Kernel &kernel, exec::KernelOp source) {
  return ChainGenerator(kernel).generate(source);
}

} // namespace remx::cpu
