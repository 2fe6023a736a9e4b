#include "compiler/codegen/Nest.h"

using namespace mlir;

namespace remx::codegen {

static Shape declareIndices(Emitter &emitter, nn::ComputeOp compute) {
  return llvm::map_to_vector<4>(nn::shapeOf(compute.getResult()), [&](const Expr &extent) {
    return extent == 1 ? Expr(0) : emitter.declare();
  });
}

Nest::Nest(TensorEmitter &emitter, nn::ComputeOp compute)
    : emitter(emitter), indices(declareIndices(emitter, compute)),
      formula(emitter, compute, indices), output(emitter.arrayOf(compute)),
      outputOffset(output.offsetOf(indices)) {
  for (auto [index, extent] : llvm::zip(indices, nn::shapeOf(compute.getResult())))
    if (extent != 1)
      loops.push_back({index, extent});
  llvm::stable_sort(loops, [&](const Loop &a, const Loop &b) {
    return typicalStride(outputOffset, a) > typicalStride(outputOffset, b);
  });
}

int64_t Nest::typicalStride(const Expr &offset, const Loop &loop) const {
  return std::abs(emitter.typical(offset.strideOf(loop.id()).value_or(0)));
}

void Nest::forEachExpr(llvm::function_ref<void(const Expr &)> visit) {
  visit(outputOffset);
  formula.compute.getBody()->walk(
      [&](Operation *op) { llvm::for_each(formula.exprsOf(op), visit); });
}

void Nest::replace(const Loop &loop, const Expr &value) {
  nn::Ranges ranges;
  for (const Loop &each : llvm::concat<const Loop>(loops, fixedLoops))
    ranges.set(each.id(), each.extent);
  auto rewrite = [&](const Expr &x) { return ranges.simplify(x.replaceIndex(loop.id(), value)); };
  outputOffset = rewrite(outputOffset);
  formula.map(rewrite);
}

void Nest::splitDividedLoops(llvm::function_ref<bool(const Loop &)> staysWhole) {
  for (size_t at = 0; at < loops.size();) {
    Loop whole = loops[at];
    std::optional<Expr> factor;
    forEachExpr([&](const Expr &expr) {
      expr.walk([&](const nn::Atom &atom) {
        if (!factor && atom.kind == nn::Atom::FloorDiv && atom.lhs == whole.variable &&
            atom.rhs != whole.extent && nn::exactDiv(whole.extent, atom.rhs))
          factor = atom.rhs;
      });
    });
    if (!factor || staysWhole(whole)) {
      ++at;
      continue;
    }
    Loop outer{emitter.declare(), nn::floorDiv(whole.extent, *factor)};
    Loop inner{emitter.declare(), *factor};
    loops[at] = inner;
    loops.insert(loops.begin() + at, outer);
    replace(whole, outer.variable * *factor + inner.variable);
  }
}

void Nest::mergeContiguousLoops() {
  for (size_t at = loops.size(); at-- > 1;) {
    Loop outer = loops[at - 1];
    Loop &inner = loops[at];
    bool contiguous = true;
    forEachExpr([&](const Expr &expr) {
      std::optional<Expr> small = expr.strideOf(inner.id());
      contiguous &= small && !small->usesIndex(outer.id()) &&
                    expr.strideOf(outer.id()) == *small * inner.extent;
    });
    if (!contiguous)
      continue;
    inner.extent *= outer.extent;
    loops.erase(loops.begin() + at - 1);
    replace(outer, 0);
  }
}

bool Nest::feedsReduction(const Loop &loop) {
  return llvm::any_of(formula.compute.getOps<nn::ReduceOp>(), [&](nn::ReduceOp reduce) {
    return formula.variablesOf(reduce).test(loop.id());
  });
}

void Nest::bindLoops(ArrayRef<Loop> chosen, ArrayRef<Expr> position,
                     llvm::function_ref<void()> body) {
  if (chosen.empty())
    return body();
  emitter.with(chosen[0].variable, position[0],
               [&] { bindLoops(chosen.drop_front(), position.drop_front(), body); });
}

} // namespace remx::codegen
