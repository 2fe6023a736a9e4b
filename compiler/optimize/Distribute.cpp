// f(concat(a, b)) = concat(f(a), f(b)). A concatenation costs nothing, but it keeps a norm or an
// activation from fusing with the layers that make its parts.
#include "compiler/Passes.h"
#include "dialects/nn/Bodies.h"
#include "dialects/nn/Hints.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace remx {
#define GEN_PASS_DEF_DISTRIBUTEPASS
#include "compiler/Passes.h.inc"

namespace {

using nn::Expr;

/// Whether `reader` is all that uses `concat`, and only element for element.
bool isSoleReader(nn::ComputeOp reader, nn::ConcatOp concat) {
  return !nn::hasReduction(reader) && !nn::soleRead(reader) && !concat.getOrder() &&
         llvm::all_of(concat->getUsers(), [&](Operation *user) {
           return user->getParentOp() == reader && nn::isIdentity(cast<nn::ReadOp>(user));
         });
}

/// Whether a compute on `part` would fuse with its producer.
bool absorbs(Value part) {
  return part.hasOneUse() &&
         isa_and_present<nn::ConvOp, nn::MatmulOp, nn::ComputeOp>(part.getDefiningOp());
}

void distribute(nn::ComputeOp reader, nn::ConcatOp concat) {
  OpBuilder builder(reader);
  size_t axis = concat.getAxis();
  Expr start;
  for (OpOperand &part : concat->getOpOperands()) {
    auto piece = cast<nn::ComputeOp>(builder.clone(*reader));
    nn::Shape shape = nn::shapeOf(part.get());
    piece.getResult().setType(nn::tensorType(shape, getElementTypeOrSelf(reader)));
    piece.removeOrderAttr();
    piece.setDense(false);
    piece.getBody()->walk([&](Operation *op) {
      if (auto read = dyn_cast<nn::ReadOp>(op); read && read.getTensor() == concat)
        read.getTensorMutable().assign(part.get());
      else
        nn::mapExprs(
            op, [&](const Expr &x) { return x.replaceIndex(axis, Expr::index(axis) + start); });
    });
    part.set(piece);
    start += shape[axis];
  }
  concat->moveBefore(reader);
  concat.getResult().setType(reader.getType());
  concat.setOrderAttr(reader.getOrderAttr());
  concat.setDense(reader.getDense());
  reader.replaceAllUsesWith(concat.getResult());
  reader.erase();
}

struct DistributePass : impl::DistributePassBase<DistributePass> {
  void runOnOperation() override {
    // Each part gets a kernel of its own to compile.
    constexpr size_t maxParts = 8;
    nn::Hints typical(getOperation());
    auto pays = [&](nn::ConcatOp concat) {
      int64_t absorbed = 0;
      for (Value part : llvm::make_filter_range(concat.getParts(), absorbs))
        absorbed += typical.elements(part);
      return concat.getParts().size() <= maxParts && 4 * absorbed >= 3 * typical.elements(concat);
    };
    for (nn::ComputeOp reader : llvm::to_vector(getOperation().getOps<nn::ComputeOp>()))
      for (nn::ReadOp read : nn::readsOf(reader))
        if (auto concat = read.getTensor().getDefiningOp<nn::ConcatOp>();
            concat && isSoleReader(reader, concat) && pays(concat)) {
          distribute(reader, concat);
          break;
        }
  }
};

} // namespace
} // namespace remx
