// Lists the true positions of a mask, and leaves their count in the word before the list.
#include "compiler/cpu/Kernel.h"

using namespace mlir;

namespace remx::cpu {

void generateNonzero(Kernel &kernel, nn::NonzeroOp nonzero) {
  const Array &mask = kernel.arrayOf(nonzero.getMask());
  const Array &positions = kernel.arrayOf(nonzero);
  Expr length = nn::shapeOf(nonzero.getMask())[0];
  kernel.launch.algorithm = "nonzero";
  kernel.launch.cycles = length;

  Lanes scalar(kernel);
  // Every position is written, but only a true one is kept, so the loop has no branch.
  Values count = kernel.loop(0, length, {kernel.eval(0)}, [&](const Expr &at, const Values &kept) {
    scalar.store(kernel.eval(at), positions, kernel.let(kept[0]));
    Value step =
        kernel.make<arith::ExtUIOp>(positions.element, scalar.load(mask, mask.offsetOf(at)));
    return Values{kernel.make<arith::AddIOp>(kept[0], step)};
  });
  scalar.store(count[0], positions, -1);
}

} // namespace remx::cpu
